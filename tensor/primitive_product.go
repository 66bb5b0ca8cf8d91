package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Prod multiplies the elements over the given axes, or all of them. Floats are multiplied in double
// precision, and integers give Int64.
func (t *Tensor) Prod(axes ...int) *Tensor {
	r := t.over("Prod", axes, false)
	if r.run == 0 {
		return wrap(integer(1).spread(r.input.OnHost(), op.Register(r.input.Type()), r.shape))
	}
	return wrap(runProduct{r.of(nil)}.Redo([]*engine.Value{r.input}))
}

// A runProduct multiplies the elements of each run.
type runProduct struct {
	reduction // without its input, which a rule must not keep
}

func (p runProduct) Redo(inputs []*engine.Value) *engine.Value {
	d := inputs[0].Type()
	how := planner.Reduction{Op: op.Mul, In: d.Wide(), Initial: fused.Int(1), Interleaved: p.interleaved}
	if d.Kind() >= dtype.Float {
		how.Initial = fused.Inexact(1, how.In)
	}
	return tape.Record(p, engine.Reduce(inputs[0], how, op.Register(d), p.shape), inputs...)
}

func (runProduct) Reads(int) (tape.Set, bool) { return tape.Input(0), true }

func (p runProduct) Adjoint(_ int, g *engine.Value, kept tape.Kept) *engine.Value {
	x := kept.Inputs[0]
	return &Scope(func() *Tensor {
		others := productOfOthers(wrap(converted(x, x.Type().Wide())).Reshape(-1, p.run))
		return elementwise(op.ChainMul, wrap(g).Reshape(-1, 1), others.Conj()).Reshape(x.Shape()...).To(DType(x.Type()))
	}).v
}

// productOfOthers gives each element of a matrix the product of the rest of its row. It folds the rows
// by halves and never divides, so it is right at zeros and infinities, and so are its own derivatives.
func productOfOthers(x *Tensor) *Tensor {
	length := x.v.Shape()[1]
	if length == 1 {
		return OnesLike(x)
	}
	half := (length + 1) / 2
	left, right := x.SliceAxis(1, Span(0, half)), x.SliceAxis(1, From(half))
	if length%2 == 1 {
		right = Cat(1, right, OnesLike(x.SliceAxis(1, Span(0, 1))))
	}
	beyondPair := productOfOthers(left.Mul(right))
	return Cat(1, beyondPair.Mul(right), beyondPair.Mul(left)).SliceAxis(1, Span(0, length))
}
