package nn

import (
	"errors"
	"fmt"
	"weak"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/tensor"
)

// Optimizer trains the parameters that its model had when it was made. It does not keep the model in memory.
type Optimizer struct {
	// LR is the learning rate, which may be changed between steps.
	LR float64

	recipe
	states []state
}

// A recipe is an algorithm with its settings.
type recipe struct {
	settings     settings // as they were given
	rule         rule
	averageNames []string
}

// A state is what an optimiser remembers of one parameter.
type state struct {
	param    weak.Pointer[Param]
	steps    int
	averages averages // held
}

// averages are running sums of the gradient and of its square. They are nil until a rule needs them.
type averages [2]*tensor.Tensor

// A rule gives a weight's next value and averages, in the step with a number that counts from 1.
type rule func(weight, gradient *tensor.Tensor, previous averages, rate float64, step int) (*tensor.Tensor, averages)

func newOptimizer(op string, model any, rate float64, options []Option) *Optimizer {
	o := &Optimizer{recipe: newRecipe(op, options), LR: checkedRate(op, rate)}
	trainable := false
	for _, found := range survey(op, model).params {
		o.states = append(o.states, state{param: weak.Make(found.Param)})
		trainable = trainable || !found.buffer
	}
	if !trainable {
		panic(misuse(op, "the model, of type %T, has no parameters; keep each in a field, as a layer or from NewParam", model))
	}
	return o
}

func newRecipe(op string, options []Option) recipe {
	var allowed []string
	for _, o := range algorithms[op].defaults {
		allowed = append(allowed, o.name)
	}
	r := recipe{settings: settingsFor(op, options, allowed...)}
	r.rule, r.averageNames = algorithms[op].rule(r.settings.completed())
	return r
}

func checkedRate(op string, rate float64) float64 {
	if !isSetting(rate) {
		panic(misuse(op, "the learning rate must be finite and not negative, and is %v", rate))
	}
	return rate
}

// Step calls loss in training mode, and moves the model's parameters against the gradient of its result,
// which must be one real float. It returns that result, which keeps nothing else in memory.
//
// Parameters that no gradient reaches are left alone, and layers outside the optimiser's model are frozen.
// Other goroutines, even those that loss starts, are outside the step, and see its changes when it ends.
// It panics if the result depends on what they read of the parameters meanwhile.
//
//gokernel:borrows
func (o *Optimizer) Step(loss func() *tensor.Tensor) *tensor.Tensor {
	if !o.made() || loss == nil {
		panic(misuse("Step", "it needs an optimiser from SGD, Adam or AdamW, and a function"))
	}
	rate := checkedRate("Step", o.LR)
	return tensor.Scope(func() *tensor.Tensor {
		s := beginStep(o.states)
		defer s.end()
		result := s.differentiate(loss)
		o.update(s, rate)
		return result
	})
}

// made reports whether o came from a constructor.
func (o *Optimizer) made() bool { return o != nil && o.rule != nil }

// update changes weights, statistics and the optimiser's state in one transaction.
func (o *Optimizer) update(s *step, rate float64) {
	mu.Lock()
	defer mu.Unlock()
	var c change
	defer c.discard()
	temporarily(func() {
		for _, p := range s.changed {
			c.set(&p.value, s.staged[p], memory.Parameter)
		}
		for _, t := range s.trainees {
			t.state.checkKept()
			weight, next := o.rule(t.param.value, t.gradient, t.state.averages, rate, t.state.steps+1)
			c.set(&t.param.value, like(t.param.value, weight), memory.Parameter)
			for i, average := range next {
				if average != nil {
					c.set(&t.state.averages[i], like(t.param.value, average), memory.OptimiserState)
				}
			}
			s.pool.Exchange(nil, cast.Values(t.gradient)) // so that a new average can take its memory
			t.gradient = nil
		}
	})
	check(c.commit())
	for _, t := range s.trainees {
		journaled(&t.state.steps, t.state.steps+1)
	}
}

// checkKept is for a model that has been loaded again after a reset.
func (s *state) checkKept() {
	if first := cast.Value(s.averages[0]); first != nil && errors.Is(first.Status().Err, engine.ErrDropped) {
		panic(misuse("Step", "the optimiser's state was dropped by %%reset_gpu; make the optimiser again"))
	}
}

// String gives the kind of optimiser and its settings.
func (o *Optimizer) String() string { return o.settings.text(fmt.Sprintf("LR %v", o.LR)) }
