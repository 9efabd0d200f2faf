package cpu

import (
	"math"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/pretext/pretext/internal/backend/plan"
)

func randomNumbers(random *rand.Rand, n int) []float32 {
	all := make([]float32, n)
	for i := range all {
		all[i] = random.Float32() - 0.5
	}
	return all
}

// drawProduct is one of a window's three products, with some epilogue.
func drawProduct(t *rapid.T, w plan.Window, random *rand.Rand) call {
	numbers := func(n int) []float32 { return randomNumbers(random, n) }
	x, y := numbers(w.Batch*w.InH*w.InW*w.In), numbers(w.Batch*w.OutH*w.OutW*w.Out)
	weights := numbers(w.KernelH * w.KernelW * w.In * w.Out)
	op := func(kind plan.Kind, rectify bool) *plan.Op {
		return &plan.Op{Kind: kind, Attrs: plan.Attrs{Window: w}, Rectify: rectify, Slope: 0.25}
	}
	c := []call{
		{Op: op(plan.Conv, true), in: [][]float32{x, weights, numbers(w.Out)}, out: y},
		{Op: op(plan.Conv, false), in: [][]float32{x, weights}, out: y, gate: y},
		{Op: op(plan.ConvInput, true), in: [][]float32{y, weights}, out: x},
		{Op: op(plan.ConvInput, false), in: [][]float32{y, weights, numbers(w.In)}, out: x, gate: x},
		{Op: op(plan.ConvWeights, false), in: [][]float32{x, y}, out: weights},
		{Op: op(plan.Conv, true), in: [][]float32{x, weights, numbers(w.Out)}, out: y, fixed: true},
	}[rapid.IntRange(0, 5).Draw(t, "product")]
	if c.fixed {
		c.Onto = new(plan.Tensor)
	}
	return c
}

func directly(m *executable, kind plan.Kind) func(call) []*job {
	return map[plan.Kind]func(call) []*job{
		plan.Conv: m.conv, plan.ConvInput: m.convInput, plan.ConvWeights: m.convWeights,
	}[kind]
}

// compute builds a call and runs it, on an output that starts as before. The memory that ops reuse starts as NaN.
func compute(m *executable, c call, before []float32, build func(call) []*job) []float32 {
	c.out, m.setup = slices.Clone(before), nil
	jobs := build(c)
	leftOver := []float32{float32(math.NaN())}
	m.shared = slices.Repeat(leftOver, m.sharedSize)
	p := newPool(m.threads, m.set, m.scratch)
	defer p.close()
	copy(p.own.scratch, slices.Repeat(leftOver, m.scratch))
	for _, j := range append(m.setup, jobs...) {
		p.run(j)
	}
	return c.out
}

// wantClose allows each element a share of the largest.
func wantClose(t *rapid.T, c call, got, want []float32, share float64) {
	limit := share * float64(max(slices.Max(want), -slices.Min(want)))
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= limit) {
			t.Fatalf("%s of %+v: element %d is %v, want %v", c.Kind, c.Window, i, got[i], want[i])
		}
	}
}
