package device

import (
	"fmt"

	"gokernel/internal/dtype"
)

// Unknown is the array of a convolution that a step computes. Its inputs are the other two, in this order.
type Unknown uint8

// The arrays of a convolution. Solving for the input or the filter applies the adjoint, with the other one fixed.
const (
	ConvInput  Unknown = iota // Batch × In × Size
	ConvFilter                // Out × In/Groups × Kernel
	ConvOutput                // Batch × Out × OutputSize()
)

// Extent has one number for each spatial axis: depth, height and width.
type Extent [3]int

// Volume is the product of the three.
func (e Extent) Volume() int { return e[0] * e[1] * e[2] }

// Convolution is a cross-correlation of row-major arrays, as networks use it. One of two dimensions has a depth of 1.
type Convolution struct {
	Unknown                Unknown
	Type                   dtype.DType // Float32 or Float64
	TF32                   bool        // whether Float32 factors may be rounded to 11 bits
	Batch, In, Out, Groups int

	Size, Kernel, Stride, Padding, Dilation Extent

	// MaxWork bounds the work area. A back end takes its fastest method within that, or else the one that needs least.
	MaxWork int64
}

func (c Convolution) prepare(b Preparer) (Step, error) { return b.Convolve(c) }

// Result implements Call.
func (c Convolution) Result() (dtype.DType, []int) { return c.Type, c.Shape(c.Unknown) }

// WithMaxWork implements Shrinkable.
func (c Convolution) WithMaxWork(bytes int64) Call {
	c.MaxWork = bytes
	return c
}

// Cost counts a multiplication and its addition once, since convolutions come near to a GPU's best rate.
func (c Convolution) Cost() Cost {
	size := c.Type.Size()
	return Cost{
		Bytes: float64(c.Elements(ConvInput)+c.Elements(ConvFilter)+c.Elements(ConvOutput)) * float64(size),
		Flops: float64(c.Elements(ConvFilter)) * float64(c.Batch*c.OutputSize().Volume()*size/4),
	}
}

func (c Convolution) String() string {
	name := [...]string{ConvInput: "convolution's input gradient", ConvFilter: "convolution's filter gradient", ConvOutput: "convolution"}[c.Unknown]
	return fmt.Sprintf("%s, %v %v by %v", name, c.Type, c.Shape(ConvInput), c.Shape(ConvFilter))
}

// OutputSize is the spatial size of the output.
func (c Convolution) OutputSize() (result Extent) {
	for i := range result {
		result[i] = (c.Size[i]+2*c.Padding[i]-c.Dilation[i]*(c.Kernel[i]-1)-1)/c.Stride[i] + 1
	}
	return result
}

// Shape gives the five lengths of one of the arrays.
func (c Convolution) Shape(array Unknown) []int {
	switch array {
	case ConvInput:
		return append([]int{c.Batch, c.In}, c.Size[:]...)
	case ConvFilter:
		return append([]int{c.Out, c.In / c.Groups}, c.Kernel[:]...)
	}
	result := c.OutputSize()
	return append([]int{c.Batch, c.Out}, result[:]...)
}

// Elements is the length of one of the arrays.
func (c Convolution) Elements(array Unknown) int {
	shape := c.Shape(array)
	return shape[0] * shape[1] * Extent(shape[2:]).Volume()
}

// Arrange puts a step's buffers in the order of the arrays.
func (c Convolution) Arrange(buffers []uintptr) (input, filter, output uintptr) {
	switch c.Unknown {
	case ConvInput:
		return buffers[2], buffers[0], buffers[1]
	case ConvFilter:
		return buffers[0], buffers[2], buffers[1]
	}
	return buffers[0], buffers[1], buffers[2]
}
