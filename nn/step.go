package nn

import (
	"slices"

	"github.com/petermattis/goid"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/tensor"
)

// A step is a call of Optimizer.Step that is under way. Only its own goroutine, with the coroutines
// that it is waiting for, sees what it has done so far.
type step struct {
	engine   *engine.Engine
	pool     *engine.Pool
	trainees []*trainee
	model    map[*Param]*trainee // nil for the model's buffers

	staged  map[*Param]*tensor.Tensor // held
	changed []*Param                  // the keys of staged, in an order that repeats from step to step

	// What other goroutines read of the step's parameters has no gradient, so the loss must not depend on it.
	strays tape.Strays
}

// A trainee is a parameter that a step trains.
type trainee struct {
	param    *Param
	state    *state
	leaf     *tensor.Tensor // what the gradient is taken by
	gradient *tensor.Tensor // held
}

// steps are by goroutine.
var steps = map[int64]*step{}

func currentStep() *step {
	if len(steps) == 0 {
		return nil
	}
	id := goid.Get()
	for id != 0 && steps[id] == nil {
		id = tape.Caller(id)
	}
	return steps[id]
}

// followed gives t, which is p's tensor outside any step. If another goroutine's step takes
// a gradient through p, it is a copy that the step can follow.
func followed(p *Param, t *tensor.Tensor) *tensor.Tensor {
	own := currentStep()
	for _, s := range steps {
		if s != own && s.engine == engine.Current() && (s.model[p] != nil || s.staged[p] != nil && tape.Tracks(cast.Value(s.staged[p]))) {
			t = tensorOf(s.strays.Copy(cast.Value(t)))
		}
	}
	return t
}

// Training reports whether the caller is inside a step. A layer of your own, such as dropout, can ask.
func Training() bool {
	mu.Lock()
	defer mu.Unlock()
	return currentStep() != nil
}

// training reports whether the caller is inside a step of an optimiser whose model has p.
func training(p *Param) (is bool) {
	mu.Lock()
	defer mu.Unlock()
	if s := currentStep(); s != nil {
		_, is = s.model[p]
	}
	return is
}

func beginStep(states []state) *step {
	mu.Lock()
	defer mu.Unlock()
	if currentStep() != nil {
		panic(misuse("Step", "a step cannot be taken inside another"))
	}
	s := &step{engine: engine.Current(), model: map[*Param]*trainee{}, staged: map[*Param]*tensor.Tensor{}}
	s.pool, _ = engine.OpenPool(nil) // that of the Scope around the step
	for i := range states {
		switch p := states[i].param.Value(); {
		case p == nil:
		case p.buffer:
			s.model[p] = nil
		default:
			s.model[p] = &trainee{param: p, state: &states[i]}
			s.trainees = append(s.trainees, s.model[p])
		}
	}
	steps[goid.Get()] = s
	return s
}

func (s *step) end() {
	mu.Lock()
	defer mu.Unlock()
	delete(steps, goid.Get())
	s.strays.End()
	for _, t := range s.staged {
		s.pool.Exchange(nil, cast.Values(t))
	}
	for _, t := range s.trainees {
		s.pool.Exchange(nil, cast.Values(t.gradient))
	}
}

// read gives a parameter's tensor as the step sees it.
func (s *step) read(p *Param) *tensor.Tensor {
	if t := s.model[p]; t != nil && t.leaf != nil {
		return t.leaf
	}
	if t := s.staged[p]; t != nil {
		return t
	}
	return p.value
}

func (s *step) stage(op string, p *Param, t *tensor.Tensor) {
	if s.model[p] != nil {
		panic(misuse(op, "a step cannot set a parameter that it trains; do it before or after the step"))
	}
	if s.staged[p] == nil {
		s.changed = append(s.changed, p)
	}
	pool, _ := engine.OpenPool(nil) // that of the Scope around the call, which may be on a coroutine
	pool.Exchange(cast.Values(t), cast.Values(s.staged[p]))
	s.staged[p] = t
}

// differentiate keeps the trainees that get a gradient, and returns the loss. All are computed,
// so that no library call is left that could fail once weights are being overwritten.
func (s *step) differentiate(loss func() *tensor.Tensor) *tensor.Tensor {
	mark := s.pool.Mark()
	weights := make([]*engine.Value, len(s.trainees))
	for i, t := range s.trainees {
		weights[i] = cast.Value(t.param.Value())
	}
	result, gradients := tape.Differentiate(func(leaves []*engine.Value) *engine.Value {
		for i, t := range s.trainees {
			t.leaf = tensorOf(leaves[i])
		}
		result := cast.Value(checkedLoss(loss()))
		if s.strays.Has(result) {
			panic(misuse("Step", "the loss depends on parameters that another goroutine read, and they would not be trained; "+
				"run the model on the step's own goroutine, or Detach what the other computes"))
		}
		return result
	}, weights)

	engine.Hold(gradients...)
	for i, t := range s.trainees {
		t.gradient = tensorOf(gradients[i])
	}
	if s.trainees = slices.DeleteFunc(s.trainees, func(t *trainee) bool { return t.gradient == nil }); len(s.trainees) == 0 {
		panic(misuse("Step", "the loss depends on none of the optimiser's parameters; "+
			"a model that has been made again needs a new optimiser, and no gradient passes through Detach or Item"))
	}
	engine.Hold(result)
	defer s.pool.Exchange(nil, []*engine.Value{result})
	s.pool.Drain(mark)
	check(engine.Flush())
	return tensorOf(result)
}

func checkedLoss(t *tensor.Tensor) *tensor.Tensor {
	if given("Step", t); t.Size() != 1 || t.DType() != tensor.Float32 && t.DType() != tensor.Float64 {
		panic(misuse("Step", "the function gave %s, and must give one real float; reduce it, as with nn.MSE or Mean()", describe(t)))
	}
	return t
}
