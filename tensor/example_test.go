package tensor_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gokernel/tensor"
)

// Landweber's iteration undoes a blur. In a cell, the step is x -= blur(blur(x) - b), and needs no Scope.
func Example() {
	blur := func(x *tensor.Tensor) *tensor.Tensor { return x.Mul(4).Add(x.Roll(1, 0)).Add(x.Roll(-1, 0)).Div(6) }
	b := blur(tensor.FromSlice([]float32{1, 1, 7, 1, 4, 1}))
	x := b
	for range 100 {
		x = tensor.Scope(func() *tensor.Tensor { return x.Sub(blur(blur(x).Sub(b))) })
	}
	fmt.Printf("%.2f\n%.2f\n", b, x)
	// Output:
	// [1.00 2.00 5.00 2.50 3.00 1.50]
	// [1.00 1.00 7.00 1.00 4.00 1.00]
}

func ExampleValueAndGrad() {
	loss, gradients := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
		return p[0].Square().Sum()
	}, tensor.FromSlice([]float32{1, 2, 3}))
	fmt.Printf("%.0f %.0f\n", loss, gradients[0])
	// Output: 14 [2 4 6]
}

func ExampleTensor_WithSlice() {
	x := tensor.Zeros(5)
	y := x.WithSlice(7, tensor.Span(1, -2)) // NumPy's y[1:-2] = 7, on a copy
	fmt.Printf("%.0f %.0f\n", x, y)
	// Output: [0 0 0 0 0] [0 7 7 0 0]
}

func ExampleTensor_RFFT() {
	x := tensor.FromSlice([]float32{3, 1, 3, 1})
	fmt.Printf("%.0f\n", x.RFFT().Abs())
	// Output: [8 0 4]
}

func ExampleTensor_Lstsq() {
	t := tensor.Linspace(0, 1, 10)
	fmt.Printf("%.2f\n", tensor.Stack(1, tensor.OnesLike(t), t).Lstsq(t.Mul(3).Add(2)))
	// Output: [2.00 3.00]
}

func ExampleOpen() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "stack.npy")
	if err := tensor.Save(path, tensor.Arange(0, 12, 1).Reshape(4, 3)); err != nil {
		log.Panic(err)
	}

	file, err := tensor.Open(path)
	if err != nil {
		log.Panic(err)
	}
	defer file.Close()
	frame, err := file.Read("", tensor.At(2)) // reads only that frame
	fmt.Println(file.Shape(""), frame.Ints(), err)
	// Output: [4 3] [6 7 8] <nil>
}
