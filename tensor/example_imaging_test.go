package tensor_test

import (
	"fmt"

	"gokernel/tensor"
)

func ExampleTensor_GridSample() {
	image := tensor.FromSlice([][]float32{{0, 10}, {20, 30}})
	points := tensor.FromSlice([][]float32{{1, -1}, {0, 0}}) // as (x, y): the top right, and the centre
	fmt.Printf("%.0f\n", image.GridSample(points, tensor.AlignCorners))
	// Output: [10 15]
}

func ExampleAffineGrid() {
	image := tensor.FromSlice([][]float32{{1, 2}, {3, 4}})
	quarterTurn := tensor.FromSlice([][]float32{{0, -1, 0}, {1, 0, 0}})
	fmt.Printf("%.0f\n", image.GridSample(tensor.AffineGrid(quarterTurn, image.Shape())))
	// Output:
	// [[2 4]
	//  [1 3]]
}

func ExampleTensor_ResizeWith() {
	point := tensor.FromSlice([]float32{0, 0, 0, 14, 0, 0, 0, 0})
	fmt.Printf("%.1f %.1f\n", point.Resize(2), point.ResizeWith([]int{2}, tensor.Antialias))
	// Output: [0.0 0.0] [2.5 1.5]
}

func ExampleAdjoint() {
	differences := func(x *tensor.Tensor) *tensor.Tensor {
		return x.Slice(tensor.From(1)).Sub(x.Slice(tensor.Span(0, -1)))
	}
	adjoint := tensor.Adjoint(differences, tensor.Zeros(3))
	fmt.Printf("%.0f\n", adjoint(tensor.FromSlice([]float32{1, 5})))
	// Output: [-1 -4  5]
}

func ExampleTensor_TopK() {
	values, at := tensor.FromSlice([]int{3, 9, 1, 7}).TopK(2, 0)
	fmt.Println(values.Ints(), at.Ints())
	// Output: [9 7] [1 3]
}

func ExampleTensor_Median() {
	darkFrames := tensor.FromSlice([][]float32{{1, 5}, {900, 6}, {2, 4}})
	fmt.Printf("%.0f\n", darkFrames.Median(0))
	// Output: [2 5]
}

func ExampleTensor_MaskedSelect() {
	x := tensor.FromSlice([][]int{{1, 8}, {9, 2}})
	bright := x.Greater(5)
	fmt.Printf("%d\n%d\n", x.MaskedSelect(bright), bright.Nonzero())
	// Output:
	// [8 9]
	// [[0 1]
	//  [1 0]]
}

func ExampleEinsum() {
	weights, coils := tensor.FromSlice([]float32{1, 10}), tensor.FromSlice([][]float32{{1, 2, 3}, {4, 5, 6}})
	fmt.Printf("%.0f\n", tensor.Einsum("c,cx->x", weights, coils))
	// Output: [41 52 63]
}
