package nn

import (
	"fmt"
	"math"
	"slices"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/tensor"
)

// LBFGS returns the limited-memory BFGS optimiser, with a line search for the strong Wolfe conditions that first tries
// the learning rate, which is usually 1. It takes MaxIter (20) and HistorySize (10).
//
// A step is up to MaxIter iterations, so it calls its function many times. Every call draws the same random
// numbers, and only the first changes buffers. The step returns the first call's loss.
func LBFGS(model any, learningRate float64, options ...Option) *Optimizer {
	return newOptimizer("LBFGS", model, learningRate, options)
}

// lbfgs has no rule. Its averages are the pairs of its history, oldest first, and its count of steps is how many there are.
func lbfgs(s settings) (rule, []string) {
	s.count("MaxIter", longest)
	var names []string
	for i := range s.count("HistorySize", 1000) {
		names = append(names, fmt.Sprint("old_stps.", i), fmt.Sprint("old_dirs.", i))
	}
	return nil, names
}

// A pair is one iteration's move, and the change of the gradient that came with it.
type pair struct {
	move, change vector
	// inverse is 1 / move·change. It is 0 if that is not positive, and the pair then has no effect.
	inverse *tensor.Tensor
}

// A descent is a step of L-BFGS. Its tensors belong to the step's pool, so nothing has changed until it is committed.
type descent struct {
	*step
	objective objective
	random    engine.RandomState // before the first call
	calls     int

	weights, gradients vector
	loss               *tensor.Tensor
	history            []pair
}

// descend takes a step of L-BFGS.
func (s *step) descend(r recipe, f objective, rate float64) (firstLoss *tensor.Tensor) {
	d := &descent{step: s, objective: f, random: s.engine.RandomState(), calls: 1}
	d.loss, d.gradients = s.begin(f)
	firstLoss = d.loss
	d.weights = s.weights()
	for _, kept := range d.keptPairs() {
		d.remember(s.pool.Mark(), kept.move, kept.change)
	}
	iterations, size := r.settings.completed().count("MaxIter", longest), len(r.averageNames)/2
	for i := 0; i < iterations && d.calls <= iterations*5/4 && rate > 0; i++ {
		goOn := d.iterate(rate, i == iterations-1)
		d.history = d.history[max(len(d.history)-size, 0):]
		kept := slices.Concat(d.weights, d.gradients, vector{d.loss, firstLoss})
		for _, p := range d.history {
			kept = append(append(append(kept, p.move...), p.change...), p.inverse)
		}
		s.settle(s.mark, kept)
		if !goOn {
			break
		}
	}
	s.commit(firstLoss, func(i int, _ *trainee) (*tensor.Tensor, averages, int) {
		var next averages
		for _, p := range d.history {
			next = append(next, p.move[i], p.change[i])
		}
		return d.weights[i], next, len(d.history)
	})
	return firstLoss
}

// keptPairs is the history of earlier steps, unless those trained other parameters.
func (d *descent) keptPairs() (pairs []pair) {
	mu.Lock()
	defer mu.Unlock()
	count := d.trainees[0].state.steps
	for _, t := range d.trainees {
		t.state.checkKept()
		if t.state.steps != count {
			return nil
		}
	}
	average := func(k int) vector {
		return d.weights.each(func(i int, weight *tensor.Tensor) *tensor.Tensor {
			return tensor.Scope(func() *tensor.Tensor { return like(weight, d.trainees[i].state.averages[k]) })
		})
	}
	for k := range count {
		pairs = append(pairs, pair{move: average(2 * k), change: average(2*k + 1)})
	}
	return pairs
}

// remember adds a pair. Its product is taken from the stored tensors, so that a step after Load gets the same bits.
func (d *descent) remember(mark int, move, change vector) {
	both := slices.Concat(move, change)
	engine.Tag(memory.OptimiserState, cast.Values(both...)...)
	d.settle(mark, both)
	mark = d.pool.Mark()
	curvature := move.dot(change)
	inverse := tensor.Where(curvature.Greater(0), curvature.Reciprocal(), 0)
	d.settle(mark, vector{inverse})
	d.history = append(d.history, pair{move, change, inverse})
}

