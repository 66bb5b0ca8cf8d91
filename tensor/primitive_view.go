package tensor

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
	"gokernel/internal/compute/tape"
)

// A view rearranges elements, as slices, pads, rolls, permutations and broadcasts do.
type view struct {
	tape.Linear
	from, to []int
	axes     []planner.Axis // one for each of from
}

func viewed(v *engine.Value, shape []int, axes []planner.Axis) *engine.Value {
	if v.Len() == 0 { // so all of it is padding
		return integer(0).spread(v.OnHost(), v.Type(), shape)
	}
	result := engine.View(v, shape, axes)
	if tape.Open() { // with a copy of the axes, so that callers can have theirs on the stack
		tape.Record(view{from: v.Shape(), to: shape, axes: append([]planner.Axis(nil), axes...)}, result, v)
	}
	return result
}

// unchangedAxes is the view that shows v as it is.
func unchangedAxes(v *engine.Value) []planner.Axis {
	axes := make([]planner.Axis, 0, 4) // inlined, so that this is on the caller's stack
	for i := range v.Shape() {
		axes = append(axes, planner.Axis{From: i, Step: 1})
	}
	return axes
}

// viewedAlong changes one axis, whose From is filled in.
func viewedAlong(v *engine.Value, axis, length int, how planner.Axis) *engine.Value {
	if how.Start == 0 && how.Step == 1 && length == v.Shape()[axis] {
		return v
	}
	axes := unchangedAxes(v)
	how.From = axis
	axes[axis] = how
	return viewed(v, withLengths(v.Shape(), axis, length), axes)
}

// narrowed keeps length positions of an axis.
func narrowed(v *engine.Value, axis, start, length int) *engine.Value {
	return viewedAlong(v, axis, length, planner.Axis{Start: start, Step: 1})
}

// placed puts v at a position on an axis of zeros, cutting off what does not fit.
func placed(v *engine.Value, axis, start, length int) *engine.Value {
	return viewedAlong(v, axis, length, planner.Axis{Start: -start, Step: 1, Edge: planner.Zero})
}

// withLengths is a shape with other lengths in place of one axis.
func withLengths(shape []int, axis int, lengths ...int) []int {
	return slices.Concat(shape[:axis], lengths, shape[axis+1:])
}

func (w view) Redo(inputs []*engine.Value) *engine.Value { return viewed(inputs[0], w.to, w.axes) }

func (w view) Adjoint(_ int, g *engine.Value, _ tape.Kept) *engine.Value { return w.backwards(g) }

// backwards sends each element back to where it was read, adding those that came from one place.
// It is made of views and sums, so it fuses, and repeats exactly.
func (w view) backwards(g *engine.Value) *engine.Value {
	g = w.aligned(g)
	for i, axis := range w.axes {
		g = sentBack(g, i, axis, w.from[i])
	}
	return g
}

// aligned sums g over the axes that the view added, and gives it one axis for each of the input's, in order.
func (w view) aligned(g *engine.Value) *engine.Value {
	var order, added []int
	lengths := slices.Repeat([]int{1}, len(w.axes))
	for i, axis := range w.axes {
		if axis.From != planner.Fixed {
			order, lengths[i] = append(order, axis.From), w.to[axis.From]
		}
	}
	for axis := range w.to {
		if !slices.Contains(order, axis) {
			added = append(added, axis)
		}
	}
	if g.Len() > engine.Elements(lengths) {
		g = &wrap(g).SumKeep(added...).v
	}
	if !slices.IsSorted(order) {
		g = permuted(g, append(order, added...))
	}
	return reshaped(g, lengths)
}

// sentBack undoes a view along one axis, whose input had the given length.
func sentBack(g *engine.Value, axis int, how planner.Axis, length int) *engine.Value {
	count, before := g.Shape()[axis], -how.Start
	switch how.Edge {
	case planner.Wrap:
		if laps := (count + length - 1) / length; laps > 1 {
			g = reshaped(placed(g, axis, 0, laps*length), withLengths(g.Shape(), axis, laps, length))
			g = &wrap(g).Sum(axis).v
		}
		return viewedAlong(placed(g, axis, 0, length), axis, length, rolled(axis, how.Start, length))
	case planner.Clamp, planner.Reflect:
		first, last := narrowed(g, axis, 0, before), narrowed(g, axis, before+length, count-before-length)
		middle := wrap(narrowed(g, axis, before, length))
		if how.Edge == planner.Clamp {
			first, last = placed(&wrap(first).SumKeep(axis).v, axis, 0, length), placed(&wrap(last).SumKeep(axis).v, axis, length-1, length)
		} else {
			first, last = mirrored(first, axis, before, length), mirrored(last, axis, length-2, length)
		}
		return &middle.Add(wrap(first)).Add(wrap(last)).v
	}
	if stride := max(how.Step, -how.Step); stride > 1 && count > 1 {
		shape := g.Shape()
		g = reshaped(placed(reshaped(g, withLengths(shape, axis, count, 1)), axis+1, 0, stride), withLengths(shape, axis, count*stride))
	}
	if how.Step < 0 {
		return mirrored(g, axis, how.Start, length)
	}
	return placed(g, axis, how.Start, length)
}

// mirrored is placed, with v running backwards from start.
func mirrored(v *engine.Value, axis, start, length int) *engine.Value {
	return viewedAlong(v, axis, length, planner.Axis{Start: start, Step: -1, Edge: planner.Zero})
}
