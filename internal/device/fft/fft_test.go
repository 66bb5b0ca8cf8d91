package fft

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gokernel/internal/device/vector"
)

func naiveRoots(n int, inverse bool) []complex128 {
	turn := -2 * math.Pi / float64(n)
	if inverse {
		turn = -turn
	}
	roots := make([]complex128, n)
	for j := range roots {
		roots[j] = cmplx.Rect(1, turn*float64(j))
	}
	return roots
}

// naiveBin is element k of the transform of x[0], x[stride]... by its definition.
func naiveBin(x, roots []complex128, stride, k int) complex128 {
	var sum complex128
	for j := range roots {
		sum += x[j*stride] * roots[j*k%len(roots)]
	}
	return sum
}

func naive(x []complex128, dims []int, inverse bool) []complex128 {
	stride := 1
	for _, n := range slices.Backward(dims) {
		y, roots := make([]complex128, len(x)), naiveRoots(n, inverse)
		for i := range y {
			k := i / stride % n
			y[i] = naiveBin(x[i-k*stride:], roots, stride, k)
		}
		x, stride = y, stride*n
	}
	return x
}

// noise returns the same numbers in either precision.
func noise[T any, F float](count int) []T {
	rng := rand.New(rand.NewPCG(1, uint64(count)))
	x := make([]T, count)
	values := view[F](x)
	for i := range values {
		values[i] = F(float32(rng.NormFloat64()))
	}
	return x
}

func widen[T any](x []T) []complex128 {
	wide := make([]complex128, len(x))
	for i, v := range x {
		switch v := any(v).(type) {
		case float32:
			wide[i] = complex(float64(v), 0)
		case float64:
			wide[i] = complex(v, 0)
		case complex64:
			wide[i] = complex128(v)
		case complex128:
			wide[i] = v
		}
	}
	return wide
}

func assertClose(t *testing.T, what string, got, want []complex128, tolerance float64) {
	t.Helper()
	var miss, size float64
	for i := range want {
		miss, size = math.Hypot(miss, cmplx.Abs(got[i]-want[i])), math.Hypot(size, cmplx.Abs(want[i]))
	}
	if len(got) != len(want) || !(miss <= tolerance*size) {
		t.Errorf("%s: relative error %.3g, want at most %g", what, miss/size, tolerance)
	}
}

// checkAll compares every kind of transform of one shape with the definition.
func checkAll[F float, C complex64 | complex128](t *testing.T, batch int, dims []int, tolerance float64) {
	t.Helper()
	count, n := batch*product(dims), dims[len(dims)-1]
	name := fmt.Sprintf("%d×%v %T", batch, dims, F(0))

	for _, inverse := range []bool{false, true} {
		src, dst := noise[C, F](count), make([]C, count)
		Complex(t.Context(), dst, src, dims, inverse)
		assertClose(t, fmt.Sprint(name, " Complex, inverse ", inverse), widen(dst), naive(widen(src), dims, inverse), tolerance)
		if !slices.Equal(src, noise[C, F](count)) {
			t.Errorf("%s: Complex changed its input", name)
		}
	}

	signal, spectrum := noise[F, F](count), make([]C, count/n*(n/2+1))
	RealToComplex(t.Context(), spectrum, signal, dims)
	var want []complex128
	for row := range slices.Chunk(naive(widen(signal), dims, false), n) {
		want = append(want, row[:n/2+1]...)
	}
	assertClose(t, name+" RealToComplex", widen(spectrum), want, tolerance)
	if !slices.Equal(signal, noise[F, F](count)) {
		t.Errorf("%s: RealToComplex changed its input", name)
	}

	// Noise is no real signal's spectrum, so this also checks which parts are ignored.
	spectrum = noise[C, F](len(spectrum))
	want = naiveComplexToReal(widen(spectrum), dims)
	ComplexToReal(t.Context(), signal, spectrum, dims)
	assertClose(t, name+" ComplexToReal", widen(signal), want, tolerance)
}

// naiveComplexToReal is the real part of the inverse, with the bins that stand for two doubled.
func naiveComplexToReal(spectrum []complex128, dims []int) []complex128 {
	n := dims[len(dims)-1]
	var full []complex128
	for bins := range slices.Chunk(spectrum, n/2+1) {
		row := make([]complex128, n)
		copy(row, bins)
		for k := 1; 2*k < n; k++ {
			row[k] *= 2
		}
		full = append(full, row...)
	}
	signal := naive(full, dims, true)
	for i, z := range signal {
		signal[i] = complex(real(z), 0)
	}
	return signal
}

func checkBothPrecisions(t *testing.T, batch int, dims ...int) {
	t.Helper()
	checkAll[float32, complex64](t, batch, dims, 1e-6)
	checkAll[float64, complex128](t, batch, dims, 1e-14)
}

func TestEveryShortLength(t *testing.T) {
	for n := 1; n <= 130; n++ {
		checkBothPrecisions(t, 2, n)
	}
}

