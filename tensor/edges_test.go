package tensor_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

func TestZerosHaveNumPysSigns(t *testing.T) {
	x := tensor.FromSlice([]float64{math.Copysign(0, -1), 0, -1, 1})
	negative := x.Slice(tensor.Span(0, 1))
	for want, got := range map[string]T{
		"[-0 -0 0 -1 1]":   tensor.Cat(0, negative, x),
		"[-0 -0 -0 -0 -0]": tensor.Cat(0, slices.Repeat([]T{negative.To(tensor.Float32)}, 5)...),
		"[-0 -0]":          tensor.Stack(0, negative, negative).To(tensor.Float32),
		"[0 0 -1 1]":       x.Sign(),
		"[0 0 0 0]":        x.Mod(1),
		"[-0 -0 -0 -0]":    x.Mod(-1),
		"[-0 0 -1 0]":      x.FloorDiv(2),
	} {
		if text := fmt.Sprint(got.Float64s()); text != want {
			t.Errorf("got %s, want %s", text, want)
		}
	}
	below := tensor.Complex(-1, negative)
	assertValues(t, tensor.Cat(0, below, below.Conj()).Angle().Sign(), tensor.Float64, -1, 1)
}

func TestFunctionsKeepTheirDigitsAtTheExtremes(t *testing.T) {
	z := func(value complex128) T { return tensor.Complex128.Full(value) }
	for i, c := range []struct {
		got  T
		want complex128
	}{
		{z(1e10i).Asin(), complex(0, math.Log(2e10))},
		{z(1e10i).Acos(), complex(math.Pi/2, -math.Log(2e10))},
		{z(2i).Atan(), complex(math.Pi/2, math.Log(3)/2)},
		{z(complex(1e-9, -1)).Atan().Imag(), complex(-math.Log(2e9)/2, 0)},
		{tensor.Float64.Full(0x1p-1070).Log(), -1070 * math.Ln2},
		{tensor.Float64.Full(0x1p-1070).Log10(), -1070 * math.Ln2 * math.Log10E},
		{tensor.Polar(tensor.Float64.Ones(1), tensor.Ones(1)), cmplx.Exp(1i)},
		{tensor.Int64.Full(1<<62, 4).Mean(), 1 << 62},
	} {
		if got := c.got.Complex128s()[0]; !(cmplx.Abs(got-c.want) <= 1e-14*cmplx.Abs(c.want)) {
			t.Errorf("case %d gave %v, want %v", i, got, c.want)
		}
	}
}

func TestRunningTotalsAreRoundedOnce(t *testing.T) {
	x := tensor.Rand(100_003)
	want, total := x.Float32s(), 0.0
	for i, element := range want {
		total += float64(element)
		want[i] = float32(total)
	}
	if !slices.Equal(x.CumSum(0).Float32s(), want) {
		t.Error("they differ from the exact totals, rounded")
	}
	for length := 1; length < 70; length += 3 {
		x := counting(typesOfEachSize[length%len(typesOfEachSize)], 2, length, 1+length*length/7)
		assertClose(t, x.CumSum(1).PadAxis(1, 1, 0).Diff(1), read(x), 0)
	}
}

func TestGradientsAreZeroWhereNormsAndAnglesHaveNone(t *testing.T) {
	for _, c := range []struct {
		f       unary
		x, want []float64
	}{
		{func(x T) T { return x.VectorNorm(3) }, []float64{0, 0}, []float64{0, 0}},
		{func(x T) T { return x.VectorNorm(0.5) }, []float64{0, 1}, []float64{0, 1}},
		{func(x T) T { return x.Atan2(x).Sum() }, []float64{0, 1}, []float64{0, 0}},
		{func(x T) T { return x.Atan2(0x1p-600).Sum() }, []float64{0}, []float64{0x1p600}},
	} {
		_, g := tensor.ValueAndGrad(ofOne(c.f), tensor.FromSlice(c.x))
		assertValues(t, g[0], tensor.Float64, c.want...)
	}
}

func TestAnAssignedValueMayHaveMoreAxesOfLengthOne(t *testing.T) {
	assertValues(t, tensor.Zeros(2, 2).WithSlice(tensor.Ones(1, 1, 2), tensor.At(1)), tensor.Float32, 0, 0, 1, 1)
}

func TestWhatWouldBeLostSilentlyIsRefused(t *testing.T) {
	bytes, index := tensor.Uint8.Zeros(2), tensor.Arange(2)
	for want, f := range map[string]func(){
		"WithSlice: 300.5 is out of range":             func() { bytes.WithSlice(300.5) },
		"IndexAdd: Uint8[2] cannot hold sums of float": func() { bytes.IndexAdd(0, index, 0.5) },
		"ScatterAdd: Int64[2] cannot hold sums":        func() { index.ScatterAdd(0, index, tensor.Ones(2)) },
		"Clamp: not defined on Complex64":              func() { tensor.Complex64.Ones(2).Clamp(0, nil) },
		"Float32[2 3] for Int64[2]:":                   func() { tensor.Ones(2, 3).Solve(index) },
		"Meshgrid: of Int64[2] and Int64[2], one":      func() { tensor.Meshgrid(index, index.CPU()) },
	} {
		if err := panicOf(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBatchesOfMatricesOnTheHostLookForInterrupts(t *testing.T) {
	pool, _ := engine.OpenPool(nil)
	defer pool.Close()
	polls, batch := 0, tensor.Eye(2).Broadcast(5, 2, 2).CPU()
	pool.OnPoll(func() { polls++ })
	batch.SVD()
	batch.Solve(batch)
	if pool.Drain(0); polls != 10 {
		t.Errorf("%d looks in two batches of five", polls)
	}
}

func TestFullConvertsAsToDoes(t *testing.T) {
	assertValues(t, tensor.Uint8.Full(-1), tensor.Uint8, 255)
	assertValues(t, tensor.Float32.Full(2+1i), tensor.Float32, 2)
}
