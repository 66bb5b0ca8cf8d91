package tensor

import (
	"math"

	"gokernel/internal/dtype"
	"gokernel/internal/engine"
	"gokernel/internal/fused"
	"gokernel/internal/op"
)

// Sum adds the elements over the given axes, or all of them. Floats are accumulated in double
// precision, and integers give Int64.
func (t *Tensor) Sum(axes ...int) *Tensor { return t.over("Sum", axes, false).sum() }

// Mean averages over the given axes, or all of them. Integers give Float32.
func (t *Tensor) Mean(axes ...int) *Tensor { return t.over("Mean", axes, false).mean() }

// Max returns the largest element over the given axes, or all of them. Any NaN gives NaN.
func (t *Tensor) Max(axes ...int) *Tensor { return t.over("Max", axes, false).max() }

// Min returns the smallest element over the given axes, or all of them. Any NaN gives NaN.
func (t *Tensor) Min(axes ...int) *Tensor { return t.over("Min", axes, false).min() }

// Norm returns the Euclidean norm over the given axes, or all of them. It is real, and integers give Float32.
func (t *Tensor) Norm(axes ...int) *Tensor { return t.over("Norm", axes, false).norm() }

// SumKeep is Sum, but keeps the reduced axes with length 1.
func (t *Tensor) SumKeep(axes ...int) *Tensor { return t.over("SumKeep", axes, true).sum() }

// MeanKeep is Mean, but keeps the reduced axes with length 1.
func (t *Tensor) MeanKeep(axes ...int) *Tensor { return t.over("MeanKeep", axes, true).mean() }

// MaxKeep is Max, but keeps the reduced axes with length 1.
func (t *Tensor) MaxKeep(axes ...int) *Tensor { return t.over("MaxKeep", axes, true).max() }

// MinKeep is Min, but keeps the reduced axes with length 1.
func (t *Tensor) MinKeep(axes ...int) *Tensor { return t.over("MinKeep", axes, true).min() }

// NormKeep is Norm, but keeps the reduced axes with length 1.
func (t *Tensor) NormKeep(axes ...int) *Tensor { return t.over("NormKeep", axes, true).norm() }

// A reduction is a tensor arranged so that each element of the result comes from one run of its elements.
type reduction struct {
	name  string
	input *engine.Value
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
	r.input = permuted(v, append(kept, reduced...))
	r.interleaved = len(kept) > 0 && kept[len(kept)-1] == len(v.Shape())-1
	return r
}

// widest is the type in which sums of d are accumulated.
func widest(d dtype.DType) dtype.DType {
	return [...]dtype.DType{dtype.Int64, dtype.Int64, dtype.Float64, dtype.Complex128}[d.Kind()]
}

func (r reduction) add(v *engine.Value, result dtype.DType) *Tensor {
	if r.run == 0 {
		return wrap(integer(0).spread(v.OnHost(), result, r.shape))
	}
	return wrap(engine.Reduce(v, engine.Reduction{Op: op.Add, In: widest(v.Type()), Interleaved: r.interleaved}, result, r.shape))
}

func (r reduction) sum() *Tensor { return r.add(r.input, op.Register(r.input.Type())) }

// mean lets go of the sum, so that the quotient can be written over it.
func (r reduction) mean() *Tensor {
	return Scope(func() *Tensor { return r.add(r.input, r.input.Type().Inexact()).Div(r.run) })
}

// norm squares in double precision, where no Float32 overflows or vanishes.
func (r reduction) norm() *Tensor {
	result := r.input.Type().Inexact()
	wide := wrap(converted(r.input, widest(result)))
	squares := wide.Mul(wide.Conj()).Real()
	return r.add(squares.value(r.name), dtype.Float64).Sqrt().To(DType(result.Real()))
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
	how := engine.Reduction{Op: o, In: op.Register(d), Initial: initial, Interleaved: r.interleaved}
	return wrap(engine.Reduce(r.input, how, d, r.shape))
}
