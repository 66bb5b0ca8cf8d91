package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// WithSlice returns t with the elements that Slice would select replaced by a Go number, or by a
// tensor that broadcasts to their shape. The result has t's type, and is written over t if nothing else needs that.
func (t *Tensor) WithSlice(value any, indices ...Index) *Tensor {
	return t.withSlice("WithSlice", value, indices)
}

// WithSliceAxis is WithSlice for the elements that SliceAxis would select.
func (t *Tensor) WithSliceAxis(value any, axis int, index Index) *Tensor {
	const name = "WithSliceAxis"
	return t.withSlice(name, value, onAxis(name, t.value(name), axis, index))
}

func (t *Tensor) withSlice(name string, value any, indices []Index) *Tensor {
	v := t.value(name)
	selected := selection(name, v, indices)
	replacement := assigned(name, value, v, selected.to)
	if replacement.Len() == 0 {
		return t
	}
	if selected.isBox() {
		return wrap(overlaying{box: selected}.Redo([]*engine.Value{replacement, v}))
	}
	inside := selected.backwards(converted(selected.ones(v), v.Type())) // a Bool would be converted for each element
	return elementwise(op.Where, wrap(inside), wrap(selected.backwards(replacement)), t)
}

// ones is true wherever a view of v shows an element.
func (w view) ones(v *engine.Value) *engine.Value {
	return integer(1).spread(v.OnHost(), dtype.Bool, w.to)
}

// overlaying puts its first input in a box of its second. The array's gradient is overlaid too, with zeros,
// so that a loop which fills an array a part at a time does not pass over all of it for each on the way back.
type overlaying struct {
	tape.Linear
	box view
}

func (o overlaying) Redo(inputs []*engine.Value) *engine.Value {
	part, whole := inputs[0], inputs[1]
	inside := converted(o.box.surrounded(o.box.ones(whole)), whole.Type())
	return tape.Record(o, engine.Apply(op.Overlay, whole.Type(), inside, o.box.surrounded(part), whole), part, whole)
}

func (o overlaying) Adjoint(input int, g *engine.Value, _ tape.Kept) *engine.Value {
	if input == 0 {
		return viewed(g, o.box.to, o.box.axes)
	}
	return o.Redo([]*engine.Value{integer(0).spread(g.OnHost(), g.Type(), o.box.to), g})
}

// isBox reports whether a view only cuts its axes short, or drops them.
func (w view) isBox() bool {
	next := 0
	for _, axis := range w.axes {
		if axis.From == planner.Fixed {
			continue
		}
		if axis.From != next || axis.Step != 1 || axis.Edge != planner.Inside {
			return false
		}
		next++
	}
	return next == len(w.to)
}

// AddAdjoint spares a loop over the windows of a large parameter a pass over all of it for each.
func (w view) AddAdjoint(total, g *engine.Value) *engine.Value {
	if !w.isBox() || !planner.IsPatch(g.Len(), total.Len()) {
		return nil
	}
	sum := wrap(viewed(total, w.to, w.axes)).Add(wrap(g))
	return overlaying{box: w}.Redo([]*engine.Value{&sum.v, total})
}

// surrounded is backwards, in one view, for a box.
func (w view) surrounded(part *engine.Value) *engine.Value {
	part = w.aligned(part)
	axes := unchangedAxes(part)
	for i, length := range part.Shape() {
		if length < w.from[i] {
			axes[i].Start, axes[i].Edge = -w.axes[i].Start, planner.Zero
		}
	}
	return viewed(part, w.from, axes)
}

// assigned makes a tensor or a Go number fit for a part of v, as NumPy's assignment does.
func assigned(name string, value any, v *engine.Value, shape []int) *engine.Value {
	if kindBeside(name, value, v) == dtype.Complex && v.Type().Kind() != dtype.Complex {
		panic(misuse(name, "%s cannot hold complex numbers; convert it with To first", describe(v)))
	}
	if t, isTensor := value.(*Tensor); isTensor {
		for t.NDim() > len(shape) && t.v.Shape()[0] == 1 {
			t = t.Squeeze(0)
		}
		return checkedBroadcast(name, converted(&t.v, v.Type()), shape)
	}
	return operandAs(name, value, v.Type(), shape, v.OnHost())
}

// kindBeside is the later of the kinds of v and of a tensor or a Go number, which must be where v is.
func kindBeside(name string, value any, v *engine.Value) dtype.Kind {
	common, _, _ := combine(name, []any{wrap(integer(0).spread(v.OnHost(), v.Type(), nil)), value})
	return common.Kind()
}
