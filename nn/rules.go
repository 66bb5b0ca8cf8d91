package nn

import (
	"math"

	"gokernel/tensor"
)

// An algorithm is a kind of optimiser.
type algorithm struct {
	defaults []Option // one for each option that it always has
	optional []string // the options that it has only if they are given
	// rule gets every option. It also gives PyTorch's names for the averages that the rule keeps.
	rule func(settings) (rule, []string)
}

var algorithms = map[string]algorithm{
	"SGD":   {[]Option{Momentum(0), WeightDecay(0)}, clipOptions, sgd},
	"Adam":  {[]Option{Betas(0.9, 0.999), Eps(1e-8), WeightDecay(0)}, clipOptions, adam},
	"AdamW": {[]Option{Betas(0.9, 0.999), Eps(1e-8), WeightDecay(0.01)}, clipOptions, adam},
	"LBFGS": {[]Option{MaxIter(20), HistorySize(10)}, nil, lbfgs},
}

// completed gives an optimiser's settings with the defaults filled in.
func (s settings) completed() settings {
	all := settings{op: s.op}
	for _, o := range algorithms[s.op].defaults {
		all.options = append(all.options, Option{name: o.name, numbers: s.numbers(o.name, o.numbers...)})
	}
	for _, name := range algorithms[s.op].optional {
		if o, has := s.find(name); has {
			all.options = append(all.options, o)
		}
	}
	return all
}

// SGD returns stochastic gradient descent on a model's parameters. It takes Momentum and WeightDecay, both 0 by default,
// and ClipNorm and ClipValue.
func SGD(model any, learningRate float64, options ...Option) *Optimizer {
	return newOptimizer("SGD", model, learningRate, options)
}

func sgd(s settings) (rule, []string) {
	momentum, decay := s.numbers("Momentum")[0], s.numbers("WeightDecay")[0]
	var kept []string
	if momentum != 0 {
		kept = []string{"momentum_buffer"}
	}
	return func(w, g *tensor.Tensor, previous averages, rate float64, _ int) (*tensor.Tensor, averages) {
		if g = decayed(g, w, decay); momentum == 0 {
			return w.Sub(g.Mul(rate)), nil
		}
		velocity := accumulated(previous[0], momentum, g)
		return w.Sub(velocity.Mul(rate)), averages{velocity}
	}, kept
}

// Adam returns the Adam optimiser for a model's parameters. It takes Betas (0.9, 0.999), Eps (1e-8),
// WeightDecay (0), which is added to the gradient, and ClipNorm and ClipValue.
func Adam(model any, learningRate float64, options ...Option) *Optimizer {
	return newOptimizer("Adam", model, learningRate, options)
}

// AdamW is Adam with a WeightDecay (0.01) that shrinks the weights directly.
func AdamW(model any, learningRate float64, options ...Option) *Optimizer {
	return newOptimizer("AdamW", model, learningRate, options)
}

func adam(s settings) (rule, []string) {
	betas, eps := s.numbers("Betas"), s.numbers("Eps")[0]
	decay, shrinkage := s.numbers("WeightDecay")[0], 0.0
	if s.op == "AdamW" {
		decay, shrinkage = 0, decay
	}
	if max(betas[0], betas[1]) >= 1 {
		panic(misuse(s.op, "Betas must be below 1, not %v", betas))
	}
	return func(w, g *tensor.Tensor, previous averages, rate float64, step int) (*tensor.Tensor, averages) {
		g = decayed(g, w, decay)
		mean := accumulated(previous[0], betas[0], g.Mul(1-betas[0]))
		square := accumulated(previous[1], betas[1], byParts(g, g, product).Mul(1-betas[1]))
		unbias := func(beta float64) float64 { return 1 / (1 - math.Pow(beta, float64(step))) }
		direction := byParts(mean, square, func(mean, square *tensor.Tensor) *tensor.Tensor {
			return mean.Div(square.Mul(unbias(betas[1])).Sqrt().Add(eps))
		})
		return w.Mul(1 - rate*shrinkage).Sub(direction.Mul(rate * unbias(betas[0]))), averages{mean, square}
	}, []string{"exp_avg", "exp_avg_sq"}
}

func decayed(g, w *tensor.Tensor, decay float64) *tensor.Tensor {
	if decay == 0 {
		return g
	}
	return g.Add(w.Mul(decay))
}

// accumulated is kept × sum + addend, where a nil sum is zero.
func accumulated(sum *tensor.Tensor, kept float64, addend *tensor.Tensor) *tensor.Tensor {
	if sum == nil {
		return addend
	}
	return sum.Mul(kept).Add(addend)
}

func product(a, b *tensor.Tensor) *tensor.Tensor { return a.Mul(b) }

// byParts treats a complex number as two real ones.
func byParts(a, b *tensor.Tensor, f func(a, b *tensor.Tensor) *tensor.Tensor) *tensor.Tensor {
	if !a.DType().IsComplex() {
		return f(a, b)
	}
	return f(a.Real(), b.Real()).Add(f(a.Imag(), b.Imag()).Mul(1i))
}
