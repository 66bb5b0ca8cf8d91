package tensor

import (
	"gokernel/internal/dtype"
	"gokernel/internal/engine"
)

// CumSum returns running totals along an axis. Floats are accumulated in double precision, and integers give Int64.
func (t *Tensor) CumSum(axis int) *Tensor {
	v := t.value("CumSum")
	axis = checkedAxis("CumSum", v, axis)
	shape, d := v.Shape(), max(v.Type(), dtype.Int64)
	if v.Len() == 0 {
		return t.To(DType(d))
	}
	return Scope(func() *Tensor {
		rows := reshaped(converted(v, d.Wide()), []int{engine.Elements(shape[:axis]), engine.Elements(shape[axis:])})
		return wrap(reshaped(converted(scanned(rows, engine.Elements(shape[axis+1:])), d), shape))
	})
}

// scanned gives running totals along the rows of a matrix, of elements that are stride apart. It adds up
// within groups of a few, and then adds the running totals of the groups before, so its work is linear.
func scanned(v *engine.Value, stride int) *engine.Value {
	const radix = 4
	rows, length := v.Shape()[0], v.Shape()[1]
	if length == stride {
		return v
	}
	width := min(radix*stride, length)
	groups := (length + width - 1) / width
	grouped := reshaped(placed(v, 1, 0, groups*width), []int{rows * groups, width})
	within := wrap(grouped)
	for shift := stride; shift < width; shift += stride {
		within = within.Add(wrap(placed(grouped, 1, shift, width)))
	}
	if groups == 1 {
		return &within.v
	}
	sums := wrap(narrowed(grouped, 1, 0, stride))
	for shift := stride; shift < width; shift += stride {
		sums = sums.Add(wrap(narrowed(grouped, 1, shift, stride)))
	}
	totals := scanned(reshaped(&sums.v, []int{rows, groups * stride}), stride)
	engine.ComputeOnce(totals)
	before := reshaped(placed(totals, 1, stride, groups*stride), []int{rows * groups, 1, stride})
	result := within.Reshape(rows*groups, radix, stride).Add(wrap(before))
	return narrowed(reshaped(&result.v, []int{rows, groups * width}), 1, 0, length)
}
