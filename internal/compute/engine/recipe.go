package engine

import (
	backend "gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// A recipe says how a pending value follows from its inputs. The tensor package has checked the shapes and types.
type recipe any

// The recipes that can be fused into any kernel.
type (
	constant  struct{ value fused.Scalar }
	positions struct{}
	apply     struct{ op *op.Op }
	convert   struct{}
	reshape   struct{}
	duplicate struct{} // a reshape that no shortcut skips
	view      struct{ axes []Axis }
	gathered  struct{}
)

// Reduction combines equal runs of consecutive elements. Nothing in the same kernel can read its result.
type Reduction struct {
	Op      *op.Op
	In      dtype.DType // the type that is accumulated
	Initial fused.Scalar
	// Interleaved says that the input is a view in which the runs lie side by side in memory.
	Interleaved bool
}

// A library recipe is a step of its own, and reads its inputs from memory.
type library interface {
	prepare(backend.Backend) (backend.Step, error)
}

type (
	fourier backend.FFT
	product backend.MatMul
	scatter backend.Scatter
	scan    backend.Scan
)

func (f fourier) prepare(b backend.Backend) (backend.Step, error) { return b.FFT(backend.FFT(f)) }
func (p product) prepare(b backend.Backend) (backend.Step, error) { return b.MatMul(backend.MatMul(p)) }
func (s scan) prepare(b backend.Backend) (backend.Step, error)    { return b.Scan(backend.Scan(s)) }
func (s scatter) prepare(b backend.Backend) (backend.Step, error) {
	return b.Scatter(backend.Scatter(s))
}

// Axis says where a view reads along one axis of its input: at Start + Step × the position on the view's axis From.
type Axis struct {
	From        int // or Fixed
	Start, Step int
	Edge        Edge
}

// Fixed as an Axis's From reads at Start alone.
const Fixed = -1

// Edge says what a view finds beyond the ends of an axis.
type Edge uint8

// The edges.
const (
	Inside Edge = iota // it never gets there
	Zero
	Wrap // with a Step of 1
	Clamp
	Reflect
)

// Constant is an array with one value everywhere, on the device or the host.
func Constant(host bool, d dtype.DType, shape []int, value fused.Scalar) *Value {
	return create(&Value{host: host, dtype: d, shape: shape}, constant{value})
}

// Positions is the Int64 array 0, 1, 2…, on the device or the host.
func Positions(host bool, shape []int) *Value {
	return create(&Value{host: host, dtype: dtype.Int64, shape: shape}, positions{})
}

// Apply applies an operation to operands of one shape.
func Apply(o *op.Op, result dtype.DType, operands ...*Value) *Value {
	return derive(result, operands[0].shape, apply{o}, operands...)
}

// Convert changes the element type.
func Convert(v *Value, d dtype.DType) *Value { return derive(d, v.shape, convert{}, v) }

// Reshape keeps the elements and their order.
func Reshape(v *Value, shape []int) *Value { return derive(v.dtype, shape, reshape{}, v) }

// View rearranges v, with one Axis for each of v's. Slices, pads, rolls and broadcasts are all views.
func View(v *Value, shape []int, axes []Axis) *Value { return derive(v.dtype, shape, view{axes}, v) }

// Gather reads v at Int64 offsets in row-major order. An offset outside v reads its nearest end.
func Gather(v, offsets *Value) *Value { return derive(v.dtype, offsets.shape, gathered{}, v, offsets) }

// Scatter adds each of v's elements to zeros at its offset, which is clamped as in Gather. The sums are of v's Wide type.
func Scatter(v, offsets *Value, shape []int) *Value {
	return derive(v.dtype.Wide(), shape, scatter{Type: v.dtype, Count: v.Len(), Length: Elements(shape)}, v, offsets)
}

// Scan gives the running totals of v.
func Scan(v *Value, spec backend.Scan) *Value { return derive(v.dtype, v.shape, scan(spec), v) }

// Reduce gives one element of the result for each run.
func Reduce(v *Value, r Reduction, result dtype.DType, shape []int) *Value {
	return derive(result, shape, r, v)
}

// FFT transforms v.
func FFT(v *Value, spec backend.FFT, result dtype.DType, shape []int) *Value {
	if spec.Transform == backend.ComplexToReal {
		v = privateCopy(v)
		defer Release(v)
	}
	return derive(result, shape, fourier(spec), v)
}

// MatMul multiplies a by b.
func MatMul(a, b *Value, spec backend.MatMul, shape []int) *Value {
	return derive(spec.Type, shape, product(spec), a, b)
}
