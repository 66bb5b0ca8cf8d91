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
