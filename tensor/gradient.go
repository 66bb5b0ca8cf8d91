package tensor

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device/fused"
	"gokernel/internal/dtype"
	"gokernel/internal/memory"
)

// ValueAndGrad calls f with the parameters, and returns its result and the gradient by each of them.
// The result must be a real float with one element. A complex parameter gets PyTorch's gradient, the
// one that gradient descent subtracts. Tensors that f reaches in any other way are constants, and if no
// gradient reaches any parameter, a warning says so on standard error.
//
// What the backward pass needs is kept only during the call. The slice that f gets is emptied when f
// returns, although its tensors may be kept. Calls may be nested, which gives higher derivatives.
//
//gokernel:fresh
func ValueAndGrad(f func(parameters ...*Tensor) *Tensor, parameters ...*Tensor) (value *Tensor, gradients []*Tensor) {
	const name = "ValueAndGrad"
	if f == nil {
		panic(misuse(name, "the function is nil"))
	}
	for i, parameter := range parameters {
		if v := parameter.value(name); v.Type().Kind() < dtype.Float {
			panic(misuse(name, "parameter %d is %s, and only floats and complex numbers have gradients; convert it with To", i, describe(v)))
		}
	}
	loss, grads := tape.Differentiate(func(aliases []*engine.Value) *engine.Value {
		result := lend(aliases, f)
		if result == nil {
			panic(misuse(name, "the function gave nil, and must give one real float"))
		}
		v := result.value(name)
		if v.Len() != 1 || v.Type().Kind() != dtype.Float {
			panic(misuse(name, "the function gave %s, and must give one real float; reduce it, as with Abs().Sum()", describe(v)))
		}
		return v
	}, cast.Values(parameters...))
	unreached := !slices.ContainsFunc(grads, (*engine.Value).Valid)
	for i, v := range cast.Values(parameters...) {
		if grads[i] == nil {
			grads[i] = engine.Constant(v.OnHost(), v.Type(), v.Shape(), fused.Scalar{})
		}
	}
	if unreached && slices.ContainsFunc(grads, func(g *engine.Value) bool { return g.Len() > 0 }) {
		warnOfConstantResult(grads[0].Origin())
	}
	return wrap(loss), returned(grads)
}

// warnedCell is one more than the number of the latest cell to be warned, so that a loop is warned once.
var warnedCell engine.Local[atomic.Int64]

func warnOfConstantResult(at memory.Origin) {
	cell := int64(at.Cell) + 1
	if warnedCell.Get(func(_, _ *atomic.Int64) {}).Swap(cell) == cell {
		return
	}
	place := ""
	if at.Line > 0 {
		place = " at " + at.String()
	}
	fmt.Fprintf(os.Stderr, "Warning: the result of ValueAndGrad%s depends on no parameter, so every gradient is zero. "+
		"Compute it from the function's own arguments, without Item or Detach.\n", place)
}

// lend calls f with a slice that holds the values for that long, as a notebook expects of any slice.
func lend(values []*engine.Value, f func(...*Tensor) *Tensor) *Tensor {
	lent := slices.Clone(values)
	held := engine.HoldForCell(lent)
	defer func() {
		pool, _ := engine.OpenPool(nil)
		for i, v := range values {
			if held && lent[i] == v { // overwriting it has let go already
				pool.Exchange(nil, lent[i:i+1])
			}
		}
		clear(lent)
	}()
	return f(cast.Tensors[Tensor](lent)...)
}

// Detach returns t's elements as a constant: no gradient passes back through it.
func (t *Tensor) Detach() *Tensor {
	if v := t.value("Detach"); tape.Open() && tape.Tracks(v) {
		return wrap(detachment{}.Redo([]*engine.Value{v}))
	}
	return t
}

// Checkpoint returns what f returns. Inside ValueAndGrad it trades time for memory: nothing that f
// makes is kept for the backward pass, which computes it again from the tensors that f read.
//
// The operations are replayed, and f is not called twice, so it may assign variables, print and draw
// random numbers. Ten checkpoints of ten iterations each keep ten states and ten iterations.
//
//gokernel:eager
func Checkpoint(f func() *Tensor) (result *Tensor) {
	if f == nil {
		panic(misuse("Checkpoint", "the function is nil"))
	}
	tape.Checkpoint(func() { result = f() })
	return result
}

// returned is for a new slice that is a function's result.
func returned(values []*engine.Value) []*Tensor {
	engine.HoldForCell(values)
	return cast.Tensors[Tensor](values)
}
