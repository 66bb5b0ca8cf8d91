package nn_test

import (
	"fmt"
	"strings"
	"testing"

	"gokernel/nn"
	"gokernel/tensor"
)

// A trial has its input as a parameter, so that one step of rate 1 shows every gradient.
type trial struct {
	layer nn.Layer
	input *nn.Param
}

func checkGradients(t *testing.T, layer nn.Layer, shape ...int) {
	t.Helper()
	model := &trial{layer, nn.NewParam(tensor.Randn(shape...))}
	nn.To(model, tensor.Float64)
	probe := tensor.Float64.Randn(layer.Forward(model.input.Value()).Shape()...)
	loss := func() T { return layer.Forward(model.input.Value()).Mul(probe).Sum() }
	params, start, gradients := nn.Params(model), map[string]T{}, map[string]T{}
	for name, p := range params {
		start[name] = p.Value()
	}
	step(nn.SGD(model, 1), loss)
	for name, p := range params {
		gradients[name] = start[name].Sub(p.Value())
		p.Set(start[name])
	}

	const h = 1e-6
	still := nn.SGD(model, 0) // for the loss in training mode
	for name, p := range params {
		if strings.Contains(name, "running") {
			continue
		}
		direction := tensor.Float64.Randn(start[name].Shape()...)
		at := func(distance float64) float64 {
			p.Set(start[name].Add(direction.Mul(distance)))
			defer p.Set(start[name])
			return step(still, loss)
		}
		if got, want := gradients[name].Mul(direction).Sum().Item(), (at(h)-at(-h))/(2*h); !near(got, want, 1e-6) {
			t.Errorf("%v: the gradient of %s gives a slope of %v, and finite differences %v", layer, name, got, want)
		}
	}
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	image, volume := []int{2, 4, 7, 6}, []int{2, 4, 4, 5, 3}
	for i, c := range []struct {
		layer func() nn.Layer
		shape []int
	}{
		{func() nn.Layer { return nn.Linear(6, 3) }, image},
		{func() nn.Layer {
			return nn.Conv2d(4, 6, []int{3, 2}, nn.Stride(2, 1), nn.Padding(1), nn.Dilation(1, 2), nn.Groups(2))
		}, image},
		{func() nn.Layer { return nn.Conv2d(4, 2, 3, nn.NoBias()) }, image[1:]},
		{func() nn.Layer { return nn.Conv3d(4, 2, 3, nn.Padding(1), nn.Stride(2)) }, volume},
		{func() nn.Layer {
			return nn.ConvTranspose2d(4, 6, 3, nn.Stride(2), nn.Padding(1), nn.OutputPadding(1, 0), nn.Groups(2))
		}, image},
		{func() nn.Layer { return nn.ConvTranspose3d(4, 1, 2, nn.Stride(2)) }, volume},
		{func() nn.Layer { return nn.MaxPool2d(3, nn.Stride(2), nn.Padding(1)) }, image},
		{func() nn.Layer { return nn.AvgPool3d(2, nn.Padding(1)) }, volume},
		{func() nn.Layer { return nn.Sequential(nn.Upsample(2), nn.Upsample(3, nn.Bilinear())) }, image},
		{func() nn.Layer { return nn.BatchNorm2d(4) }, image},
		{func() nn.Layer { return nn.GroupNorm(2, 4) }, volume},
		{func() nn.Layer {
			return nn.Sequential(nn.InstanceNorm2d(4, nn.Affine(true)), nn.LayerNorm([]int{7, 6}), nn.PixelShuffle(2))
		}, image},
		{func() nn.Layer { return blur{nn.NewParam(tensor.Randn(4))} }, image},
		{func() nn.Layer { return blur{nn.NewParam(tensor.Randn(2, 3, 4))} }, image},
		{func() nn.Layer {
			return nn.Sequential(nn.LeakyReLU(0.1), nn.LeakyReLU(2), nn.ELU(), nn.GELU(), nn.ReLU())
		}, image},
		{func() nn.Layer {
			return nn.Sequential(nn.SiLU(), nn.Tanh(), nn.Softplus(), nn.Sigmoid(), nn.Softmax(1))
		}, image},
		{func() nn.Layer {
			return nn.Func(func(x T) T { return nn.MSE(x, x.Roll(1, 0).Sin()).Add(nn.L1(x, x.Roll(1, 1))) })
		}, image},
		{func() nn.Layer {
			return checkpointed{nn.Sequential(nn.Conv2d(4, 3, 3), nn.BatchNorm2d(3), nn.ReLU(), nn.Flatten(), nn.Linear(60, 2))}
		}, image},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { scoped(t, func() { checkGradients(t, c.layer(), c.shape...) }) })
	}
}

type blur struct{ psf *nn.Param }

func (b blur) Forward(x T) T { return nn.Convolve(x, b.psf.Value()) }

type checkpointed struct{ nn.Sequence }

func (c checkpointed) Forward(x T) T {
	return tensor.Checkpoint(func() T { return c.Sequence.Forward(x) })
}

// A penalty on the gradient by the input needs the gradients of the adjoints.
func TestSecondDerivativesPassThroughConvolutions(t *testing.T) {
	scoped(t, func() {
		checkGradients(t, penalty{nn.Sequential(nn.Conv2d(2, 3, 3, nn.Stride(2)), nn.Tanh(), nn.ConvTranspose2d(3, 1, 2))}, 1, 2, 5, 5)
	})
}

type penalty struct{ critic nn.Layer }

func (p penalty) Forward(x T) T {
	_, gradients := tensor.ValueAndGrad(func(x ...T) T { return p.critic.Forward(x[0]).Sum() }, x)
	return gradients[0].Mul(gradients[0])
}