// direction is Newton's, for the curvature that the history shows. Without one it is downhill, and its elements' sizes add up to 1.
func (d *descent) direction() vector {
	mark := d.pool.Mark()
	if len(d.history) == 0 {
		size := d.gradients.sum(func(_ int, g *tensor.Tensor) *tensor.Tensor {
			return wide(g).Real().Abs().Add(wide(g).Imag().Abs()).Sum()
		})
		downhill := d.gradients.times(tensor.Where(size.Equal(0), 0, tensor.Div(-1, size)))
		d.settle(mark, downhill)
		return downhill
	}
	q, shares := d.gradients.each(func(_ int, g *tensor.Tensor) *tensor.Tensor { return g.Neg() }), make(vector, len(d.history))
	for k, p := range slices.Backward(d.history) {
		shares[k] = p.move.dot(q).Mul(p.inverse)
		q = q.minus(p.change.times(shares[k]))
		d.settle(mark, q, shares)
	}
	newest := d.history[len(d.history)-1]
	q = q.times(newest.change.dot(newest.change).Mul(newest.inverse).Reciprocal())
	for k, p := range d.history {
		q = q.plus(p.move.times(shares[k].Sub(p.change.dot(q).Mul(p.inverse))))
		d.settle(mark, q, shares)
	}
	return q
}

// iterate moves along one direction, and reports whether another may do any good.
func (d *descent) iterate(rate float64, isLast bool) (goOn bool) {
	direction := d.direction()
	start := d.measure(d.loss, d.gradients, direction, sample{slope: -1})
	if !start.isFinite() && len(d.history) == 0 {
		panic(misuse("Step", "L-BFGS cannot start from a loss or a gradient that is not finite; the loss is %v", start.loss))
	}
	if !start.isFinite() || start.slope >= 0 {
		return d.forget()
	}
	along := func(distance float64) vector {
		return d.weights.each(func(i int, weight *tensor.Tensor) *tensor.Tensor { return weight.Add(direction[i].Mul(distance)) })
	}
	rounding := 2 * cast.Value(d.loss).Type().Epsilon() * math.Abs(start.loss) // a few units in the last place
	search := newLineSearch(start, rounding)
	mark, loss, gradients := d.pool.Mark(), d.loss, d.gradients
	for i, distance := 0, rate; i < mostSamples; i, distance = i+1, search.next() {
		// In an estimate each search ends at once, but the last needs a second sample, which takes more memory.
		assumed := sample{at: distance, loss: -distance}
		if isLast && i == 0 {
			assumed.slope = -1
		}
		triedLoss, tried := d.try(func() vector { return along(distance) })
		isBest, done := search.add(d.measure(triedLoss, tried, direction, assumed))
		if isBest {
			loss, gradients = triedLoss, tried
		}
		d.settle(mark, gradients, vector{loss})
		if done {
			break
		}
	}
	if search.best.at == 0 {
		return d.forget()
	}
	mark = d.pool.Mark()
	weights := along(search.best.at)
	d.settle(mark, weights)
	if search.best.slope > start.slope {
		d.remember(d.pool.Mark(), weights.minus(d.weights), gradients.minus(d.gradients))
	}
	d.weights, d.gradients, d.loss = weights, gradients, loss
	return true
}

// forget drops a history that leads nowhere, and reports whether there was one.
func (d *descent) forget() (had bool) {
	had, d.history = len(d.history) > 0, nil
	return had
}

// try gives the loss and its gradients at other weights. The loss must be the same function each time.
func (d *descent) try(makeWeights func() vector) (loss *tensor.Tensor, gradients vector) {
	mark, weights := d.pool.Mark(), makeWeights()
	d.settle(mark, weights)
	d.pool.Poll()
	d.calls++
	d.engine.SetRandomState(d.random)
	defer d.setStagedAside()()
	loss, gradients = d.differentiate(d.objective, weights)
	for i, g := range gradients {
		if g == nil {
			gradients[i] = tensor.ZerosLike(weights[i])
		}
	}
	d.settle(mark, gradients, vector{loss})
	return loss, gradients
}

// measure waits for a loss and its slope, which are all that the host needs. An estimate gets the assumed sample.
func (d *descent) measure(loss *tensor.Tensor, gradients, direction vector, assumed sample) sample {
	defer d.pool.Drain(d.pool.Mark())
	defer d.pool.Showing()()
	slope := gradients.dot(direction)
	numbers := tensor.Stack(0, like(slope, loss.Reshape()), slope).Float64s()
	return sample{assumed.at, engine.Assume(numbers[0], assumed.loss), engine.Assume(numbers[1], assumed.slope)}
}
