package evaluation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pretext/pretext/configs"
	"github.com/pretext/pretext/evaluation/probe"
)

const (
	// mostRanked is the most samples that an effective rank is measured on.
	mostRanked = 2048
	// mostLabels is the most that any probe but ridge is given, since it holds them all.
	mostLabels = 100_000
)

// probe fills in the ranks and the probes, and fits the one for predict.
func (e *evaluator) probe(ctx context.Context) error {
	pixels := e.inputSource()
	layers, err := e.layerSource("trained layers", e.Model)
	if err != nil {
		return err
	}
	d, err := e.design(e.Record.Taught != 0)
	if err != nil {
		return err
	}
	var rows []Layer
	near := e.newNeighbours()
	for _, s := range []source{pixels, layers} {
		ranked, err := e.rank(ctx, s, near)
		if err != nil {
			return err
		}
		rows = append(rows, ranked...)
	}
	if d != nil {
		e.noteLeak(d.samples)
		if err := e.tryAll(ctx, d, pixels, layers, rows); err != nil {
			return err
		}
		e.result.Probing.Others = rows[len(e.result.Layers):]
	}
	for i := range e.result.Layers {
		e.result.Layers[i].LayerProbes = rows[i].LayerProbes
	}
	e.showNeighbours(near)
	return nil
}

// design is the one that the options ask for. With too few labels it is nil, and that is noted.
func (e *evaluator) design(strict bool) (*design, error) {
	o, seed := e.options, uint64(e.Settings.Seed)
	kind, train, test := cmp.Or(o.Probe, probe.Ridge), e.train, e.test
	d := newDesign(e.set, train, test, strict, seed)
	if d == nil {
		e.note(Probes, fmt.Sprintf("Probes need at least %d labels, of two kinds or more, and were left out; give class folders, --labels FILE or --label-column NAME.", fewestLabels))
		return nil, nil
	}
	if labels := len(d.samples); d.count > max(20, labels/5) && !slices.ContainsFunc(e.set.Classes(), isWord) {
		hint := fmt.Sprintf("The %d labels are read as %d classes; if they are amounts, add --target number.", labels, d.count)
		if d.count > max(1000, labels/2) {
			e.note(Probes, hint+" Probes were left out.")
			return nil, nil
		}
		e.note(Probes, hint)
	}
	if e.Settings.Split.Group != "" {
		e.note(Probes, "The probes' intervals take samples to be independent, and are too narrow if those of one group are alike.")
	}
	if labels := len(d.samples); kind != probe.Ridge && labels > mostLabels {
		some := func(side []int) []int { return thin(side, max(fewLabels, len(side)*mostLabels/labels), seed) }
		fewer := newDesign(e.set, some(train), some(test), strict, seed)
		d = cmp.Or(fewer, d)
		e.note(Probes, fmt.Sprintf("The probe %s holds its features in memory, so it had %d of the %d labels; ridge takes any number.", kind, len(d.samples), labels))
	}
	if d.dealt && len(d.folds) == 1 {
		e.note(Probes, "Too few labels lie on one side of the split, so the probes held out a fifth of the labels themselves.")
	}
	return d, d.configure(probe.Options{Kind: kind, Components: o.Components, Threads: e.Device.Threads}, o.Curve, o.Progress)
}

func isWord(label string) bool {
	_, err := strconv.ParseFloat(label, 64)
	return err != nil
}

// configure says which probe to fit, and with how many labels.
func (d *design) configure(o probe.Options, curve []int, progress func(what string, done, total int)) error {
	switch {
	case !slices.Contains(probe.Kinds(), o.Kind):
		return fmt.Errorf("there is no probe %q; use one of %v", o.Kind, probe.Kinds())
	case d.count == 0 && (o.Kind == probe.Logistic || o.Kind == probe.Hinge):
		return fmt.Errorf("the probe %s is for classes, and these labels are numbers; use --probe ridge, or --target class", o.Kind)
	case slices.ContainsFunc(curve, func(each int) bool { return each < 1 }):
		return errors.New("each number of labels on a curve must be at least 1")
	}
	d.options, d.progress = o, progress
	d.setBudgets(curve)
	return nil
}

// withFeatures adds to some names those of the options that they lack.
func (o ProbeOptions) withFeatures(names []string) []string {
	for _, name := range append(slices.Clone(o.Features), o.Layer) {
		if name != "" && name != configs.Auto && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// rank gives a row for each of a source's sets, with its effective rank on training samples.
// Since it has their features, it looks among those for neighbours too.
func (e *evaluator) rank(ctx context.Context, s source, near *neighbours) ([]Layer, error) {
	sets, err := s.collect(ctx, near.among, s.sets)
	if err != nil {
		return nil, err
	}
	if err := near.search(ctx, s, sets); err != nil {
		return nil, err
	}
	rows := make([]Layer, len(sets))
	return rows, sideBySide(ctx, e.Device.Threads, len(sets), func(i int) error {
		rank := probe.EffectiveRank(sets[i].Dense)
		if math.IsNaN(rank) {
			return fmt.Errorf("the features of %s are not finite; check the data for extreme values", sets[i].Name)
		}
		rows[i] = Layer{Name: sets[i].Name, Width: sets[i].Cols, LayerProbes: LayerProbes{EffectiveRank: &rank}}
		return nil
	})
}

// tryAll fills in the probes of rows, which are the input's and then the layers'.
func (e *evaluator) tryAll(ctx context.Context, d *design, pixels, layers source, rows []Layer) error {
	fine := d.finer()
	finely, err := fine.try(ctx, pixels)
	if err != nil {
		return err
	}
	untrained, err := e.tryUntrained(ctx, d)
	if err != nil {
		return err
	}
	layers.refits = true
	trained, err := d.try(ctx, layers)
	if err != nil {
		return err
	}
	input := d.coarser(finely[0], fine)
	rows[0].Probes = d.probes(input, input)
	for i, t := range trained {
		rows[1+i].Probes = d.probes(t, untrained[i])
	}
	e.result.Probing, e.chosen, err = e.conclude(ctx, d, input, trained, untrained)
	if err != nil {
		return err
	}
	p := e.result.Probing
	p.InputCurve = fine.curve(finely[0])
	for _, point := range p.Curve {
		p.Matches = append(p.Matches, match(point, p.InputCurve))
	}
	return nil
}

// tryUntrained tries the encoder as it was before its first step.
func (e *evaluator) tryUntrained(ctx context.Context, d *design) ([]trial, error) {
	twin, err := e.untrained(ctx, d.samples)
	if err != nil {
		return nil, err
	}
	layers, err := e.layerSource("untrained layers", twin)
	if err != nil {
		return nil, err
	}
	return d.try(ctx, layers)
}
