package imaging_test

import (
	"fmt"

	"gokernel/imaging"
	"gokernel/tensor"
)

// disc is 1 within half the radius of an image of 64×64.
func disc() *tensor.Tensor {
	x := tensor.Linspace(-1, 1, 64)
	return x.Hypot(x.Unsqueeze(1)).Less(0.5).To(tensor.Float32)
}

func Example() {
	truth, degrees := disc(), tensor.Arange(0, 180, 2)
	sinogram := imaging.Radon(truth, degrees)
	image := imaging.IRadon(sinogram, degrees)
	fmt.Printf("%v gives %.0f dB\n", sinogram.Shape(), imaging.PSNR(image, truth, 1))
	// Output: [64 90] gives 26 dB
}

func ExampleDWT() {
	x := tensor.FromSlice([]float32{1, 1, 1, 1, 3, 3, 5, 5})
	fmt.Printf("%.0f\n", imaging.DWT(x, "haar", 2).Abs())
	// Output: [2 8 0 2 0 0 0 0]
}

func ExampleMedianFilter() {
	hotPixel := tensor.FromSlice([]int{1, 2, 900, 4, 5})
	fmt.Println(imaging.MedianFilter(hotPixel, 3).Ints())
	// Output: [1 2 4 5 5]
}

func ExampleOperatorNorm() {
	differences := func(x *tensor.Tensor) *tensor.Tensor { return x.Roll(1, 0).Sub(x) }
	fmt.Printf("%.2f\n", imaging.OperatorNorm(differences, tensor.Zeros(16), 100))
	// Output: 2.00
}
