package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pretext/pretext/engine"
	"github.com/pretext/pretext/internal/fixture"
)

// twins is a group whose other process has the same rows as this one.
type twins struct{ started [][]float32 }

func (g *twins) Start(values []float32) { g.started = append(g.started, values) }

func (g *twins) Finish() error {
	for i := range g.started[0] {
		g.started[0][i] *= 2
	}
	g.started = g.started[1:]
	return nil
}

func TestSumsOverlapTheBackwardPass(t *testing.T) {
	step := func(group engine.Group) (ops []string, weights *engine.Weights) {
		weights = engine.NewWeights(1)
		g := engine.NewGraph(weights)
		x := g.Fill(0.5, 4, 600)
		for _, name := range []string{"a", "b", "c"} {
			// Two biases get one gradient, which must be summed once.
			x = g.Tanh(g.Add(g.Linear(name, x, 600, true), g.Linear(name+"2", x, 600, true)))
		}
		loss := g.Loss("squared", 0, x, g.Fill(1, 4, 600), nil)
		p, err := engine.Compile(g, engine.Step{Objectives: []engine.Objective{{Loss: loss, Weights: g.Learned(), Optimiser: engine.SGD(0, 0)}}, Group: group, Share: 0.5}, engine.Device{Kind: "cpu"})
		fixture.Check(t, err)
		defer p.Close()
		costs, err := p.Profile(10)
		fixture.Check(t, err)
		for _, cost := range costs {
			ops = append(ops, strings.Fields(cost.Name)[0])
		}
		return ops, weights
	}
	_, want := step(nil)
	ops, got := step(&twins{})
	for _, name := range want.Names() {
		a, _ := got.Get(name)
		b, _ := want.Get(name)
		fixture.Near(t, name, 1e-7, a.Data, b.Data...)
	}
	sent, awaited := slices.Index(ops, "send"), slices.Index(ops, "receive")
	if sent < 0 || !slices.Contains(ops[sent:awaited], "conv-input") || slices.Contains(ops[awaited:], "conv-weights") || !slices.Contains(ops[slices.Index(ops, "momentum"):], "receive") {
		t.Errorf("the ops are in the order %v", ops)
	}
}
