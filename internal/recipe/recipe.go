// Package recipe turns settings into a task, an encoder and the phases that
// train it.
package recipe

import (
	"fmt"
	"slices"

	"github.com/pretext/pretext/configs"
	"github.com/pretext/pretext/data"
	"github.com/pretext/pretext/losses"
	"github.com/pretext/pretext/models"
)

// Weights' names start with the part of the network that they belong to.
const (
	EncoderPrefix = "encoder."
	headPrefix    = "head."
	decoderPrefix = "decoder."
	criticPrefix  = "discriminator."
)

// Recipe is a run's design, without its weights.
type Recipe struct {
	Settings configs.Settings
	Layout   data.Layout
	Task     data.Task
	// Views are the task's, but for a supervised run, whose X2 is the label.
	Views   data.Views
	Encoder models.Encoder
	loss    losses.Loss
}

// New takes resolved settings. A supervised run predicts one of the given number
// of classes, or a number if that is 0.
func New(s configs.Settings, layout data.Layout, classes int) (*Recipe, error) {
	r := &Recipe{Settings: s, Layout: layout}
	var err error
	if r.Task, err = newTask(s.Task, layout); err != nil {
		return nil, err
	}
	if r.Encoder, err = r.newEncoder(); err != nil {
		return nil, err
	}
	r.Views = r.Task.Views()
	if s.Train.Supervised {
		r.Views = data.Views{X1: r.Views.X1, X2: data.Shape{Height: 1, Width: 1, Channels: max(1, classes)}}
	}
	if r.loss, err = losses.Named(s.Loss.Kind, s.Loss.Delta); err != nil {
		return nil, err
	}
	return r, r.check()
}

// Classifies reports whether X2 is one-hot.
func (r *Recipe) Classifies() bool {
	if r.Settings.Train.Supervised {
		return r.Views.X2.Channels > 1
	}
	return r.Settings.Task.Kind == "rotation"
}

// ClosedForm reports whether the run is solved rather than stepped.
func (r *Recipe) ClosedForm() bool { return r.Settings.Model.Kind == "linear" }

func (r *Recipe) check() error {
	s := r.Settings
	switch {
	case s.Loss.Kind == "categorical" && !r.Classifies(), s.Loss.Kind == "binary" && !r.Classifies() && !r.Views.Pixels:
		return fmt.Errorf("loss.kind=%s does not suit what this task predicts; use squared, absolute or huber", s.Loss.Kind)
	case s.Loss.Adversarial > 0 && (!r.Views.Pixels || s.Task.Kind == "cells" || r.ClosedForm() || s.Model.Kind == "stack"):
		return fmt.Errorf("loss.adversarial needs a network that predicts a picture; use the recipe inpaint-adversarial, or set it to 0")
	case r.ClosedForm() && (s.Train.Supervised || s.Loss.Kind != "squared" || s.Task.Kind == "split-brain"):
		return fmt.Errorf("a linear model is solved by least squares, so it cannot be supervised, split or given another loss; use model.kind=mlp")
	case r.ClosedForm() && s.Task.Kind == "cells":
		return fmt.Errorf("a linear model predicts all of X2, and the task cells gives only some of it; use task.kind=inpaint")
	case s.Model.Kind == "stack" && s.Task.Kind != "noise":
		return fmt.Errorf("a stack reconstructs its input, so task.kind must be noise, not %s", s.Task.Kind)
	case s.Model.Code == "binary" && s.Model.Kind != "stack":
		return fmt.Errorf("model.code=binary is for stacks; use the recipe stacked")
	}
	return nil
}

