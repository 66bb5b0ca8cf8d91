package imaging_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gokernel/gpumem"
	"gokernel/imaging"
	"gokernel/tensor"
)

// Values are compared with those of SciPy, scikit-image and PyWavelets in tests/test_imaging.py.

type T = *tensor.Tensor

func functions(truth, degrees T) map[string]func(T) T {
	return map[string]func(T) T{
		"PSNR":         func(x T) T { return imaging.PSNR(x, truth, 1) },
		"SSIM":         func(x T) T { return imaging.SSIM(x, truth, 1) },
		"Gaussian":     func(x T) T { return imaging.GaussianFilter(x, 1.5) },
		"small median": func(x T) T { return imaging.MedianFilter(x, 3) },
		"large median": func(x T) T { return imaging.MedianFilter(x, 8) },
		"DWT":          func(x T) T { return imaging.DWT(x, "db2", 2) },
		"IDWT":         func(x T) T { return imaging.IDWT(x, "db2", 2) },
		"Radon":        func(x T) T { return imaging.Radon(x, degrees) },
		"IRadon":       func(x T) T { return imaging.IRadon(x, degrees) },
	}
}

func TestGradientsMatchDifferencesAndEstimatesRun(t *testing.T) {
	tensor.Seed(1)
	x, direction := tensor.Float64.Rand(16, 16), tensor.Float64.Randn(16, 16)
	for name, f := range functions(tensor.Float64.Rand(16, 16), tensor.Linspace(0, 170, 16)) {
		tensor.Scope(func() T {
			const step = 1e-7
			loss := func(p ...T) T { return f(p[0]).Sin().Sum() }
			_, g := tensor.ValueAndGrad(loss, x)
			got, want := g[0].Dot(direction, 0, 1).Item(), loss(x.Add(direction.Mul(step))).Sub(loss(x.Sub(direction.Mul(step)))).Item()/(2*step)
			if !(math.Abs(got-want) < 1e-5*math.Abs(want)) {
				t.Errorf("%s has the slope %v, and its gradient says %v", name, want, got)
			}
			if estimate := tensor.Estimate(func() T { return f(x) }); estimate.Peak <= gpumem.Allocated() {
				t.Errorf("%s: %+v", name, estimate)
			}
			return nil
		})
	}
}

func TestHostCopiesGiveTheSameResults(t *testing.T) {
	x, truth, degrees := tensor.Rand(16, 16), tensor.Rand(16, 16), tensor.Linspace(0, 170, 16)
	onHost := functions(truth.CPU(), degrees.CPU())
	for name, f := range functions(truth, degrees) {
		if difference := onHost[name](x.CPU()).Sub(f(x).CPU()).Abs().Max().Item(); !(difference < 1e-4) {
			t.Errorf("%s differs by %v", name, difference)
		}
	}
}

func TestMemoryDoesNotGrowWithAWindowOrWithAngles(t *testing.T) {
	const n, image = 256, 256 * 256 * 4
	for name, f := range map[string]func(T) T{
		"Gaussian": func(x T) T { return imaging.GaussianFilter(x, 20) },
		"median":   func(x T) T { return imaging.MedianFilter(x, 15) },
		"Radon":    func(x T) T { return imaging.Radon(x, tensor.Arange(180)) },
		"Radon's gradient": func(x T) T {
			_, g := tensor.ValueAndGrad(func(p ...T) T { return imaging.Radon(p[0], tensor.Arange(180)).Square().Sum() }, x)
			return g[0]
		},
		"a median's gradient": func(x T) T {
			_, g := tensor.ValueAndGrad(func(p ...T) T { return imaging.MedianFilter(p[0], 5).Square().Sum() }, x)
			return g[0]
		},
		"IRadon": func(x T) T { return imaging.IRadon(x.Slice(tensor.All, tensor.Span(0, 90)), tensor.Arange(0, 180, 2)) },
	} {
		if peak := tensor.Estimate(func() T { return f(tensor.Rand(n, n)) }).Peak - gpumem.Allocated(); peak > 15*image {
			t.Errorf("%s takes %d images", name, peak/image)
		}
	}
}

func TestMemoryDoesNotGrowWithAWavelet(t *testing.T) {
	const n, image = 256, 256 * 256 * 4
	line := tensor.Rand(n * n)
	line.Float32s()
	for moments := 1; moments <= 20; moments++ {
		for name, f := range map[string]func(T, string, int, ...int) T{"DWT": imaging.DWT, "IDWT": imaging.IDWT} {
			for levels, input := range map[int]func() T{2: func() T { return tensor.Rand(n, n) }, 3: func() T { return line }} {
				estimate := tensor.Estimate(func() T { return f(input(), fmt.Sprint("db", moments), levels) })
				if peak := estimate.Peak - gpumem.Allocated(); peak > 5*image {
					t.Errorf("%s by db%d in %d levels takes %d images", name, moments, levels, peak/image)
				}
			}
		}
	}
}

