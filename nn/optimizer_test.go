package nn_test

import (
	"math"
	"slices"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/units"
	"gokernel/nn"
	"gokernel/tensor"
)

// peakOf is how much more than at its start f needs.
func peakOf(f func()) int64 {
	gpumem.ResetPeak()
	before := gpumem.Allocated()
	tensor.Scope(func() T {
		f()
		return nil
	})
	return gpumem.Peak() - before
}

// ownParam is zeros, which only the parameter keeps.
func ownParam(n int) (p *nn.Param) {
	tensor.Scope(func() T {
		p = nn.NewParam(tensor.Zeros(n))
		return nil
	})
	return p
}

func TestBatchesTakeTheMemoryOfOne(t *testing.T) {
	scoped(t, func() {
		net := nn.Sequential(nn.Conv2d(1, 4, 1), nn.BatchNorm2d(4), nn.ReLU(), nn.Conv2d(4, 1, 1))
		optimizer := nn.SGD(net, 0.01)
		loss := func(int) T { return net.Forward(tensor.Rand(1, 1, 128, 128)).Square().Mean() }
		optimizer.StepBatches(1, loss)
		one, many := peakOf(func() { optimizer.StepBatches(1, loss) }), peakOf(func() { optimizer.StepBatches(12, loss) })
		if many > one+16*units.KiB {
			t.Errorf("one batch takes %d bytes, and twelve take %d", one, many)
		}
	})
}

func TestABatchNeedNotReachEveryParameter(t *testing.T) {
	scoped(t, func() {
		p := []*nn.Param{nn.NewParam(tensor.Full(1.0)), nn.NewParam(tensor.Full(3.0))}
		loss := nn.SGD(p, 1).StepBatches(2, func(i int) T { return p[i].Value().Square() })
		if loss.Item() != 5 || p[0].Value().Item() != 0 || p[1].Value().Item() != 0 {
			t.Errorf("the loss is %v, and the parameters %v and %v", loss, p[0].Value(), p[1].Value())
		}
	})
}

func TestClippingTakesNoMemoryAndAnyScale(t *testing.T) {
	scoped(t, func() {
		const n = 1 << 16
		for slope, want := range map[float64]float64{0: 0, 1e-30: 1e-30, 1e30: 1 / math.Sqrt(n)} {
			p := ownParam(n)
			optimizer := nn.SGD(p, 1, nn.ClipNorm(1))
			peak := peakOf(func() { optimizer.Step(func() T { return p.Value().Sum().Mul(-slope) }) })
			if got := p.Value().Max().Item(); !(math.Abs(got-want) <= 1e-6*want) || peak > 4*n+64*units.KiB {
				t.Errorf("a slope of %v moved it by %v, in %d bytes", slope, got, peak)
			}
		}
	})
}

func rosenbrock(x T) T {
	a, b := x.Slice(tensor.Span(0, -1)), x.Slice(tensor.From(1))
	return b.Sub(a.Square()).Square().Mul(100).Add(a.Sub(1).Square()).Sum()
}

func TestLBFGSFindsMinimaAtAnyScale(t *testing.T) {
	scoped(t, func() {
		for name, c := range map[string]struct {
			start, want, tolerance float64
			loss                   func(T) T
		}{
			"a valley":         {-1.2, 1, 1e-3, rosenbrock},
			"a tiny one":       {-1.2, 1, 1e-3, func(x T) T { return rosenbrock(x).Mul(1e-24) }},
			"a huge one":       {-1.2, 1, 1e-3, func(x T) T { return rosenbrock(x).Mul(1e24) }},
			"one high up":      {-1.2, 1, 1e-3, func(x T) T { return rosenbrock(x).Add(1e5) }},
			"far away":         {1e8, 3e8, 1e3, func(x T) T { return x.Sub(3e8).Square().Mean() }},
			"beside NaNs":      {5, 1e-3, 1e-6, func(x T) T { return x.Sub(x.Log().Mul(1e-3)).Sum() }},
			"a kink":           {5, 2, 1e-4, func(x T) T { return x.Sub(2).Abs().Sum() }},
			"where it started": {1, 1, 0, rosenbrock},
		} {
			p, calls := nn.NewParam(tensor.Full(c.start, 2)), 0
			optimizer := nn.LBFGS(p, 1)
			for range 4 {
				step(optimizer, func() T { calls++; return c.loss(p.Value()) })
			}
			if miss := p.Value().Sub(c.want).Abs().Max().Item(); !(miss <= c.tolerance) || calls > 4*50 {
				t.Errorf("%s: after %d calls it is at %v", name, calls, p.Value())
			}
		}
	})
}

func TestLBFGSRepeatsOneFunctionAndKeepsItsFirstBuffers(t *testing.T) {
	scoped(t, func() {
		p, count := nn.NewParam(tensor.Zeros(8)), nn.NewBuffer(tensor.Zeros())
		tensor.Seed(7)
		target, next := tensor.Randn(8), tensor.Randn(8)
		tensor.Seed(7)
		first := step(nn.LBFGS([]any{p, count}, 1), func() T {
			count.Set(count.Value().Add(1))
			return nn.MSE(p.Value(), tensor.Randn(8).Mul(count.Value()))
		})
		if nn.MSE(p.Value(), target).Item() > 1e-10 || count.Value().Item() != 1 || !near(first, target.Square().Mean().Item(), 1e-6) {
			t.Errorf("it found %v for %v, with a count of %v and a first loss of %v", p.Value(), target, count.Value(), first)
		}
		if !slices.Equal(tensor.Randn(8).Float64s(), next.Float64s()) {
			t.Error("the random numbers did not go on as after one call")
		}
	})
}

