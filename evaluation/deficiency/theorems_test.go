package deficiency_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/pretext/pretext/evaluation/deficiency"
	"github.com/pretext/pretext/internal/fixture"
)

const rounding, solved = 1e-12, deficiency.MaxGap

// must is for calls whose arguments are right by construction.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// world draws the parts of a learning problem, and judges claims about them.
type world struct {
	*rapid.T
	prior []float64
}

// forAll checks a property on worlds of up to five hypotheses.
func forAll(t *testing.T, property func(w world)) {
	t.Helper()
	fixture.Property(t, func(t *rapid.T) {
		w := world{T: t}
		w.prior = w.distribution(rapid.IntRange(1, 5).Draw(t, "hypotheses"))
		property(w)
	})
}

func (w world) kernel(rows, cols int) *deficiency.Kernel {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(w.T, "seed"), 0))
	return deficiency.RandomKernel(random, rapid.IntRange(0, deficiency.Styles-1).Draw(w.T, "style"), rows, cols)
}

func (w world) distribution(n int) []float64 { return mat.Col(nil, 0, w.kernel(n, 1)) }

func (w world) size() int { return rapid.IntRange(1, 6).Draw(w.T, "size") }

func (w world) experiment() *deficiency.Kernel { return w.kernel(w.size(), len(w.prior)) }

// after draws a kernel that can follow k.
func (w world) after(k *deficiency.Kernel) *deficiency.Kernel { return w.kernel(w.size(), outcomes(k)) }

// loss lies in [−1, 1].
func (w world) loss(actions int) *mat.Dense {
	size := len(w.prior) * actions
	entry := rapid.OneOf(rapid.Float64Range(-1, 1), rapid.SampledFrom([]float64{-1, 1}))
	return mat.NewDense(len(w.prior), actions, rapid.SliceOfN(entry, size, size).Draw(w.T, "loss"))
}

func (w world) properLoss() deficiency.ProperLoss {
	losses := []deficiency.ProperLoss{deficiency.LogLoss(), deficiency.BrierLoss(), must(deficiency.Properise(w.loss(w.size())))}
	return losses[rapid.IntRange(0, 2).Draw(w.T, "proper loss")]
}

func (w world) value(loss mat.Matrix, t *deficiency.Kernel) float64 {
	return must(deficiency.Value(loss, t, w.prior))
}

func (w world) weighted(t, u *deficiency.Kernel) *deficiency.Solution {
	return must(deficiency.Weighted(w.Context(), t, u, w.prior))
}

func (w world) distance(t, u *deficiency.Kernel) *deficiency.Solution {
	return must(deficiency.WeightedDistance(w.Context(), t, u, w.prior))
}

func (w world) atMost(what string, got, limit float64) {
	w.Helper()
	if !(got <= limit) {
		w.Fatalf("%s is %v, which is not at most %v", what, got, limit)
	}
}