func newTask(t configs.Task, l data.Layout) (data.Task, error) {
	needs, restricted := map[string]data.Kind{"columns": data.Table, "words": data.Text}[t.Kind]
	if !restricted && t.Kind != "noise" {
		needs = data.Images
	}
	if needs != "" && needs != l.Kind {
		return nil, fmt.Errorf("the task %s is for %s, and this data is read as %s; use another recipe, such as %s", t.Kind, needs, l.Kind, Default(l.Kind))
	}
	if (t.Kind == "colourise" || t.Kind == "split-brain") && l.Shape.Channels != 3 {
		return nil, fmt.Errorf("the task %s needs colour, and these images are grey; use another recipe, such as masked", t.Kind)
	}
	overlap := data.Overlap{Pixels: t.Overlap, Weight: t.OverlapWeight}
	switch t.Kind {
	case "cells":
		return data.Cells(l.Shape, max(1, t.Cell), t.Hidden, t.Target)
	case "inpaint":
		if t.Mask == "random" {
			return data.Regions(l.Shape, t.Hole, overlap), nil
		}
		return data.Centre(l.Shape, t.Hole, overlap), nil
	case "colourise":
		return data.Colourise(l.Shape), nil
	case "split-brain":
		return data.SplitBrain(l.Shape), nil
	case "rotation":
		return data.Rotation(l.Shape), nil
	case "half":
		return data.Half(l.Shape, t.Half)
	case "words":
		return data.Words(l, t.Hidden), nil
	case "columns":
		if len(t.Columns) > 0 || slices.ContainsFunc(l.Columns, func(c data.Column) bool { return c.Paired }) {
			return data.Columns(l, t.Columns...)
		}
		return data.RandomColumns(l, t.Hidden)
	case "noise":
		if t.Noise == "masking" {
			return data.Masking(l, t.Amount), nil
		}
		return data.Gaussian(l, t.Amount), nil
	}
	return nil, fmt.Errorf("there is no task called %q", t.Kind)
}

func (r *Recipe) newEncoder() (models.Encoder, error) {
	m, views := r.Settings.Model, r.Task.Views()
	linear := models.Linear{Fourier: m.Fourier, Output: r.Shape(1, views.X2)[1:]}
	if r.Layout.Kind == data.Images {
		linear.Height, linear.Width = Grid(views.X1, r.Settings.Features.Width)
	} else if convolves(m) {
		return nil, fmt.Errorf("a convolutional model is for images, and this data is read as %s; use model.kind=mlp, or dense layers", r.Layout.Kind)
	}
	context := models.Context{Widths: m.Widths, Bottleneck: m.Bottleneck}
	if m.Stem {
		context.Stem = stemStride(r.Layout.Shape)
	}
	encoder, ok := map[string]models.Encoder{
		"residual": models.Residual{Widths: m.Widths, Stride: stemStride(r.Layout.Shape)},
		"context":  context,
		"resnet18": models.ResNet18{Widths: m.Widths},
		"mlp":      models.MLP{Widths: m.Widths},
		"stack":    models.Stack{Widths: m.Widths, Convolutional: convolves(m), Binary: m.Code == "binary"},
		"linear":   linear,
	}[m.Kind]
	switch {
	case !ok || len(m.Widths) == 0 && m.Kind != "linear":
		return nil, fmt.Errorf("model.kind=%s with the widths %v is not a model", m.Kind, m.Widths)
	case r.Settings.Task.Kind == "split-brain":
		return models.Halves{Half: encoder}, nil
	}
	return encoder, nil
}

func convolves(m configs.Model) bool {
	return slices.Contains([]string{"residual", "context", "resnet18"}, m.Kind) || m.Kind == "stack" && m.Layers == "convolutional"
}

// stemStride lets an encoder with a stem work on large images at half their size.
func stemStride(s data.Shape) int {
	if max(s.Height, s.Width) >= 48 {
		return 2
	}
	return 1
}

// Shape is that of a batch in a graph: a grid for images, and otherwise flat.
func (r *Recipe) Shape(batch int, s data.Shape) []int {
	if r.Layout.Kind != data.Images || s.Height*s.Width == 1 {
		return []int{batch, s.Size()}
	}
	return []int{batch, s.Height, s.Width, s.Channels}
}

// Grid is the finest grid, in s's proportions, on which s has at most the given
// number of values; or 1×1.
func Grid(s data.Shape, most int) (height, width int) {
	longer := max(s.Height, s.Width)
	for side := longer; ; side-- {
		height, width = max(1, (s.Height*side+longer/2)/longer), max(1, (s.Width*side+longer/2)/longer)
		if height*width*s.Channels <= most || side == 1 {
			return height, width
		}
	}
}

// Normalises reports whether a model, or the head that goes with it, has batch norm.
func Normalises(m configs.Model) bool {
	if m.Kind == "stack" {
		return m.Code == "binary"
	}
	return convolves(m)
}
