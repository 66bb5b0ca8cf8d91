package nn_test

import (
	"testing"

	"gokernel/nn"
	"gokernel/tensor"
)

func TestAnEstimateLeavesAModelAndItsOptimiserAlone(t *testing.T) {
	train := func(estimates bool) float64 {
		tensor.Seed(3)
		net := nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2))
		opt, x := nn.Adam(net, 0.1), tensor.Rand(4, 1, 6, 6)
		loss := func() *tensor.Tensor { return net.Forward(x).Sin().Mean() }
		for range 3 {
			if estimates {
				e := tensor.Estimate(func() *tensor.Tensor {
					opt.Step(loss)
					return opt.Step(loss)
				})
				if e.Parameters == 0 || e.OptimizerState == 0 {
					t.Errorf("the estimate is %+v", e)
				}
			}
			opt.Step(loss)
		}
		return loss().Item()
	}
	if got, want := train(true), train(false); got != want {
		t.Errorf("the loss is %v after estimates, and %v without", got, want)
	}
}
