package nn

import (
	"slices"

	"github.com/petermattis/goid"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/memory"
	"gokernel/tensor"
)

// A step is a call of Optimizer.Step that is under way. Only its own goroutine, with the coroutines
// that it is waiting for, sees what it has done so far.
type step struct {
	engine   *engine.Engine
	pool     *engine.Pool
	mark     int // of the pool, at the start
	trainees []*trainee
	model    map[*Param]*trainee // nil for the model's buffers

	staged  map[*Param]*tensor.Tensor // held
	changed []*Param                  // the keys of staged, in an order that repeats from step to step

	// What other goroutines read of the step's parameters has no gradient, so the loss must not depend on it.
	strays tape.Strays
}

// A trainee is a parameter that a step trains.
type trainee struct {
	param *Param
	state *state
	leaf  *tensor.Tensor // what the gradient is taken by
}

// steps are by goroutine.
var steps = map[int64]*step{}

func currentStep() *step { return ofCaller(steps) }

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

func inStep() bool {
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
	s.mark = s.pool.Mark()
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
	s.dropStaged()
}

func (s *step) dropStaged() {
	for _, t := range s.staged {
		s.pool.Exchange(nil, cast.Values(t))
	}
}

// setStagedAside hides what has been set so far. Calling restore brings it back, in place of what has been set since.
func (s *step) setStagedAside() (restore func()) {
	mu.Lock()
	defer mu.Unlock()
	staged, changed := s.staged, s.changed
	s.staged, s.changed = map[*Param]*tensor.Tensor{}, nil
	return func() {
		mu.Lock()
		defer mu.Unlock()
		s.dropStaged()
		s.staged, s.changed = staged, changed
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

// An objective is the mean of some batches' losses.
type objective struct {
	batches int
	loss    func(batch int) *tensor.Tensor
}

// weights gives the trainees' tensors.
func (s *step) weights() vector {
	weights := make(vector, len(s.trainees))
	for i, t := range s.trainees {
		weights[i] = t.param.Value()
	}
	return weights
}

// begin differentiates at the model's own weights, and keeps the trainees that get a gradient.
func (s *step) begin(f objective) (loss *tensor.Tensor, gradients vector) {
	mark := s.pool.Mark()
	loss, all := s.differentiate(f, s.weights())
	var reached []*trainee
	for i, g := range all {
		if g != nil {
			reached, gradients = append(reached, s.trainees[i]), append(gradients, g)
		}
	}
	if s.trainees = reached; len(reached) == 0 {
		panic(misuse("Step", "the loss depends on none of the optimiser's parameters; "+
			"a model that has been made again needs a new optimiser, and no gradient passes through Detach or Item"))
	}
	s.pool.Drain(mark, cast.Values(append(all, loss)...)...)
	return loss, gradients
}

// differentiate gives the loss at some weights, and its gradients, which are nil where none arrives. All are
// computed, so that no library call is left that could fail once weights are being overwritten.
func (s *step) differentiate(f objective, weights vector) (loss *tensor.Tensor, gradients vector) {
	mark, sums := s.pool.Mark(), make(vector, len(weights)+1)
	for batch := range f.batches {
		if batch > 0 {
			s.pool.Poll()
		}
		for i, term := range s.differentiateBatch(f, batch, weights) {
			if term == nil {
				continue
			}
			t := tensorOf(term)
			if f.batches > 1 {
				t = t.Div(f.batches)
			}
			if sums[i] != nil {
				t = sums[i].Add(t)
			}
			sums[i] = t
		}
		s.settle(mark, sums)
	}
	return sums[len(weights)], sums[:len(weights)]
}

// differentiateBatch gives the gradients, and then the loss.
func (s *step) differentiateBatch(f objective, batch int, weights vector) []*engine.Value {
	loss, gradients := tape.Differentiate(func(leaves []*engine.Value) *engine.Value {
		for i, t := range s.trainees {
			t.leaf = tensorOf(leaves[i])
		}
		result := cast.Value(checkedLoss(f.loss(batch)))
		if s.strays.Has(result) {
			panic(misuse("Step", "the loss depends on parameters that another goroutine read, and they would not be trained; "+
				"run the model on the step's own goroutine, or Detach what the other computes"))
		}
		return result
	}, cast.Values(weights...))
	for _, t := range s.trainees {
		t.leaf = nil
	}
	return append(gradients, loss)
}

// settle computes some tensors, which may be nil, and releases all else that the pool has gained since mark.
// So the new ones can take the memory of those that they replace.
func (s *step) settle(mark int, vectors ...vector) {
	values := cast.Values(slices.Concat(vectors...)...)
	engine.Hold(values...)
	defer s.pool.Exchange(nil, values)
	s.pool.Drain(mark)
	check(engine.Flush())
}

// commit changes weights, buffers and the optimiser's state in one transaction. For each trainee, next gives
// its weight, its averages and its count of steps. First it releases all that the step made but the loss,
// so that a new average can take a gradient's memory.
func (s *step) commit(loss *tensor.Tensor, next func(i int, t *trainee) (*tensor.Tensor, averages, int)) {
	mu.Lock()
	defer mu.Unlock()
	var c change
	defer c.discard()
	for _, p := range s.changed {
		c.set(&p.value, s.staged[p], memory.Parameter)
	}
	counts := make([]int, len(s.trainees))
	for i, t := range s.trainees {
		t.state.checkKept()
		weight, kept, count := next(i, t)
		c.set(&t.param.value, like(t.param.value, weight), memory.Parameter)
		for k := range t.state.averages {
			var average *tensor.Tensor
			if k < len(kept) {
				average = like(t.param.value, kept[k])
			}
			c.set(&t.state.averages[k], average, memory.OptimiserState)
		}
		counts[i] = count
	}
	s.pool.Drain(s.mark, cast.Value(loss))
	check(c.commit())
	for i, t := range s.trainees {
		journaled(&t.state.steps, counts[i])
	}
}

func checkedLoss(t *tensor.Tensor) *tensor.Tensor {
	if given("Step", t); t.Size() != 1 || t.DType() != tensor.Float32 && t.DType() != tensor.Float64 {
		panic(misuse("Step", "the function gave %s, and must give one real float; reduce it, as with nn.MSE or Mean()", describe(t)))
	}
	return t
}
