package tensor_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gokernel/gpumem"
	"gokernel/tensor"
)

// awkward draws numbers of type d with many ties, and with its extremes.
func awkward(r *rand.Rand, d tensor.DType, n int) T {
	if d != tensor.Float32 && d != tensor.Float64 {
		special := []int64{0, 1, -1, math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32, math.MinInt16, math.MaxInt16}
		return d.FromSlice(drawn(r, n, special, func() int64 { return int64(r.Uint64()) >> r.IntN(64) }))
	}
	special := []float64{0, math.Copysign(0, -1), math.NaN(), math.Copysign(math.NaN(), -1), math.Inf(1), math.Inf(-1), 1e-40, -5e-324, 1}
	return d.FromSlice(drawn(r, n, special, r.NormFloat64))
}

func drawn[E any](r *rand.Rand, n int, special []E, usual func() E) []E {
	elements := make([]E, n)
	for i := range elements {
		if elements[i] = usual(); r.IntN(4) == 0 {
			elements[i] = special[r.IntN(len(special))]
		}
	}
	return elements
}

// assertSorts checks each row in one pass: positions that ascend by element, and then by position, are the one stable order.
func assertSorts[E int | float64](t *testing.T, x T, read func(T) []E) {
	t.Helper()
	length := x.Shape()[1]
	largest, descending := x.TopK(length, 1)
	elements := read(x)
	isNaN := func(e E) bool { return math.IsNaN(float64(e)) }
	compare := func(a, b E) int {
		if isNaN(a) || isNaN(b) {
			return cmp.Compare(b, a) // which has NaN first
		}
		return cmp.Compare(a, b)
	}
	for sign, result := range map[int][2]T{1: {x.Sort(1), x.ArgSort(1)}, -1: {largest, descending}} {
		sorted, order := read(result[0]), result[1].Ints()
		for i, position := range order {
			if position < 0 || position >= length {
				t.Fatalf("position %d is %d", i, position)
			}
			want := elements[i-i%length+position]
			if compare(sorted[i], want) != 0 || want == 0 && math.Signbit(float64(sorted[i])) != math.Signbit(float64(want)) {
				t.Fatalf("element %d is %v, and its position has %v", i, sorted[i], want)
			}
			if i%length > 0 && cmp.Or(sign*compare(sorted[i-1], sorted[i]), cmp.Compare(order[i-1], position)) >= 0 {
				t.Fatalf("in direction %d, element %d is %v from %d, after %v from %d", sign, i, sorted[i], position, sorted[i-1], order[i-1])
			}
		}
	}
}

func testSorting(t *testing.T, d tensor.DType, sizes ...[2]int) {
	for _, size := range sizes {
		t.Run(fmt.Sprint(d, size), func(t *testing.T) {
			assertReleasesEverything(t, func() {
				x := awkward(rand.New(rand.NewPCG(uint64(size[0]), uint64(size[1]))), d, size[0]*size[1]).Reshape(size[:]...)
				if d == tensor.Float32 || d == tensor.Float64 {
					assertSorts(t, x, T.Float64s)
				} else {
					assertSorts(t, x, T.Ints)
				}
			})
		})
	}
}

// The sizes lie about each back end's changes of method, and about a GPU's warps and tiles.
func TestSortingAtAwkwardSizes(t *testing.T) {
	for _, d := range []tensor.DType{tensor.Bool, tensor.Uint8, tensor.Int16, tensor.Uint16, tensor.Int32, tensor.Int64, tensor.Float32, tensor.Float64} {
		testSorting(t, d, [][2]int{
			{0, 5}, {5, 0}, {1, 1}, {4099, 1}, {2049, 2}, {7, 3}, {1100, 5}, {300, 10}, {257, 16}, {300, 17}, {129, 32}, {3, 40}, {700, 41}, {3, 80}, {3, 81},
			{9, 512}, {5, 513}, {3, 1025}, {2, 2049}, {2, 4095}, {2, 4096}, {9, 4097}, {1, 8192}, {2, 20481}, {2, 1<<17 + 1},
		}...)
	}
}

func TestSortingLargeArrays(t *testing.T) {
	requireGPU(t, 1<<30)
	testSorting(t, tensor.Float32, [2]int{1, 1<<23 + 5}, [2]int{70000, 33})
	testSorting(t, tensor.Int64, [2]int{2, 1<<21 - 1})
}

func TestQuantilesAtTheEdges(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	assertValues(t, tensor.FromSlice([][]float32{{1}, {900}, {2}}).Median(0), tensor.Float32, 2)
	rows := tensor.FromSlice([][]float64{{1, nan}, {inf, 1}, {inf, inf}, {-inf, inf}, {1.5e308, 1.5e308}, {-1.5e308, 1.5e308}, {5e-324, 5e-324}})
	assertValues(t, rows.Median(1), tensor.Float64, nan, inf, inf, nan, 1.5e308, 0, 5e-324)
	assertValues(t, rows.Quantile(0, 1), tensor.Float64, nan, 1, inf, -inf, 1.5e308, -1.5e308, 5e-324)
	assertValues(t, rows.SliceAxis(0, tensor.Span(0, 4)).Quantile(0.25, 1), tensor.Float64, nan, inf, inf, nan)
	assertValues(t, tensor.FromSlice([]uint8{255, 254}).Median(), tensor.Float32, 254.5)
	assertValues(t, tensor.Int32.Zeros(2, 0).Median(1), tensor.Float32, nan, nan)
	assertValues(t, tensor.Zeros(0, 2).Median(1), tensor.Float32)
	assertValues(t, tensor.Full(3).Quantile(0.7), tensor.Float32, 3)
}

