package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// These tests have the sizes at which a GPU's kernels take their other paths. The CPU gives the right answers.

func assertAsOnTheHost(t *testing.T, name string, d tensor.DType, shape []int, f unary) {
	t.Helper()
	host := wave(d == tensor.Complex64, shape...).tensor(tensor.Complex128).CPU().Mul(100).To(d)
	tensor.Scope(func() T {
		got, want := f(host.GPU()).CPU(), f(host)
		if !slices.Equal(got.Shape(), want.Shape()) || got.DType() != want.DType() {
			t.Fatalf("%s of %v%v is %v%v, want %v%v", name, d, shape, got.DType(), got.Shape(), want.DType(), want.Shape())
		}
		got, want = got.To(tensor.Complex128), want.To(tensor.Complex128)
		if difference := got.Sub(want).Abs().Max().Item() / want.Abs().Max().Item(); !(difference < 2e-6) {
			t.Errorf("%s of %v%v differs by %.2g", name, d, shape, difference)
		}
		return nil
	})
}

func compute(t *testing.T, x T) {
	t.Helper()
	if err := engine.Compute(cast.Value(x)); err != nil {
		t.Fatal(err)
	}
}

func TestTransformsInKernels(t *testing.T) {
	requireGPU(t, 1<<28)
	for _, shape := range [][]int{{5, 16, 64}, {3, 75, 56}, {320, 48}, {40, 600}, {1024, 32}, {4096, 16}, {16, 4096}, {2048, 1200}} {
		rows, columns := shape[len(shape)-2], shape[len(shape)-1]
		assertAsOnTheHost(t, "a filter", tensor.Complex64, shape, func(x T) T { return x.FFT2().Mul(x.Conj()).IFFT2().Add(x) })
		assertAsOnTheHost(t, "a real filter", tensor.Float32, shape, func(x T) T { return x.RFFT2().Mul(2i).IRFFT2(rows, columns).Sub(x) })
	}
	first := tensor.FFTAxes(0)
	assertAsOnTheHost(t, "a first axis", tensor.Float32, []int{128, 3, 37}, func(x T) T { return x.RFFT(first) })
	assertAsOnTheHost(t, "its inverse", tensor.Complex64, []int{65, 3, 37}, func(x T) T { return x.IRFFT(128, first) })
	assertAsOnTheHost(t, "a padded volume", tensor.Float32, []int{16, 20, 30}, func(x T) T { return x.FFTN(tensor.FFTSize(16, 32, 32)).Abs() })
	assertAsOnTheHost(t, "a gradient", tensor.Float32, []int{128, 40}, func(x T) T {
		return gradientOf(func(x T) T { return x.RFFT(first).Square().IRFFT(128, first).Square().Sum() }, x)
	})
}

func TestTransposesInTiles(t *testing.T) {
	requireGPU(t, 1<<28)
	for _, d := range []tensor.DType{tensor.Uint8, tensor.Float32, tensor.Complex64} {
		assertAsOnTheHost(t, "a transpose", d, []int{100, 70}, func(x T) T { return x.Transpose(0, 1) })
		assertAsOnTheHost(t, "a permutation", d, []int{3, 33, 17, 19}, func(x T) T { return x.Permute(0, 2, 3, 1).Add(1) })
	}
}

func TestStencilsAtEveryAlignment(t *testing.T) {
	requireGPU(t, 1<<28)
	for _, d := range []tensor.DType{tensor.Float32, tensor.Complex64} {
		for shift := -2; shift <= 3; shift++ {
			assertAsOnTheHost(t, fmt.Sprint("a shift of ", shift), d, []int{6, 24}, func(x T) T {
				flux := x.Roll(shift, 1).Sub(x.Roll(1, 0)).Square()
				return flux.Sub(flux.Roll(1, 1)).Slice(tensor.All, tensor.Span(shift+2, shift+18)).PadAxis(1, 1, 3, tensor.PadCircular)
			})
		}
	}
}

