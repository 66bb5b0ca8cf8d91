package tensor_test

import (
	"math"
	"testing"

	"gokernel/tensor"
)

// Values and first gradients are compared with PyTorch's in tests/test_sampling.py.

func TestSamplingHasSecondDerivatives(t *testing.T) {
	for _, mode := range []tensor.PadMode{tensor.PadZero, tensor.PadReflect} {
		assertGradients(t, ofTwo(func(image, grid T) T {
			_, g := tensor.ValueAndGrad(func(p ...T) T { return p[0].GridSample(p[1], mode).Abs().Square().Sum() }, image, grid)
			return tensor.Cat(0, g[0].Flatten(), g[1].Flatten())
		}), wave(true, 2, 3), other(false, 3, 2))
	}
}

func TestAFormulaGivesTheSameSamplesAsItsStoredGrid(t *testing.T) {
	image := wave(false, 2, 1, 5, 6).tensor(tensor.Float64)
	x, y := wave(false, 3, 4).tensor(tensor.Float64), other(false, 3, 4).tensor(tensor.Float64)
	stacked := func() T { return tensor.Stack(-1, x, y) }
	for name, grid := range map[string]func() T{
		"stacked":    stacked,
		"arithmetic": func() T { return stacked().Mul(stacked().Cos()).Sub(tensor.Float64.Arange(2)).To(tensor.Float32) },
		"swapped":    func() T { return stacked().Flip(-1).Roll(1, 0) },
		"rolled":     func() T { return stacked().Roll(1, -1) },
		"cut":        func() T { return tensor.Stack(-1, y, x, x, y).Slice(tensor.Ellipsis, tensor.From(1).Step(2)) },
		"padded":     func() T { return x.Unsqueeze(-1).PadAxis(-1, 1, 0) },
		"permuted":   func() T { return tensor.Stack(0, x, y).Permute(1, 2, 0) },
		"flow": func() T {
			return tensor.Stack(0, x, y).Add(tensor.Stack(0, y, x).Sin()).Unsqueeze(0).Permute(0, 2, 3, 1)
		},
		"rows":      func() T { return tensor.Cat(0, x, y).Reshape(2, 12).Transpose(0, 1).Reshape(3, 4, 2) },
		"regrouped": func() T { return tensor.Cat(1, x, y).Reshape(3, 4, 2) },
		"diagonal":  func() T { return x.Unsqueeze(-1).Broadcast(3, 4, 2) },
	} {
		t.Run(name, func(t *testing.T) {
			tensor.Scope(func() T {
				stored := grid().DType().FromSlice(grid().Float64s(), 1, 3, 4, 2)
				assertClose(t, image.GridSample(grid().Broadcast(2, 3, 4, 2)), read(image.GridSample(stored)), 1e-6)
				return nil
			})
		})
	}
}

func TestAGridOfAnglesIsNeverStored(t *testing.T) {
	const n, angles = 128, 32 // so that one coordinate would take 2 MiB
	for name, grid := range map[string]func(cos, sin T) T{
		"stacked": func(cos, sin T) T {
			x := tensor.Linspace(-1, 1, n)
			cos, sin, y := cos.Reshape(-1, 1, 1), sin.Reshape(-1, 1, 1), x.Unsqueeze(1)
			return tensor.Stack(-1, cos.Mul(x).Sub(sin.Mul(y)), sin.Mul(x).Add(cos.Mul(y)))
		},
		"permuted": func(cos, sin T) T {
			x := tensor.Linspace(-1, 1, n)
			cos, sin, y := cos.Reshape(-1, 1, 1), sin.Reshape(-1, 1, 1), x.Unsqueeze(1)
			return tensor.Stack(1, cos.Mul(x).Sub(sin.Mul(y)), sin.Mul(x).Add(cos.Mul(y))).Permute(0, 2, 3, 1)
		},
		"affine": func(cos, sin T) T {
			zero := tensor.ZerosLike(cos)
			return tensor.AffineGrid(tensor.Stack(1, cos, sin.Neg(), zero, sin, cos, zero).Reshape(-1, 2, 3), []int{n, n})
		},
	} {
		peak := peakOf(t, func() {
			turns := tensor.Linspace(0, math.Pi, angles)
			tensor.Rand(n, n).GridSample(grid(turns.Cos(), turns.Sin())).Sum(2).Float64s()
		})
		if peak > mib/2 {
			t.Errorf("%s: peak %d", name, peak)
		}
	}
}

func TestSamplesAtOddPoints(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	points := tensor.FromSlice([]float64{nan, inf, -inf, 1e30, -3, 0.25}, 6, 1)
	line := tensor.FromSlice([]float32{float32(nan), 1, 2, float32(inf)})
	assertValues(t, line.GridSample(points), tensor.Float32, nan, 0, 0, 0, 0, 2)
	assertValues(t, line.GridSample(points, tensor.PadReplicate), tensor.Float32, nan, inf, nan, inf, nan, 2)
	assertValues(t, tensor.Arange(5, 9).GridSample(points, tensor.Nearest), tensor.Int64, 0, 0, 0, 0, 0, 7)
	assertValues(t, tensor.Arange(2).CPU().GridSample(tensor.Zeros(1).CPU()), tensor.Float32, 0.5)
	assertValues(t, line.GridSample(tensor.Zeros(0, 1)), tensor.Float32)
}

func TestAntialiasingKeepsAPointSource(t *testing.T) {
	point := tensor.Zeros(16, 16).WithSlice(1, tensor.At(5), tensor.At(5))
	if got := point.ResizeWith([]int{2, 2}, tensor.Antialias).Sum().Item(); math.Abs(got-0.0204) > 1e-4 {
		t.Errorf("got %v, and Pillow gets 0.0204", got)
	}
}

func TestMisusedSampling(t *testing.T) {
	image, grid, theta := tensor.Zeros(2, 1, 4, 4), tensor.Zeros(2, 3, 3, 2), tensor.Zeros(2, 2, 3)
	assertMisuses(t, map[string]func(){
		"must be real floats":                  func() { image.GridSample(grid.To(tensor.Int64)) },
		"must have the 1, 2 or 3 coordinates":  func() { image.GridSample(image) },
		"got Float32[2 4 4] and":               func() { image.Squeeze(1).GridSample(grid) },
		"have different batches":               func() { image.GridSample(tensor.Zeros(3, 3, 3, 2)) },
		"has nothing to interpolate":           func() { tensor.Zeros(0, 4).GridSample(grid) },
		"PadZero, PadReplicate and PadReflect": func() { image.GridSample(grid, tensor.PadCircular) },
		"an option is nil":                     func() { image.GridSample(grid, nil) },
		"a Sampling must be":                   func() { image.GridSample(grid, tensor.Sampling(0)) },
		"the only option is AlignCorners":      func() { tensor.AffineGrid(theta, []int{4, 4}, tensor.Nearest) },
		"the shape [3 1 4 4] must be":          func() { tensor.AffineGrid(theta, []int{3, 1, 4, 4}) },
		"got Float32[3 3]":                     func() { tensor.AffineGrid(tensor.Eye(3), []int{4, 4}) },
		"or else Antialias alone":              func() { image.ResizeWith([]int{2}, tensor.Antialias, tensor.Nearest) },
	})
}