func TestSortsAndMasksRefuseMisuse(t *testing.T) {
	x := tensor.Zeros(2, 3)
	for message, f := range map[string]func(){
		"Sort: not defined on Complex64":        func() { x.To(tensor.Complex64).Sort(0) },
		"ArgSort: Float32[2 3] has no axis 2":   func() { x.ArgSort(2) },
		"TopK: cannot take 3 elements":          func() { x.TopK(3, 0) },
		"TopK: cannot take -1 elements":         func() { x.TopK(-1, 0) },
		"q must be from 0 to 1, not 99":         func() { x.Quantile(99) },
		"q must be from 0 to 1, not NaN":        func() { x.Quantile(math.NaN()) },
		"Median: it takes at most 2147483647":   func() { tensor.Zeros(1<<16, 1<<15).Median() },
		"Nonzero: it takes at most 2147483647":  func() { tensor.Zeros(1<<16, 1<<15).Nonzero() },
		"MaskedSelect: the shapes of":           func() { x.MaskedSelect(tensor.Bool.Ones(2)) },
		"one is a host copy":                    func() { x.MaskedSelect(x.CPU()) },
		"SliceAxis: index 3 is outside axis 1":  func() { x.SliceAxis(-1, tensor.At(3)) },
		"WithSliceAxis: Float32[2 3] has no ax": func() { x.WithSliceAxis(0, -3, tensor.All) },
	} {
		assertMisuse(t, message, f)
	}
}

func assertMisuse(t *testing.T, message string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		r := recover()
		if err, ok := r.(*tensor.Error); !ok || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", r, message)
		}
	}()
	f()
}

func TestMasksOfNoElementsOrNoAxes(t *testing.T) {
	for _, c := range []struct {
		x    T
		want []int
	}{{tensor.Zeros(2, 3), []int{0, 2}}, {tensor.Ones(4, 0, 2), []int{0, 3}}, {tensor.Ones(), []int{1, 0}}, {tensor.Full(math.NaN(), 2).CPU(), []int{2, 1}}} {
		if got := c.x.Nonzero().Shape(); !slices.Equal(got, c.want) {
			t.Errorf("Nonzero of %v has shape %v, want %v", c.x, got, c.want)
		}
		if got := c.x.MaskedSelect(c.x).Shape(); !slices.Equal(got, c.want[:1]) {
			t.Errorf("MaskedSelect of %v has shape %v", c.x, got)
		}
	}
}

func TestALargeSparseMaskNeedsNoPositionForEachElement(t *testing.T) {
	const size, period = 3<<20 + 3, 11
	tensor.Scope(func() T {
		at := tensor.Arange(size)
		chosen := func() T { return at.Mod(period).Equal(6).And(at.Less(1 << 20).Or(at.Greater(5 << 19))) }
		var want []int
		for i := 6; i < size; i += period {
			if i < 1<<20 || i > 5<<19 {
				want = append(want, i)
			}
		}
		for name, f := range map[string]func() T{
			"Nonzero":      func() T { return chosen().Nonzero() },
			"MaskedSelect": func() T { return tensor.Int32.Ones().MaskedSelect(chosen()) },
		} {
			var got []int
			peak := peakOf(t, func() { got = tensor.Scope(f).Ints() })
			if len(got) != len(want) || name == "Nonzero" && !slices.Equal(got, want) {
				t.Errorf("%s gives %d elements, which are not the %d that were chosen", name, len(got), len(want))
			}
			if peak > 6*size {
				t.Errorf("%s takes %d bytes for each element", name, peak/size)
			}
		}
		return nil
	})
}

func TestAMaskMayChooseNothingOrEverything(t *testing.T) {
	for _, size := range []int{3, 100, 4096, 4097, 1<<17 + 1} {
		for _, count := range []int{0, 1, size} {
			at := tensor.Arange(size)
			if got := at.MaskedSelect(at.GreaterEqual(size - count)).Ints(); !slices.Equal(got, at.Ints()[size-count:]) {
				t.Errorf("the last %d of %d gave %d elements", count, size, len(got))
			}
		}
	}
}

// With all elements selected, a run is the estimate's upper bound.
func TestEstimatesOfSortsAndMasksAgreeWithRuns(t *testing.T) {
	x := tensor.Rand(3, 1<<17+1).Add(1).CPU().GPU()
	for name, work := range map[string]func() T{
		"Sort":         func() T { return x.Sort(1) },
		"ArgSort":      func() T { return x.Reshape(-1, 9).ArgSort(0) },
		"Median":       func() T { return x.Median(0) },
		"Nonzero":      x.Nonzero,
		"MaskedSelect": func() T { return x.MaskedSelect(x.Greater(0)) },
	} {
		gpumem.EmptyCache()
		e := tensor.Estimate(work)
		gpumem.ResetPeak()
		tensor.Scope(func() T {
			compute(t, tensor.Scope(work))
			return nil
		})
		if peak := gpumem.Peak(); peak != e.Peak {
			t.Errorf("%s: estimated %d, measured %d", name, e.Peak, peak)
		}
	}
}

func TestGradientsOfSortsAndMasks(t *testing.T) {
	for name, f := range map[string]unary{
		"Sort":         func(x T) T { return x.Sort(0).Mul(x.Sort(1)) },
		"TopK":         func(x T) T { values, _ := x.Reshape(2, 3, 2).TopK(2, 1); return values },
		"Median":       func(x T) T { return x.Median(0).Mul(x.Median()) },
		"Quantile":     func(x T) T { return x.Quantile(0.3, 1) },
		"MaskedSelect": func(x T) T { return x.Max(0).MaskedSelect(x.Greater(0.1)) },
	} {
		t.Run(name, func(t *testing.T) { assertGradients(t, ofOne(f), wave(false, 3, 4)) })
	}
}