func TestAMedianIsTheSameUnderAGradient(t *testing.T) {
	x := tensor.Rand(9, 11).Mul(4).Floor().WithSlice(math.NaN(), tensor.At(4), tensor.At(5)) // with ties
	var recorded []float64
	_, g := tensor.ValueAndGrad(func(p ...T) T {
		median := imaging.MedianFilter(p[0], 3, 4)
		recorded = median.Float64s()
		return median.Sum()
	}, x)
	if plain := imaging.MedianFilter(x, 3, 4).Float64s(); slices.Compare(recorded, plain) != 0 {
		t.Errorf("got %v, want %v", recorded, plain)
	}
	if total := g[0].Sum().Item(); total != 9*11 {
		t.Errorf("the gradient adds up to %v", total)
	}
}

func TestMediansOfEveryNetworkAndTheFirstWithout(t *testing.T) {
	tensor.Seed(2)
	for size := 1; size < 30; size++ {
		tensor.Scope(func() T {
			x := tensor.Rand(200).WithSlice(math.NaN(), tensor.At(100))
			values, medians := x.Float64s(), imaging.MedianFilter(x, size).Float64s()
			for start := range len(values) - size {
				window := slices.Sorted(slices.Values(values[start : start+size])) // with a NaN first
				if got := medians[start+size/2]; math.IsNaN(got) != math.IsNaN(window[0]) || !math.IsNaN(got) && got != window[size/2] {
					t.Fatalf("the median of %v is not %v", window, got)
				}
			}
			return nil
		})
	}
}

func TestEveryWaveletIsOrthogonal(t *testing.T) {
	for moments := 1; moments <= 20; moments++ {
		tensor.Scope(func() T {
			identity := tensor.Float64.Eye(42)
			w := imaging.DWT(identity, fmt.Sprint("db", moments), 1, 0)
			if wrong := w.MatMul(w.Transpose(0, 1)).Sub(identity).Abs().Max().Item(); wrong > 1e-10 {
				t.Errorf("db%d is off by %v", moments, wrong)
			}
			if wrong := imaging.IDWT(w, fmt.Sprint("db", moments), 1, 0).Sub(identity).Abs().Max().Item(); wrong > 1e-10 {
				t.Errorf("the inverse of db%d is off by %v", moments, wrong)
			}
			return nil
		})
	}
}

func TestOperatorNormIsTheLargestSingularValue(t *testing.T) {
	tensor.Seed(3)
	for _, d := range []tensor.DType{tensor.Float32, tensor.Complex128} {
		for _, scale := range []float64{0, 1e-20, 1} {
			a := d.Randn(5, 8).Mul(scale)
			_, s, _ := a.SVD()
			if got, want := imaging.OperatorNorm(a.MatMul, d.Zeros(8, 1), 60), s.Max().Item(); !(math.Abs(got-want) <= 1e-3*want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	}
}

func TestMisuse(t *testing.T) {
	x, degrees := tensor.Zeros(8, 12), tensor.Arange(8)
	for want, f := range map[string]func(){
		"a tensor is nil":                         func() { imaging.PSNR(nil, x, 1) },
		"Float32[8 12] and Float32[12] must have": func() { imaging.PSNR(x, tensor.Zeros(12), 1) },
		"the data range must be positive":         func() { imaging.PSNR(x, x, 0) },
		"Complex64[8 12] is not real":             func() { imaging.SSIM(x.FFT(), x, 1) },
		"[0 -2] are not different axes":           func() { imaging.SSIM(x, x, 1, 0, -2) },
		"one sigma for all its axes or one for":   func() { imaging.GaussianFilter(x) },
		"a sigma must be from 0":                  func() { imaging.GaussianFilter(x, math.NaN()) },
		"the sizes [0 0] must be positive":        func() { imaging.MedianFilter(x, 0) },
		"a window of at most":                     func() { imaging.MedianFilter(x, 1<<40) },
		`not "sym4"`:                              func() { imaging.DWT(x, "sym4", 1) },
		"axis 1 of Float32[8 12] must be":         func() { imaging.IDWT(x, "haar", 3) },
		"cannot be -1 levels":                     func() { imaging.DWT(x, "haar", -1) },
		"are not a square":                        func() { imaging.Radon(x, degrees) },
		"the angles must be a real vector":        func() { imaging.Radon(x, x) },
		"the detector and the 8 angles":           func() { imaging.IRadon(x, degrees) },
		`and got ["ram-lak"]`:                     func() { imaging.IRadon(x, tensor.Arange(12), "ram-lak") },
		"at least one iteration":                  func() { imaging.OperatorNorm(T.Neg, x, 0) },
	} {
		func() {
			defer func() {
				if err, ok := recover().(*imaging.Error); !ok || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}()
			f()
		}()
	}
}
