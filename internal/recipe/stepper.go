package recipe

import (
	"github.com/pretext/pretext/configs"
	"github.com/pretext/pretext/data"
	"github.com/pretext/pretext/engine"
)

// Setup is what a phase is compiled for.
type Setup struct {
	// X1 and X2 are shapes, with the batch.
	X1, X2   []int
	Weighted bool
	Weights  *engine.Weights
	// Optimiser is nil to measure the loss and change nothing.
	Optimiser *configs.Optimiser
	State     *engine.Weights
	Device    engine.Device
	// Group and Share are as in engine.Step. The shapes are then those of this process's rows.
	Group engine.Group
	Share float64
}

// Setup gives the recipe's shapes for a batch. The caller adds the rest.
func (r *Recipe) Setup(batch int, weights *engine.Weights, device engine.Device) Setup {
	return Setup{X1: r.Shape(batch, r.Views.X1), X2: r.Shape(batch, r.Views.X2), Weighted: r.Views.Weighted, Weights: weights, Device: device}
}

// Inputs adds the inputs to a graph.
func (s Setup) Inputs(g *engine.Graph) Inputs {
	in := Inputs{X1: g.Input("x1", s.X1...), X2: g.Input("x2", s.X2...)}
	if s.Weighted {
		in.Weight = g.Input("weight", s.X2...)
	}
	return in
}

// Memory is where a program takes its batch.
func (in Inputs) Memory(p *engine.Program) data.Pair {
	return data.Pair{X1: p.Data(in.X1), X2: p.Data(in.X2), Weight: p.Data(in.Weight)}
}

// Stepper is a compiled phase.
type Stepper struct {
	*engine.Program
	// Batch is filled before each step.
	Batch data.Pair

	loss         []float32
	paces, rates []float64
}

// Compile makes the phase ready to step. The caller closes the result.
func (p Phase) Compile(s Setup) (*Stepper, error) {
	g := engine.NewGraph(s.Weights)
	in, mode := s.Inputs(g), engine.Frozen
	if s.Optimiser != nil {
		mode = engine.Training
	}
	goals := p.Build(g, in, mode)
	stepper, step := &Stepper{}, engine.Step{Outputs: []*engine.Node{goals.Loss}, State: s.State, Group: s.Group, Share: s.Share}
	for _, goal := range goals.Lower {
		if s.Optimiser != nil {
			step.Objectives = append(step.Objectives, engine.Objective{Loss: goal.Loss, Weights: g.Learned(goal.Prefixes...), Optimiser: optimiser(*s.Optimiser)})
			stepper.paces, stepper.rates = append(stepper.paces, goal.Pace), append(stepper.rates, 0)
		}
	}
	var err error
	if stepper.Program, err = engine.Compile(g, step, s.Device); err != nil {
		return nil, err
	}
	stepper.Batch, stepper.loss = in.Memory(stepper.Program), stepper.Data(goals.Loss)
	return stepper, nil
}

// Step does forward, backward and the update, and returns the loss before it.
func (s *Stepper) Step(rate float64) (float64, error) {
	err := s.Run(s.paced(rate)...)
	return float64(s.loss[0]), err
}

// StepAhead is Step, with fill writing the next batch as in RunAhead.
func (s *Stepper) StepAhead(rate float64, fill func()) (float64, error) {
	err := s.RunAhead(fill, s.paced(rate)...)
	return float64(s.loss[0]), err
}

func (s *Stepper) paced(rate float64) []float64 {
	for i, pace := range s.paces {
		s.rates[i] = pace * rate
	}
	return s.rates
}

func optimiser(o configs.Optimiser) engine.Optimiser {
	return map[string]engine.Optimiser{
		"adam":  engine.Adam(o.Momentum, o.Beta2, o.Decay),
		"adamw": engine.AdamW(o.Momentum, o.Beta2, o.Decay),
		"sgd":   engine.SGD(o.Momentum, o.Decay),
	}[o.Kind].Clipped(o.Clip)
}

// Schedule gives the learning rates of a phase of the given length.
func Schedule(s configs.Schedule, rate float64, steps int) engine.Schedule {
	schedule := engine.Schedule{Rate: rate, WarmUp: int(s.WarmUp * float64(steps))}
	if s.Kind == "cosine" {
		schedule.Cosine = steps
	}
	return schedule
}
