package tensor

import (
	"math"
	"math/bits"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// A reduction is a tensor arranged so that each element of the result comes from one run of its elements.
type reduction struct {
	name  string
	input *engine.Value
	kept  int // how many of its leading axes stay
	run   int
	shape []int
	// interleaved is true if the last axis is kept.
	interleaved bool
	// scale is that of a fold.
	scale float64
}

func (t *Tensor) over(name string, axes []int, keep bool) reduction {
	v := t.value(name)
	r := reduction{name: name, run: 1}
	var kept, reduced []int
	for axis, chosen := range chosenAxes(name, v, axes) {
		length := v.Shape()[axis]
		if !chosen {
			kept, r.shape = append(kept, axis), append(r.shape, length)
			continue
		}
		reduced, r.run = append(reduced, axis), r.run*length
		if keep {
			r.shape = append(r.shape, 1)
		}
	}
	r.input, r.kept = permuted(v, append(kept, reduced...)), len(kept)
	r.interleaved = len(kept) > 0 && kept[len(kept)-1] == len(v.Shape())-1
	return r
}

// of is the same reduction of a tensor that is arranged like the input.
func (r reduction) of(t *Tensor) reduction {
	r.input = cast.Value(t)
	return r
}

func (r reduction) fold(how planner.Reduction, result dtype.DType) *Tensor {
	how.Interleaved = r.interleaved
	rule := fold{how: how, input: r.input.Type(), result: result, from: r.input.Shape(), to: r.shape, kept: r.kept, scale: r.scale}
	return wrap(rule.of(r.input))
}

func (r reduction) add(result dtype.DType) *Tensor {
	if r.run == 0 {
		return wrap(integer(0).spread(r.input.OnHost(), result, r.shape))
	}
	return r.fold(planner.Reduction{Op: op.Add, In: result.Wide()}, result)
}

func (r reduction) sum() *Tensor { return r.add(op.Register(r.input.Type())) }

// Sums in double precision take negligible memory if the runs are this long, and no more than this many.
const longRun, fewRuns = 256, 1 << 16

// mean fits wherever the answer does, in one pass. It lets go of the sum, so that the quotient can be written over it.
func (r reduction) mean() *Tensor {
	d := r.input.Type().Inexact()
	return Scope(func() *Tensor {
		switch {
		case d == d.Wide(): // where shrinking makes tiny terms vanish
			plain := r.add(d)
			return Where(plain.IsFinite(), plain.Div(r.run), r.shrunkMean(d))
		case r.run >= longRun && engine.Elements(r.shape) <= fewRuns:
			return r.add(d.Wide()).Div(r.run).To(DType(d))
		}
		return r.shrunkMean(d)
	})
}

// shrunkMean first divides the terms by a power of two, which costs no digits, so that their sum is no larger than their mean.
func (r reduction) shrunkMean(d dtype.DType) *Tensor {
	r.scale = math.Ldexp(1, -bits.Len(uint(r.run)))
	return r.add(d).Div(float64(r.run) * r.scale)
}

// squares gives Σ|x|² / divisor, or its root, as a Float64. The input has the given precision, or has been widened from it.
func (r reduction) squares(precision dtype.DType, divisor int, root bool) *Tensor {
	if precision == precision.Wide() && r.input.Len() > 0 {
		return wrap(squareSum{r.of(nil), divisor, root}.Redo([]*engine.Value{r.input}))
	}
	wide := wrap(converted(r.input, precision.Wide())) // where no Float32's square overflows or vanishes
	sum := r.of(wide.Mul(wide.Conj()).Real()).sum()
	if divisor != 1 {
		sum = sum.Div(divisor)
	}
	if root {
		return elementwise(op.NormRoot, sum)
	}
	return sum
}

func (r reduction) norm() *Tensor {
	d := r.input.Type().Inexact()
	return r.squares(d, 1, true).To(DType(d.Real()))
}

// spread gives the variance, or its root. It takes the mean out first, so that a large one costs no digits.
func (t *Tensor) spread(name string, axes []int, keep, root bool) *Tensor {
	d := t.value(name).Type().Inexact()
	return Scope(func() *Tensor {
		wide := t.To(DType(d.Wide()))
		var mean *Tensor
		if r := wide.over(name, axes, true); d == d.Wide() {
			mean = r.mean()
		} else {
			mean = Scope(func() *Tensor { return r.sum().Div(r.run) })
		}
		centred := wide.Sub(mean).over(name, axes, keep)
		return centred.squares(d, centred.run, root).To(DType(d.Real()))
	})
}

func (r reduction) max() *Tensor { return r.extreme(op.Maximum, math.MinInt64, math.Inf(-1)) }
func (r reduction) min() *Tensor { return r.extreme(op.Minimum, math.MaxInt64, math.Inf(1)) }

func (r reduction) extreme(o *op.Op, initialInteger int64, initialFloat float64) *Tensor {
	d, initial := r.input.Type(), fused.Int(initialInteger)
	switch {
	case d.Kind() == dtype.Complex:
		panic(misuse(r.name, "not defined on %v; take Real() or Abs() first", d))
	case r.run == 0:
		panic(misuse(r.name, "an axis of length 0 has no such element"))
	case d.Kind() == dtype.Float:
		initial = fused.Inexact(complex(initialFloat, 0), d)
	}
	return r.fold(planner.Reduction{Op: o, In: op.Register(d), Initial: initial}, d)
}

// locate finds the first position in each run that has the run's extreme.
func (r reduction) locate(extreme func(reduction) *Tensor) *Tensor {
	return Scope(func() *Tensor {
		input, shape := wrap(r.input), r.input.Shape()
		engine.ComputeOnce(r.input)
		found := input.Equal(extreme(r).Reshape(column(shape, r.kept)...)).Or(input.IsNaN())
		return r.of(Where(found, positions(r.input.OnHost(), shape[r.kept:]...), r.run)).min()
	})
}