func (w world) equal(what string, got, want, tolerance float64) {
	w.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		w.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func outcomes(k *deficiency.Kernel) int {
	rows, _ := k.Dims()
	return rows
}

func identity(n int) *deficiency.Kernel {
	f := make([]int, n)
	for i := range f {
		f[i] = i
	}
	return must(deficiency.Deterministic(f, n))
}

func TestInformationProcessing(t *testing.T) {
	forAll(t, func(w world) {
		a, other, loss := w.experiment(), w.experiment(), w.loss(w.size())
		noise := w.after(a)
		noisy := must(deficiency.Compose(noise, a))
		w.atMost("the value", w.value(loss, a), w.value(loss, noisy)+rounding)
		w.atMost("the negated feature gap", -must(deficiency.FeatureGap(w.properLoss(), noise, a, w.prior)), rounding)
		w.atMost("the deficiency to a third", w.weighted(a, other).Value, w.weighted(noisy, other).Value+solved)
		v, factors, err := deficiency.FactorsThrough(w.Context(), noisy, a, 0)
		if err != nil || !factors || !mat.EqualApprox(must(deficiency.Compose(v, a)), noisy, solved) {
			w.Fatalf("noise∘t does not factor through t: %v", err)
		}
	})
}

func TestTriangleInequality(t *testing.T) {
	forAll(t, func(w world) {
		a, b, c := w.experiment(), w.experiment(), w.experiment()
		for name, d := range map[string]func(t, u *deficiency.Kernel) *deficiency.Solution{
			"δ_π": w.weighted, "Δ_π": w.distance,
			"δ": func(t, u *deficiency.Kernel) *deficiency.Solution {
				return must(deficiency.WorstCase(w.Context(), t, u))
			},
			"Δ": func(t, u *deficiency.Kernel) *deficiency.Solution {
				return must(deficiency.WorstCaseDistance(w.Context(), t, u))
			},
		} {
			w.atMost(name, d(a, c).Value, d(a, b).Value+d(b, c).Value+solved)
		}
	})
}

func TestTheorem1AndItsWitness(t *testing.T) {
	forAll(t, func(w world) {
		a, b, loss := w.experiment(), w.experiment(), w.loss(w.size())
		s := w.distance(a, b)
		w.equal("the distance the other way", w.distance(b, a).Value, s.Value, rounding)
		w.atMost("the difference in value", math.Abs(w.value(loss, a)-w.value(loss, b)), s.Value+rounding)
		if s.Reversed {
			a, b = b, a
		}
		w.atMost("the witness's size", max(mat.Max(s.Loss), -mat.Min(s.Loss)), 1)
		w.equal("the witness's difference in value", w.value(s.Loss, a)-w.value(s.Loss, b), s.Value, s.Gap+rounding)
	})
}

func TestTheWorstCaseIsTheLeastFavourablePrior(t *testing.T) {
	forAll(t, func(w world) {
		a, b := w.experiment(), w.experiment()
		worst := must(deficiency.WorstCase(w.Context(), a, b))
		w.atMost("δ_π", w.weighted(a, b).Value, worst.Value+solved)
		w.equal("Δ", must(deficiency.WorstCaseDistance(w.Context(), a, b)).Value, max(worst.Value, must(deficiency.WorstCase(w.Context(), b, a)).Value), rounding)
		w.prior = worst.Prior
		w.equal("δ_π at that prior", w.weighted(a, b).Value, worst.Value, solved)
	})
}

func TestACarriedRuleLosesAtMostTheDeficiency(t *testing.T) {
	forAll(t, func(w world) {
		a, b := w.experiment(), w.experiment()
		rule, s := w.after(b), w.weighted(a, b)
		carried, epsilon, err := deficiency.Carry(rule, s.Kernel, a, b, w.prior)
		if err != nil {
			w.Fatal(err)
		}
		loss := w.loss(outcomes(rule))
		w.equal("epsilon", epsilon, s.Value, rounding)
		w.equal("the risk", must(deficiency.Risk(loss, carried, a, w.prior)), must(deficiency.Risk(loss, rule, b, w.prior)), epsilon+rounding)
	})
}

func TestTheorems2And3(t *testing.T) {
	forAll(t, func(w world) {
		a, loss := w.experiment(), w.loss(w.size())
		phi, data, id := w.after(a), must(a.Marginal(w.prior)), identity(outcomes(a))
		features := must(deficiency.Compose(phi, a))
		epsilon, decoder, err := deficiency.GenericQuality(phi, data)
		if err != nil {
			w.Fatal(err)
		}
		w.atMost("Δ(t, φ∘t)", w.distance(a, features).Value, epsilon+solved)
		w.atMost("the feature gap", w.value(loss, features)-w.value(loss, a), epsilon+rounding)
		w.atMost("the quality beside Hellman and Raviv's bound", epsilon, must(deficiency.ConditionalEntropy(phi, data))+rounding)

		// The reconstruction problem attains it.
		w.prior = data
		var wrong mat.Dense
		wrong.Apply(func(_, _ int, v float64) float64 { return 1 - v }, id)
		w.equal("Δ(id, φ)", w.distance(id, phi).Value, epsilon, solved)
		w.equal("the decoder's error", must(deficiency.Risk(&wrong, decoder, phi, data)), epsilon/2, rounding)
		w.equal("the least error", w.value(&wrong, phi), epsilon/2, rounding)
	})
}

func TestAStackLosesAtMostTheSumOfItsLayers(t *testing.T) {
	forAll(t, func(w world) {
		first := w.experiment()
		second := w.after(first)
		third := w.after(second)
		whole, each, err := deficiency.StackQuality([]*deficiency.Kernel{first, second, third}, w.prior)
		if err != nil {
			w.Fatal(err)
		}
		w.atMost("the whole", whole, floats.Sum(each)+rounding)
		w.equal("the whole", whole, w.distance(identity(len(w.prior)), must(deficiency.Compose(third, second, first))).Value, solved)
		w.prior = must(must(deficiency.Compose(second, first)).Marginal(w.prior))
		w.equal("the last layer", each[2], w.distance(identity(len(w.prior)), third).Value, solved)
	})
}
