package tensor

import (
	"math"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
)

// Sum adds the elements over the given axes, or all of them. Floats are accumulated in double
// precision, and integers give Int64.
func (t *Tensor) Sum(axes ...int) *Tensor { return t.over("Sum", axes, false).sum() }

// Mean averages over the given axes, or all of them. Integers give Float32.
func (t *Tensor) Mean(axes ...int) *Tensor { return t.over("Mean", axes, false).mean() }

// Var returns the variance over the given axes, or all of them. It divides by n, as NumPy does; PyTorch divides by n − 1.
func (t *Tensor) Var(axes ...int) *Tensor { return t.spread("Var", axes, false, false) }

// Std returns the square root of Var.
func (t *Tensor) Std(axes ...int) *Tensor { return t.spread("Std", axes, false, true) }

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

// VarKeep is Var, but keeps the reduced axes with length 1.
func (t *Tensor) VarKeep(axes ...int) *Tensor {
	return t.spread("VarKeep", axes, true, false)
}

// StdKeep is Std, but keeps the reduced axes with length 1.
func (t *Tensor) StdKeep(axes ...int) *Tensor {
	return t.spread("StdKeep", axes, true, true)
}

// MaxKeep is Max, but keeps the reduced axes with length 1.
func (t *Tensor) MaxKeep(axes ...int) *Tensor { return t.over("MaxKeep", axes, true).max() }

// MinKeep is Min, but keeps the reduced axes with length 1.
func (t *Tensor) MinKeep(axes ...int) *Tensor { return t.over("MinKeep", axes, true).min() }

// NormKeep is Norm, but keeps the reduced axes with length 1.
func (t *Tensor) NormKeep(axes ...int) *Tensor { return t.over("NormKeep", axes, true).norm() }

// VectorNorm returns the p-norm over the given axes, or all of them. With p = 1 it adds magnitudes,
// with math.Inf(1) it takes the largest, and with 0 it counts what is not zero.
func (t *Tensor) VectorNorm(p float64, axes ...int) *Tensor {
	const name = "VectorNorm"
	v := t.value(name)
	magnitudes := wrap(converted(v, v.Type().Inexact())).Abs()
	over := func(t *Tensor) reduction { return t.over(name, axes, false) }
	switch p {
	case 0:
		return over(t.truth(name)).sum().To(magnitudes.DType())
	case 1:
		return over(magnitudes).sum()
	case 2:
		return over(t).norm()
	case math.Inf(1):
		return over(magnitudes).max()
	case math.Inf(-1):
		return over(magnitudes).min()
	}
	// No gradient passes a zero, where that of a power may be infinite.
	power := func(t *Tensor, p float64) *Tensor { return Where(t, t, 0).Pow(p) }
	wide := magnitudes.To(Float64)
	norm := func(t *Tensor) *Tensor { return power(over(power(t, p)).sum(), 1/p) }
	// The powers of a Float32 are safe in double precision up to about the sixth.
	if wide.Size() == 0 || magnitudes.DType() == Float32 && math.Abs(p) <= 6 {
		return norm(wide).To(magnitudes.DType())
	}
	// In units of the magnitude that counts most, no power overflows, and those that vanish do not matter.
	extreme := reduction.max
	if p < 0 {
		extreme = reduction.min
	}
	return Scope(func() *Tensor {
		unit := extreme(wide.Detach().over(name, axes, true))
		unit = Where(unit.IsFinite().And(unit), unit, 1)
		relative := norm(wide.Div(unit))
		return relative.Mul(unit.Reshape(relative.Shape()...)).To(magnitudes.DType())
	})
}

// Dot returns the sum of t × other over the given axes, or all of them: the inner product of two
// vectors, or of two images. The product of two matrices is MatMul.
func (t *Tensor) Dot(other *Tensor, axes ...int) *Tensor { return t.inner("Dot", other, axes) }

// VDot is Dot with the conjugate of t.
func (t *Tensor) VDot(other *Tensor, axes ...int) *Tensor {
	return wrap(t.value("VDot")).Conj().inner("VDot", other, axes)
}

func (t *Tensor) inner(name string, other *Tensor, axes []int) *Tensor {
	common, shape, _ := combine(name, []any{t, other})
	if len(axes) == 0 && (t.Size() != other.Size() || t.Size() != engine.Elements(shape)) {
		panic(misuse(name, "%s have different shapes; give the axes to sum over, or use MatMul", describeAll([]any{t, other})))
	}
	if common.Kind() < dtype.Float {
		t = t.To(Int64)
	}
	return t.Mul(other).over(name, axes, false).sum()
}

// All reports, as a Bool, whether no element is zero over the given axes, or all of them.
func (t *Tensor) All(axes ...int) *Tensor {
	return t.truth("All").Not().over("All", axes, false).sum().Not()
}

// Any reports, as a Bool, whether some element is not zero over the given axes, or all of them.
func (t *Tensor) Any(axes ...int) *Tensor {
	return t.truth("Any").over("Any", axes, false).sum().To(Bool)
}

// ArgMax returns the Int64 position of the first largest element along an axis. Over several axes, or
// all if none is given, it counts in their row-major order. NaN counts as the largest.
func (t *Tensor) ArgMax(axes ...int) *Tensor {
	return t.over("ArgMax", axes, false).locate(reduction.max)
}

// ArgMin is ArgMax for the smallest element. NaN counts as the smallest.
func (t *Tensor) ArgMin(axes ...int) *Tensor {
	return t.over("ArgMin", axes, false).locate(reduction.min)
}