func TestShapes(t *testing.T) {
	for _, dims := range [][]int{
		{512}, {600}, {2 * 257}, {7 * 11 * 4}, {1, 1}, {1, 8}, {8, 1}, {2, 2},
		{67, 6}, {6, 67}, {32, 40}, {130, 35}, {3, 4, 5}, {5, 1, 6}, {2, 3, 4, 6},
	} {
		checkBothPrecisions(t, 1, dims...)
	}
	checkBothPrecisions(t, 3, 9, 10)
	checkBothPrecisions(t, 37, 128) // several tiles, the last one partly full
}

func checkAgainstPlainGo[F float, C complex64 | complex128](t *testing.T, dims []int) {
	t.Helper()
	defer func(was bool) { vector.Enabled = was }(vector.Enabled)
	var results [2][]byte
	for i := range results {
		n := product(dims)
		z, signal, spectrum := make([]C, n), noise[F, F](n), make([]C, product(halved(dims)))
		Complex(t.Context(), z, noise[C, F](n), dims, true)
		RealToComplex(t.Context(), spectrum, signal, dims)
		ComplexToReal(t.Context(), signal, slices.Clone(spectrum), dims)
		results[i] = slices.Concat(view[byte](z), view[byte](spectrum), view[byte](signal))
		vector.Enabled = false
	}
	if !slices.Equal(results[0], results[1]) {
		t.Errorf("%v %T has other bits than in plain Go", dims, F(0))
	}
}

// So a line's result does not depend on whether its lane is in a whole register.
func TestKernelsGiveTheBitsOfPlainGo(t *testing.T) {
	for _, dims := range [][]int{{2, 2}, {19, 64}, {128, 60}, {90, 200}, {67, 26}, {77, 56}, {2 * maxRadix, 6}, {512, 10}, {2048}} {
		checkAgainstPlainGo[float32, complex64](t, dims)
		checkAgainstPlainGo[float64, complex128](t, dims)
	}
}

func TestManyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	checkAll[float32, complex64](t, 1100, []int{3, 5, 6}, 1e-6)
}

// The definition is too slow for whole long lines, so a few bins and the way back stand for it.
func TestLongLines(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for _, n := range []int{1 << 18, 1 << 19, 2 * 3 * 5 * 7 * 11 * 13 * 8, 65521, 100003, 2 * 100003} {
		signal, spectrum := noise[float64, float64](n), make([]complex128, n/2+1)
		RealToComplex(t.Context(), spectrum, signal, []int{n})
		wide, roots := widen(signal), naiveRoots(n, false)
		var got, want []complex128
		for _, k := range []int{0, 1, 12345, n / 3, n / 2} {
			got, want = append(got, spectrum[k]), append(want, naiveBin(wide, roots, 1, k))
		}
		assertClose(t, fmt.Sprint("bins of ", n), got, want, 1e-12)

		ComplexToReal(t.Context(), signal, spectrum, []int{n})
		for i := range signal {
			signal[i] /= float64(n)
		}
		assertClose(t, fmt.Sprint("round trip of ", n), widen(signal), wide, 1e-14)
	}
}

func TestScratchOnTheHeapIsSmall(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for _, dims := range [][]int{{1024, 1024}, {1 << 20}, {1 << 19, 2}, {524287}} {
		src, dst := make([]complex128, product(dims)), make([]complex128, product(dims))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Complex(t.Context(), dst, src, dims, false)
		runtime.ReadMemStats(&after)
		if got, array := after.TotalAlloc-before.TotalAlloc, uint64(16*len(src)); got > array/4 {
			t.Errorf("%v: allocated %d bytes for an array of %d", dims, got, array)
		}
	}
}

func TestNaNStaysInItsRow(t *testing.T) {
	for _, n := range []int{8, 9, 67} {
		signal, spectrum := noise[float64, float64](2*n), make([]complex128, 2*(n/2+1))
		signal[0] = math.NaN()
		RealToComplex(t.Context(), spectrum, signal, []int{n})
		assertClose(t, fmt.Sprint("length ", n), spectrum[n/2+1:], naive(widen(signal[n:]), []int{n}, false)[:n/2+1], 1e-14)
	}
}

func TestConcurrentCallsShareABoundedCache(t *testing.T) {
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for n := 1; n <= 2*maxCachedPlans; n++ {
				checkBothPrecisions(t, 1, n+worker)
			}
		})
	}
	wg.Wait()
	if len(cache.plans) != maxCachedPlans {
		t.Errorf("the cache holds %d plans, want %d", len(cache.plans), maxCachedPlans)
	}
}

func TestMisuse(t *testing.T) {
	c, f := make([]complex64, 8), make([]float32, 8)
	for want, call := range map[string]func(){
		"":                              func() { Complex(t.Context(), c[:0], c[:0], []int{4}, false) },
		"cannot transform axes []":      func() { Complex(t.Context(), c, c, nil, false) },
		"8 and 8 elements":              func() { Complex(t.Context(), c, c, []int{3}, false) },
		"not equal batches of [4] and":  func() { RealToComplex(t.Context(), c, f, []int{4}) },
		"float64 and complex64 differ ": func() { ComplexToReal(t.Context(), make([]float64, 8), c[:5], []int{8}) },
	} {
		if got := panicText(call); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got panic %q, want %q", got, want)
		}
	}
}

func panicText(f func()) (text string) {
	defer func() {
		if r := recover(); r != nil {
			text = fmt.Sprint(r)
		}
	}()
	f()
	return ""
}