func TestSumsOfEveryShape(t *testing.T) {
	requireGPU(t, 1<<28)
	for _, d := range []tensor.DType{tensor.Int32, tensor.Float32, tensor.Complex64} {
		for _, shape := range [][]int{{1, 70001}, {3, 9000}, {2100, 68}, {16, 17000}, {300, 300}, {9000, 3}, {7000, 17}, {5, 2}} {
			for axis := range shape {
				assertAsOnTheHost(t, fmt.Sprint("Sum ", axis), d, shape, func(x T) T { return x.Sum(axis) })
				assertAsOnTheHost(t, fmt.Sprint("CumSum ", axis), d, shape, func(x T) T { return x.CumSum(axis) })
			}
		}
	}
}

// A thread takes its lanes along the channels, the corners or the coordinates, whichever shares the most.
func TestSamplingInSharedLanes(t *testing.T) {
	requireGPU(t, 1<<28)
	for _, shape := range [][]int{{2, 3, 10, 36}, {1, 1, 9, 33}, {1, 8, 7, 9}, {1, 2, 4, 5, 34}} {
		assertAsOnTheHost(t, "samples and their gradients", tensor.Float64, shape, func(x T) T {
			grid := tensor.Stack(-1, x.Sin(), x.Cos(), x.Mul(2).Sin()).Slice(tensor.All, tensor.At(0), tensor.Ellipsis, tensor.Span(0, len(shape)-2))
			compute(t, grid)
			loss, g := tensor.ValueAndGrad(func(p ...T) T { return p[0].GridSample(p[1]).Mul(x).Sum() }, x, grid)
			samples := x.GridSample(grid)
			return tensor.Cat(0, g[0].Flatten(), g[1].Flatten(), samples.Flatten(), samples.Sum(1).Flatten(), loss.Div(x.Size()).Flatten())
		})
	}
}

// Neighbouring threads merge their terms, also where some of a warp or a tile lie beyond the array.
func TestScattersInRowsAndInTiles(t *testing.T) {
	requireGPU(t, 1<<28)
	for _, d := range []tensor.DType{tensor.Int32, tensor.Float32, tensor.Complex64} {
		for _, shape := range [][]int{{5003}, {37, 45}, {3, 21, 64}} {
			for _, bins := range []int{1, 3, 100} {
				assertAsOnTheHost(t, fmt.Sprint("a scatter into ", bins), d, shape, func(x T) T {
					index := x.Abs().To(tensor.Int64).Mod(bins)
					compute(t, index) // so that the scatter has little arithmetic
					return x.Flatten().IndexAdd(0, index, x)
				})
			}
		}
	}
}

// So many small kernels in a row are launched from another core, and in graphs.
func TestALongRunOfKernelsKeepsItsOrderAndItsArguments(t *testing.T) {
	requireGPU(t, 1<<28)
	assertAsOnTheHost(t, "a long loop", tensor.Int64, []int{24, 600}, func(x T) T {
		for i := range 3000 {
			x = x.Roll(4*i, 1).Mul(3).Add(i).Add(x.Sum(1).Unsqueeze(1)).Mod(10007)
			x = x.WithSlice(x.Slice(tensor.At(i%24)).Add(x.Max()), tensor.At(i*7%24))
			compute(t, x)
			if i%700 == 0 {
				x.Sum().Item()
			}
		}
		return x
	})
}

func TestASumOfSinglesKeepsWhatTheyWouldRoundAway(t *testing.T) {
	for want, terms := range map[float64][]float32{
		2:           {1 << 30, 1, 1, -1 << 30},
		0:           {3e38, 3e38, -3e38, -3e38},
		math.Inf(1): {1, float32(math.Inf(1)), 1, 1},
	} {
		assertValues(t, tensor.FromSlice(terms).Sum(), tensor.Float32, want)
	}
}
