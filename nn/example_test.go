package nn_test

import (
	"fmt"

	"gokernel/nn"
	"gokernel/tensor"
)

// Gain is a layer with one parameter.
type Gain struct{ factor *nn.Param }

func (g *Gain) Forward(x *tensor.Tensor) *tensor.Tensor { return x.Mul(g.factor.Value()) }

func Example() {
	x := tensor.FromSlice([]float32{-1, 1, 2})
	y := tensor.FromSlice([]float32{0, 3, 6})
	gain := &Gain{nn.NewParam(tensor.Ones())}
	net := nn.Sequential(nn.ReLU(), gain)
	opt := nn.SGD(net, 0.1, nn.Momentum(0.5))
	for range 50 {
		opt.Step(func() *tensor.Tensor { return nn.MSE(net.Forward(x), y) })
	}
	fmt.Printf("%.3f\n%v", gain.factor.Value().Item(), net)
	// Output:
	// 3.000
	// Sequential(
	//   0: ReLU()
	//   1: *nn_test.Gain
	// )
}

func ExampleConvolve() {
	point := tensor.FromSlice([]float32{0, 0, 1, 0, 0})
	fmt.Println(nn.Convolve(point, tensor.FromSlice([]float32{1, 2, 3})).Float32s())
	// Output: [0 1 2 3 0]
}

// A kernel is learned from an input and its output.
func ExampleConv() {
	tensor.Seed(1)
	x := tensor.Randn(1, 1, 100)
	y := nn.Conv(x, tensor.FromSlice([]float32{1, 2, 3}, 1, 1, 3))
	kernel := nn.NewParam(tensor.Zeros(1, 1, 3))
	opt := nn.SGD(kernel, 0.3)
	for range 30 {
		opt.Step(func() *tensor.Tensor { return nn.MSE(nn.Conv(x, kernel.Value()), y) })
	}
	fmt.Printf("%.2f\n", kernel.Value().Float32s())
	// Output: [1.00 2.00 3.00]
}

func ExampleTrainMode() {
	net, z := nn.BatchNorm1d(1), tensor.FromSlice([]float32{4, 6}, 2, 1)
	byBatch := nn.TrainMode(net, func() *tensor.Tensor { return net.Forward(z) })
	fmt.Printf("%.1f %.1f\n", net.Forward(z).Float32s(), byBatch.Float32s())
	// Output: [4.0 6.0] [-1.0 1.0]
}

func ExampleOptimizer_SetLRScale() {
	slow, fast := nn.NewParam(tensor.Zeros()), nn.NewParam(tensor.Zeros())
	opt := nn.SGD([]any{slow, fast}, 0.5)
	opt.SetLRScale(fast, 10)
	opt.Step(func() *tensor.Tensor { return slow.Value().Add(fast.Value()) })
	fmt.Println(slow.Value().Item(), fast.Value().Item())
	// Output: -0.5 -5
}

// One step takes all of the data, two numbers at a time.
func ExampleOptimizer_StepBatches() {
	data := tensor.FromSlice([]float32{1, 2, 3, 4, 5, 6, 7, 8}, 4, 2)
	mean := nn.NewParam(tensor.Zeros())
	nn.SGD(mean, 0.5).StepBatches(4, func(i int) *tensor.Tensor {
		return data.Slice(tensor.At(i)).Sub(mean.Value()).Square().Mean()
	})
	fmt.Println(mean.Value().Item())
	// Output: 4.5
}

func ExampleClipNorm() {
	p := nn.NewParam(tensor.Zeros(2))
	nn.SGD(p, 1, nn.ClipNorm(5)).Step(func() *tensor.Tensor { return p.Value().Dot(tensor.FromSlice([]float32{-30, -40})) })
	fmt.Printf("%.1f\n", p.Value().Float32s())
	// Output: [3.0 4.0]
}

// One step undoes a mild blur.
func ExampleLBFGS() {
	psf := tensor.FromSlice([]float32{0.1, 0.7, 0.2})
	blurred := nn.Convolve(tensor.FromSlice([]float32{1, 5, 2, 4}), psf)
	x := nn.NewParam(tensor.Zeros(4))
	nn.LBFGS(x, 1).Step(func() *tensor.Tensor { return nn.MSE(nn.Convolve(x.Value(), psf), blurred) })
	fmt.Printf("%.2f\n", x.Value().Float32s())
	// Output: [1.00 5.00 2.00 4.00]
}
