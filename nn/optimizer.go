package nn

import (
	"errors"
	"fmt"
	"slices"
	"weak"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// Optimizer trains the parameters that its model had when it was made. It does not keep the model in memory.
type Optimizer struct {
	// LR is the learning rate, which may be changed between steps.
	LR float64

	recipe
	states   []state
	dropouts []weak.Pointer[dropout]
}

// A recipe is an algorithm with its settings.
type recipe struct {
	settings     settings // as they were given
	rule         rule     // nil for L-BFGS, which does not take the parameters one by one
	averageNames []string
}

// A state is what an optimiser remembers of one parameter.
type state struct {
	param     weak.Pointer[Param]
	steps     int
	averages  averages // held; one for each of the recipe's names
	rateScale float64
}

// averages are running sums of the gradient and of its square, or the history of L-BFGS. A step adds at most two, and the rest are nil.
type averages []*tensor.Tensor

// A rule gives a weight's next value and averages, in the step with a number that counts from 1.
type rule func(weight, gradient *tensor.Tensor, previous averages, rate float64, step int) (*tensor.Tensor, averages)

func newOptimizer(op string, model any, rate float64, options []Option) *Optimizer {
	o := &Optimizer{recipe: newRecipe(op, options), LR: checkedRate(op, rate)}
	trainable := false
	found := survey(op, model)
	for _, p := range found.params {
		o.states = append(o.states, state{param: weak.Make(p.Param), averages: make(averages, len(o.averageNames)), rateScale: 1})
		trainable = trainable || !p.buffer
	}
	for _, d := range found.dropouts {
		o.dropouts = append(o.dropouts, weak.Make(d))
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
	r := recipe{settings: settingsFor(op, options, append(allowed, algorithms[op].optional...)...)}
	for _, name := range clipOptions {
		if r.settings.numbers(name, 1)[0] == 0 {
			panic(misuse(op, "%s must be positive; for no clipping, leave it out", name))
		}
	}
	r.rule, r.averageNames = algorithms[op].rule(r.settings.completed())
	return r
}

// averagesAfter is how many averages a parameter has after some steps.
func (r recipe) averagesAfter(steps int) int { return min(2*min(steps, longest), len(r.averageNames)) }

// allows reports whether a file's count of steps could be true.
func (r recipe) allows(steps int) bool {
	return steps >= 0 && (r.rule != nil || steps <= len(r.averageNames)/2)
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
	o.checkStep("Step", loss != nil)
	return o.step(objective{1, func(int) *tensor.Tensor { return loss() }})
}

// StepBatches is one Step on the mean of loss(0) to loss(batches − 1). It differentiates each before it calls
// the next, so it needs the memory of one batch, and of one more gradient. A tensor that is kept from one call is a constant in the next.
//
//gokernel:borrows
func (o *Optimizer) StepBatches(batches int, loss func(batch int) *tensor.Tensor) *tensor.Tensor {
	o.checkStep("StepBatches", loss != nil)
	checkPositive("StepBatches", "the number of batches", batches)
	return o.step(objective{batches, loss})
}

func (o *Optimizer) checkStep(op string, hasLoss bool) {
	if !o.made() || !hasLoss {
		panic(misuse(op, "it needs an optimiser from SGD, Adam, AdamW or LBFGS, and a function"))
	}
	checkedRate(op, o.LR)
}

func (o *Optimizer) step(f objective) *tensor.Tensor {
	rate, dropouts := o.LR, map[any]bool{}
	for _, d := range o.dropouts {
		dropouts[d.Value()] = true
	}
	return tensor.Scope(func() *tensor.Tensor {
		s := beginStep(o.states)
		defer s.end()
		defer enterMode(dropouts)()
		if o.rule == nil {
			return s.descend(o.recipe, f, rate)
		}
		loss, gradients := s.begin(f)
		gradients = o.settings.clipped(gradients)
		s.commit(loss, func(i int, t *trainee) (*tensor.Tensor, averages, int) {
			count := t.state.steps + 1
			weight, next := o.rule(t.param.value, gradients[i], t.state.averages, rate*t.state.rateScale, count)
			return weight, next, count
		})
		return loss
	})
}

// made reports whether o came from a constructor.
func (o *Optimizer) made() bool { return o != nil && o.settings.op != "" }

// SetLRScale makes the learning rate of a part of the model, such as a layer or a parameter, scale × LR.
// So a schedule that changes LR moves every group. The scale is 1 at first.
//
//gokernel:borrows
func (o *Optimizer) SetLRScale(part any, scale float64) {
	const op = "SetLRScale"
	if !o.made() || o.rule == nil {
		panic(misuse(op, "it needs an optimiser from SGD, Adam or AdamW"))
	}
	if !isSetting(scale) {
		panic(misuse(op, "the scale must be finite and not negative, and is %v", scale))
	}
	byParam := map[*Param]*state{}
	for i := range o.states {
		byParam[o.states[i].param.Value()] = &o.states[i]
	}
	group := slices.DeleteFunc(survey(op, part).params, func(p named) bool { return p.buffer })
	if len(group) == 0 {
		panic(misuse(op, "the part, of type %T, has no parameters", part))
	}
	if i := slices.IndexFunc(group, func(p named) bool { return byParam[p.Param] == nil }); i >= 0 {
		panic(misuse(op, "the optimiser does not train the part's %s; give it to the optimiser too, as in []any{net, part}", group[i].name))
	}
	mu.Lock()
	defer mu.Unlock()
	for _, p := range group {
		journaled(&byParam[p.Param].rateScale, scale)
	}
}

// checkKept is for a model that has been loaded again after a reset.
func (s *state) checkKept() {
	if len(s.averages) == 0 {
		return
	}
	if first := cast.Value(s.averages[0]); first != nil && errors.Is(first.Status().Err, engine.ErrDropped) {
		panic(misuse("Step", "the optimiser's state was dropped by %%reset_gpu; make the optimiser again"))
	}
}

// String gives the kind of optimiser and its settings.
func (o *Optimizer) String() string { return o.settings.text(fmt.Sprintf("LR %v", o.LR)) }
