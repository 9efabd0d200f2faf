package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pretext/pretext/internal/backend/kernels"
	"github.com/pretext/pretext/internal/backend/plan"
)

// nearest rounds to bfloat16's 8 significant bits.
func nearest(values []float32) []float32 {
	rounded := make([]float32, len(values))
	for i, v := range values {
		fraction, exponent := math.Frexp(float64(v))
		rounded[i] = float32(math.Ldexp(math.RoundToEven(fraction*256)/256, exponent))
	}
	return rounded
}

func drawWindow(t *rapid.T) plan.Window {
	draw := func(name string, least, most int) int { return rapid.IntRange(least, most).Draw(t, name) }
	if draw("dense", 0, 2) == 0 {
		return plan.Dense(2*draw("rows", 1, 150), 2*draw("in", 1, 60), 2*draw("out", 1, 60))
	}
	w := plan.Window{Batch: 2 * draw("batch", 1, 4), InH: draw("height", 1, 7), InW: draw("width", 1, 7)}
	w.In, w.Out = 2*draw("in", 1, 70), 2*draw("out", 1, 35)
	w.Stride, w.KernelH = draw("stride", 1, 2), draw("kernel", 1, 4)
	w.KernelW, w.OutH, w.OutW = w.KernelH, ceilDiv(w.InH, w.Stride), ceilDiv(w.InW, w.Stride)
	w.PadH, w.PadW = (w.KernelH-w.Stride+1)/2, (w.KernelH-w.Stride+1)/2
	return w
}

func TestBFloat16IsFloat32OnRoundedFactorsWithAnyThreads(t *testing.T) {
	for _, set := range kernels.Available() {
		if set.Pairs() == nil {
			continue
		}
		t.Run(set.Name, rapid.MakeCheck(func(t *rapid.T) {
			random := rand.New(rand.NewPCG(1, 2))
			c := drawProduct(t, drawWindow(t), random)
			before := randomNumbers(random, len(c.out))
			paired := func(threads int) []float32 {
				m := &executable{plan: new(plan.Plan), set: set, threads: threads, pairs: make([]float32, len(c.in[0]))}
				return compute(m, c, before, func(c call) []*job { return m.inPairs(c, directly(m, c.Kind)) })
			}
			got := paired(1)
			if !slices.Equal(got, paired(3)) {
				t.Fatalf("%s of %+v depends on the threads", c.Kind, c.Window)
			}
			c.in = append([][]float32{nearest(c.in[0]), nearest(c.in[1])}, c.in[2:]...)
			m := &executable{plan: new(plan.Plan), set: set, threads: 1}
			wantClose(t, c, got, compute(m, c, before, directly(m, c.Kind)), 1e-5)
		}))
	}
}

func TestAttentionInBFloat16IsNearFloat32WithAnyNumberOfTokens(t *testing.T) {
	for _, set := range kernels.Available() {
		if set.Pairs() == nil {
			continue
		}
		t.Run(set.Name, rapid.MakeCheck(func(t *rapid.T) {
			draw := func(name string, least, most int) int { return rapid.IntRange(least, most).Draw(t, name) }
			h := plan.Heads{Count: draw("heads", 1, 2), Depth: 2 * draw("pairs", 8, 35), Tokens: draw("tokens", 2, 70)}
			h.Queries = draw("queries", 1, h.Tokens)
			c := call{
				Op: &plan.Op{Kind: plan.Attention, Attrs: plan.Attrs{Heads: h}, Out: plan.Tensor{Shape: []int{1}}},
				in: [][]float32{randomNumbers(rand.New(rand.NewPCG(1, 2)), h.Tokens*3*h.Width())},
			}
			attend := func(bfloat16 bool) []float32 {
				m := &executable{plan: new(plan.Plan), set: set, threads: 1, bfloat16: bfloat16}
				return compute(m, c, make([]float32, h.Queries*h.Width()), m.attention)
			}
			wantClose(t, c, attend(true), attend(false), 2e-2)
		}))
	}
}
