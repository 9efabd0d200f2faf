package evaluation

import (
	"cmp"
	"slices"

	"github.com/pretext/pretext/internal/folder"
	"github.com/pretext/pretext/internal/picture"
)

// everyPart has the notes that each evaluation makes anew.
const everyPart Part = ""

func (e *evaluator) note(part Part, sentence string) {
	e.result.Notes = append(e.result.Notes, sentence)
	e.exhibits.Notes = append(e.exhibits.Notes, picture.Note{Part: string(part), Text: sentence})
}

// save adds the parts of the last result that this one did not measure.
func (e *evaluator) save(f folder.Folder) error {
	unlock, err := f.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	saved := *e.result
	saved.Layers = slices.Clone(saved.Layers)
	var last Result
	if len(e.options.Only) > 0 && folder.ReadJSON(f, folder.Eval, &last) == nil && last.Data == saved.Data && len(last.Layers) == len(saved.Layers) {
		saved.Labels = cmp.Or(saved.Labels, last.Labels)
		kept := slices.DeleteFunc(Parts(), func(p Part) bool {
			return e.options.wants(p) || (p == Probes || p == Independence) && saved.Labels != last.Labels
		})
		saved.keep(last, kept)
		e.keepExhibits(picture.ReadExhibits(f, last.Data, last.Labels), kept)
		saved.Notes = nil
		for _, note := range e.exhibits.Notes {
			saved.Notes = append(saved.Notes, note.Text)
		}
	}
	if e.chosen != nil {
		if err := e.chosen.Save(f); err != nil {
			return err
		}
	}
	e.exhibits.Data, e.exhibits.Labels = saved.Data, saved.Labels
	if err := folder.WriteJSON(f, folder.Exhibits, e.exhibits); err != nil {
		return err
	}
	return folder.WriteJSON(f, folder.Eval, saved)
}

// keep takes some parts' figures from the last result.
func (r *Result) keep(last Result, parts []Part) {
	if slices.Contains(parts, Independence) {
		r.Independence = last.Independence
	}
	for i, old := range last.Layers {
		l := &r.Layers[i]
		if slices.Contains(parts, Probes) {
			l.Width, l.LayerProbes, r.Probing = old.Width, old.LayerProbes, last.Probing
		}
		if slices.Contains(parts, Reconstructions) {
			l.Reconstruction, r.Tolerance = old.Reconstruction, last.Tolerance
		}
		if slices.Contains(parts, Deficiencies) {
			l.Deficiency, l.ColumnDeficiency, l.ExactDeficiency, r.Stack = old.Deficiency, old.ColumnDeficiency, old.ExactDeficiency, last.Stack
		}
	}
}

// keepExhibits takes some parts' notes and pictures from the last evaluation.
func (e *evaluator) keepExhibits(last picture.Exhibits, parts []Part) {
	x := &e.exhibits
	if slices.Contains(parts, Probes) {
		x.Neighbours = last.Neighbours
	}
	if slices.Contains(parts, Reconstructions) {
		x.Reconstructions = last.Reconstructions
	}
	for _, note := range last.Notes {
		if slices.Contains(parts, Part(note.Part)) {
			x.Notes = append(x.Notes, note)
		}
	}
	order := []Part{everyPart, Probes, Independence, Reconstructions, Deficiencies} // in which they are measured
	slices.SortStableFunc(x.Notes, func(a, b picture.Note) int {
		return slices.Index(order, Part(a.Part)) - slices.Index(order, Part(b.Part))
	})
}
