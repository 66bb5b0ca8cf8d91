package tensor_test

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gokernel/tensor"
)

// An array is the reference that tensors are compared with: eager, in Complex128, one element at a time.
type array struct {
	shape []int
	data  []complex128
}

func size(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

// build calls element for each position in row-major order.
func build(shape []int, element func(at []int) complex128) array {
	a := array{shape, make([]complex128, size(shape))}
	for i := range a.data {
		at := make([]int, len(shape))
		for axis, rest := len(shape)-1, i; axis >= 0; axis-- {
			at[axis], rest = rest%shape[axis], rest/shape[axis]
		}
		a.data[i] = element(at)
	}
	return a
}

// at broadcasts a against the position.
func (a array) at(position []int) complex128 {
	offset := 0
	for axis, length := range a.shape {
		offset = offset*length + position[len(position)-len(a.shape)+axis]%length
	}
	return a.data[offset]
}

// along remaps one axis to the given length. A negative source position gives zero.
func (a array) along(axis, length int, source func(i int) int) array {
	shape := slices.Clone(a.shape)
	shape[axis] = length
	return build(shape, func(at []int) complex128 {
		if at[axis] = source(at[axis]); at[axis] < 0 {
			return 0
		}
		return a.at(at)
	})
}

// fold reduces one axis, and keeps it with length 1.
func (a array) fold(axis int, combine func(x, y complex128) complex128) array {
	shape := slices.Clone(a.shape)
	shape[axis] = 1
	return build(shape, func(at []int) complex128 {
		total := a.at(at)
		for at[axis] = 1; at[axis] < a.shape[axis]; at[axis]++ {
			total = combine(total, a.at(at))
		}
		return total
	})
}

func (a array) dft(axis int, sign float64) array {
	n := a.shape[axis]
	return build(a.shape, func(at []int) (total complex128) {
		k := at[axis]
		for at[axis] = range n {
			total += a.at(at) * cmplx.Rect(1, sign*2*math.Pi*float64(k*at[axis])/float64(n))
		}
		return total
	})
}

func (a array) times(factor float64) array {
	return build(a.shape, func(at []int) complex128 { return a.at(at) * complex(factor, 0) })
}

func (a array) tensor(d tensor.DType) *tensor.Tensor {
	return d.FromSlice(a.data).Reshape(a.shape...)
}

// wave is an array of distinct, unremarkable values.
func wave(isComplex bool, shape ...int) array {
	i := 0.0
	return build(shape, func([]int) complex128 {
		if i++; isComplex {
			return complex(math.Sin(i*i), math.Cos(3*i))
		}
		return complex(math.Sin(i*i), 0)
	})
}

func read(x *tensor.Tensor) array {
	re, im := x.Real().Float64s(), x.Imag().Float64s()
	a := array{x.Shape(), make([]complex128, len(re))}
	for i := range re {
		a.data[i] = complex(re[i], im[i])
	}
	return a
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func assertClose(t fataler, x *tensor.Tensor, want array, tolerance float64) {
	t.Helper()
	got := read(x)
	if !slices.Equal(got.shape, want.shape) {
		t.Fatalf("shape %v, want %v", got.shape, want.shape)
	}
	scale := 1.0
	for _, z := range want.data {
		if !cmplx.IsNaN(z) {
			scale = max(scale, cmplx.Abs(z))
		}
	}
	for i, z := range want.data {
		if cmplx.IsNaN(z) != cmplx.IsNaN(got.data[i]) || cmplx.Abs(z-got.data[i]) > tolerance*scale {
			t.Fatalf("element %d of shape %v is %v, want %v", i, want.shape, got.data[i], z)
		}
	}
}

func assertValues(t *testing.T, x *tensor.Tensor, d tensor.DType, want ...float64) {
	t.Helper()
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	if got := x.Float64s(); x.DType() != d || !slices.EqualFunc(got, want, same) {
		t.Errorf("got %v %v, want %v %v", x.DType(), got, d, want)
	}
}

var inexactTypes = map[tensor.DType]float64{
	tensor.Float32: 1e-5, tensor.Float64: 1e-12, tensor.Complex64: 1e-5, tensor.Complex128: 1e-12,
}