func TestLBFGSKeepsOnlyItsHistoryAsAnEstimateSays(t *testing.T) {
	scoped(t, func() {
		const n, bytes = 1 << 14, 4 << 14
		p, curvature := ownParam(n), computed(func() T { return tensor.Linspace(0, 6, n).Exp() })
		optimizer, loss := nn.LBFGS(p, 1, nn.HistorySize(3), nn.MaxIter(6)), func() T { return p.Value().Sub(1).Square().Mul(curvature).Sum() }
		before := gpumem.Allocated()
		for _, most := range []int64{15, 21} { // the old history, the new one, and nine vectors to work with
			estimate := tensor.Estimate(func() T { return optimizer.Step(loss) })
			peak := peakOf(func() { optimizer.Step(loss) })
			if kept := gpumem.Allocated() - before; kept != 2*3*bytes || gpumem.Peak()-before > most*bytes {
				t.Errorf("it keeps %d bytes, and needed %d more", kept, peak)
			}
			if excess := estimate.Peak - gpumem.Peak(); excess < -bytes/4 || excess > bytes*5/4 {
				t.Errorf("the estimate is %+v, and the peak %d", estimate, gpumem.Peak())
			}
		}
	})
}

func TestLBFGSGoesOnWithOtherParametersOrPrecision(t *testing.T) {
	scoped(t, func() {
		a, b := nn.NewParam(tensor.Zeros(3)), nn.NewParam(tensor.Zeros(3))
		model := []any{a, b}
		optimizer := nn.LBFGS(model, 1, nn.MaxIter(5))
		step(optimizer, func() T { return rosenbrock(a.Value()) })
		for i := range 14 {
			if i == 2 {
				nn.To(model, tensor.Float64)
			}
			step(optimizer, func() T { return rosenbrock(a.Value()).Add(nn.MSE(a.Value(), b.Value())) })
		}
		if miss := b.Value().Sub(1).Norm().Item(); !(miss < 1e-6) {
			t.Errorf("it ended at %v", b.Value())
		}
	})
}

func TestMisuseOfTrainingIsNamed(t *testing.T) {
	scoped(t, func() {
		p, x := nn.NewParam(tensor.Zeros(2)), tensor.Ones(2, 3, 4, 4)
		for text, f := range map[string]func(){
			"ClipNorm must be positive":  func() { nn.SGD(p, 1, nn.ClipNorm(0)) },
			"ClipNorm(1) does not apply": func() { nn.LBFGS(p, 1, nn.ClipNorm(1)) },
			"HistorySize must be":        func() { nn.LBFGS(p, 1, nn.HistorySize(0)) },
			"not finite":                 func() { nn.LBFGS(p, 1).Step(func() T { return p.Value().Sqrt().Sum() }) },
			"number of batches":          func() { nn.SGD(p, 1).StepBatches(0, func(int) T { return nil }) },
			"from SGD, Adam or AdamW":    func() { nn.LBFGS(p, 1).SetLRScale(p, 2) },
			"does not train the part's":  func() { nn.SGD(p, 1).SetLRScale(nn.Linear(1, 1), 2) },
			"has no parameters":          func() { nn.SGD(p, 1).SetLRScale(x, 2) },
			"scale must be finite":       func() { nn.SGD(p, 1).SetLRScale(p, math.NaN()) },
			"has no layers":              func() { nn.TrainMode(nn.Func(T.Sin), p.Value) },
			"from 0 to 1":                func() { nn.Dropout(50) },
			"must end in [3]":            func() { nn.LayerNorm(3).Forward(x) },
			"int that is not empty":      func() { nn.LayerNorm([]int{}) },
			"batch × 2 channels":         func() { nn.InstanceNorm2d(2).Forward(x) },
			"more than one value":        func() { nn.InstanceNorm2d(3).Forward(tensor.Ones(2, 3, 1, 1)) },
			"a multiple of 4":            func() { nn.PixelShuffle(2).Forward(x) },
			"multiples of 3":             func() { nn.PixelUnshuffle(3).Forward(x) },
			"use nn.Convolve":            func() { nn.Conv(x, tensor.Ones(3, 3)) },
			"batch × 5 channels":         func() { nn.Conv(x, tensor.Ones(1, 5, 3, 3)) },
			"3 groups do not divide":     func() { nn.Conv(x, tensor.Ones(2, 1, 3, 3), nn.Groups(3)) },
			"too small":                  func() { nn.Conv(x, tensor.Ones(1, 3, 5, 5)) },
			"1 to 3 axes":                func() { nn.Convolve(x, x) },
		} {
			wantMisuse(t, text, f)
		}
	})
}
