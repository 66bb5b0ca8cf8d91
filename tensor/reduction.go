package tensor

import (
	"math"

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
	r.input = &t.v
	return r
}

func (r reduction) fold(how planner.Reduction, result dtype.DType) *Tensor {
	how.Interleaved = r.interleaved
	rule := fold{how: how, input: r.input.Type(), result: result, from: r.input.Shape(), to: r.shape, kept: r.kept}
	return wrap(rule.of(r.input))
}

func (r reduction) add(result dtype.DType) *Tensor {
	if r.run == 0 {
		return wrap(integer(0).spread(r.input.OnHost(), result, r.shape))
	}
	return r.fold(planner.Reduction{Op: op.Add, In: result.Wide()}, result)
}

func (r reduction) sum() *Tensor { return r.add(op.Register(r.input.Type())) }

// mean lets go of the sum, so that the quotient can be written over it.
func (r reduction) mean() *Tensor {
	return Scope(func() *Tensor { return r.add(r.input.Type().Inexact()).Div(r.run) })
}

// squares adds squared magnitudes in double precision, where no Float32 overflows or vanishes.
func (r reduction) squares() *Tensor {
	wide := wrap(converted(r.input, r.input.Type().Inexact().Wide()))
	return r.of(wide.Mul(wide.Conj()).Real()).sum()
}

func (r reduction) norm() *Tensor {
	return elementwise(op.NormRoot, r.squares()).To(DType(r.input.Type().Inexact().Real()))
}

// variance and deviation take a centred input.
func (r reduction) variance() *Tensor  { return r.squares().Div(r.run) }
func (r reduction) deviation() *Tensor { return elementwise(op.NormRoot, r.variance()) }

// spread takes the mean out first, so that a large one costs no digits.
func (t *Tensor) spread(name string, axes []int, keep bool, measure func(reduction) *Tensor) *Tensor {
	d := t.value(name).Type().Inexact()
	return Scope(func() *Tensor {
		wide := t.To(DType(d.Wide()))
		centred := wide.Sub(wide.over(name, axes, true).mean())
		return measure(centred.over(name, axes, keep)).To(DType(d.Real()))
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
