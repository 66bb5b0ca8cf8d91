package tensor_test

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gokernel/tensor"
)

type T = *tensor.Tensor

func TestElementwiseFunctions(t *testing.T) {
	cases := map[string]struct {
		got  func(x T) T
		want func(z complex128) complex128
	}{
		"Neg":  {T.Neg, func(z complex128) complex128 { return -z }},
		"Exp":  {T.Exp, cmplx.Exp},
		"Sin":  {T.Sin, cmplx.Sin},
		"Cos":  {T.Cos, cmplx.Cos},
		"Conj": {T.Conj, cmplx.Conj},
		"Abs":  {T.Abs, func(z complex128) complex128 { return complex(cmplx.Abs(z), 0) }},
		"Sqrt": {func(x T) T { return x.Add(1.5).Sqrt() }, func(z complex128) complex128 { return cmplx.Sqrt(z + 1.5) }},
		"Log":  {func(x T) T { return x.Add(1.5).Log() }, func(z complex128) complex128 { return cmplx.Log(z + 1.5) }},
		"Div":  {func(x T) T { return x.Div(x.Mul(0.5i).Add(0.1)) }, func(z complex128) complex128 { return z / (z*0.5i + 0.1) }},
		"complex Sqrt": {
			func(x T) T { return x.Add(1.5i).Sqrt() }, func(z complex128) complex128 { return cmplx.Sqrt(z + 1.5i) },
		},
	}
	for name, c := range cases {
		for d, tolerance := range inexactTypes {
			t.Run(name+"/"+d.String(), func(t *testing.T) {
				a := wave(d.IsComplex(), 7, 3)
				assertClose(t, c.got(a.tensor(d)), build(a.shape, func(at []int) complex128 { return c.want(a.at(at)) }), 10*tolerance)
			})
		}
	}
}

func TestPromotionIsPyTorchs(t *testing.T) {
	of := func(d tensor.DType) T { return d.Ones(2) }
	for i, c := range []struct {
		got  T
		want tensor.DType
	}{
		{of(tensor.Uint8).Add(1), tensor.Uint8},
		{of(tensor.Uint16).Mul(0.5), tensor.Float32},
		{of(tensor.Bool).Add(1), tensor.Int64},
		{of(tensor.Int64).Div(2), tensor.Float32},
		{of(tensor.Int64).Add(of(tensor.Float32)), tensor.Float32},
		{of(tensor.Uint8).Add(of(tensor.Int16)), tensor.Int16},
		{of(tensor.Float64).Mul(1i), tensor.Complex128},
		{of(tensor.Float64).Add(of(tensor.Complex64)), tensor.Complex128},
		{of(tensor.Float32).Add(of(tensor.Float64).Sum()), tensor.Float32},
		{of(tensor.Int32).Add(of(tensor.Float64).Sum()), tensor.Float64},
		{of(tensor.Uint8).Sum(), tensor.Int64},
		{of(tensor.Uint8).Max(), tensor.Uint8},
		{of(tensor.Uint16).Mean(), tensor.Float32},
		{of(tensor.Complex128).Norm(), tensor.Float64},
		{of(tensor.Int32).FFT(), tensor.Complex64},
		{tensor.Full(3, 2), tensor.Float32},
		{tensor.FromSlice([]float64{1}), tensor.Float64},
	} {
		if c.got.DType() != c.want {
			t.Errorf("case %d is %v, want %v", i, c.got.DType(), c.want)
		}
	}
}

func TestIntegersAndSpecialValues(t *testing.T) {
	nan := math.NaN()
	bytes, floats := tensor.FromSlice([]uint8{0, 100, 200}), tensor.FromSlice([]float64{-2.7, nan, 0, 2.7})
	assertValues(t, bytes.Add(100).Div(2), tensor.Float32, 50, 100, 22)
	assertValues(t, bytes.Minimum(150), tensor.Uint8, 0, 100, 150)
	assertValues(t, bytes.Sum(), tensor.Int64, 300)
	assertValues(t, tensor.Float64.Full(7, 3).Mean(), tensor.Float64, 7)
	assertValues(t, bytes.To(tensor.Bool).Roll(1, 0), tensor.Bool, 1, 0, 1)
	assertValues(t, tensor.FromSlice([]int16{-5, 3}).PadTo(5).Abs(), tensor.Int16, 0, 5, 3, 0, 0)
	assertValues(t, tensor.Uint16.Full(65535.9, 1), tensor.Uint16, 65535)
	assertValues(t, floats.To(tensor.Int32), tensor.Int32, -2, 0, 0, 2)
	assertValues(t, floats.Maximum(0), tensor.Float64, 0, nan, 0, 2.7)
	assertValues(t, floats.Sign(), tensor.Float64, -1, nan, 0, 1)
	assertValues(t, floats.Min(), tensor.Float64, nan)
	assertValues(t, tensor.FromSlice([]float32{3 << 100, 4 << 100}).Norm(), tensor.Float32, 5<<100)
}

func TestEmptyTensors(t *testing.T) {
	empty := tensor.Zeros(0, 2)
	assertValues(t, empty.Add(1).Roll(1, 0).CPU(), tensor.Float32)
	assertValues(t, empty.Sum(0), tensor.Float32, 0, 0)
	assertValues(t, empty.Mean(), tensor.Float32, math.NaN())
	assertValues(t, empty.PadTo(1, 2), tensor.Float32, 0, 0)
	assertValues(t, empty.Permute(1, 0).MatMul(empty), tensor.Float32, 0, 0, 0, 0)
	assertValues(t, empty.FFT().Abs(), tensor.Float32)
}

func TestSlicesAndCentring(t *testing.T) {
	x := tensor.Float32.FromSlice([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, 2, 5)
	row := x.Slice(tensor.At(-1))
	assertValues(t, row, tensor.Float32, 5, 6, 7, 8, 9)
	assertValues(t, x.Slice(tensor.All, tensor.At(2)), tensor.Float32, 2, 7)
	assertValues(t, row.Slice(tensor.Span(3, 0).Step(-2)), tensor.Float32, 8, 6)
	assertValues(t, row.Slice(tensor.Span(4, 2)), tensor.Float32)
	assertValues(t, row.PadTo(8).IFFTShift(), tensor.Float32, 7, 8, 9, 0, 0, 0, 5, 6)
	assertValues(t, x.PadTo(7, 8).CropTo(2, 5), tensor.Float32, x.Float64s()...)
	assertValues(t, row.FFTShift(), tensor.Float32, 8, 9, 5, 6, 7)
	assertValues(t, row.IFFTShift(), tensor.Float32, 7, 8, 9, 5, 6)
}

func TestLongReductionsAreAccurate(t *testing.T) {
	const n = 1<<22 + 3
	tenth := float64(float32(0.1))
	assertValues(t, tensor.Full(0.1, n).Sum(), tensor.Float32, float64(float32(n*tenth)))
	rows := tensor.Int64.Ones(3, 70001).Mul(tensor.FromSlice([]int{1, 2, 3}, 3, 1))
	assertValues(t, rows.Sum(1), tensor.Int64, 70001, 140002, 210003)
	assertValues(t, rows.Sum(0).Min(), tensor.Int64, 6)
	assertValues(t, rows.Neg().Max(-1), tensor.Int64, -1, -2, -3)
	wide := wave(false, 100, 300)
	assertClose(t, wide.tensor(tensor.Float32).SumKeep(0), wide.fold(0, func(x, y complex128) complex128 { return x + y }), 1e-6)
}

func TestTransformsMatchTheDefinition(t *testing.T) {
	for d, tolerance := range inexactTypes {
		for _, shape := range [][]int{{1, 1}, {4, 1}, {1, 5}, {6, 8}, {2, 7, 13}} {
			t.Run(fmt.Sprint(d, shape), func(t *testing.T) {
				a, last := wave(d.IsComplex(), shape...), len(shape)-1
				rows, columns := shape[last-1], shape[last]
				x, spectrum := a.tensor(d), a.dft(last, -1).dft(last-1, -1)
				assertClose(t, x.FFT(), a.dft(last, -1), tolerance)
				assertClose(t, x.IFFT(tensor.NormForward), a.dft(last, 1), tolerance)
				assertClose(t, x.FFT2(tensor.NormOrtho), spectrum.times(1/math.Sqrt(float64(rows*columns))), tolerance)
				assertClose(t, x.FFT2().IFFT2(), a, tolerance)
				if !d.IsComplex() {
					half, want := x.RFFT2(), spectrum.along(last, columns/2+1, func(i int) int { return i })
					assertClose(t, half, want, tolerance)
					assertClose(t, half.IRFFT2(rows, columns), a, tolerance)
					assertClose(t, half, want, tolerance) // the inverse has not overwritten it
					assertClose(t, x.RFFT().IRFFT(columns), a, tolerance)
				}
			})
		}
	}
}

func TestMatMul(t *testing.T) {
	for d, tolerance := range inexactTypes {
		for _, c := range [][3][]int{
			{{3, 4}, {4, 5}, {3, 5}},
			{{2, 3, 4}, {4, 5}, {2, 3, 5}},
			{{3, 4}, {2, 4, 5}, {2, 3, 5}},
			{{2, 1, 3, 4}, {3, 4, 1}, {2, 3, 3, 1}},
		} {
			a, b := wave(d.IsComplex(), c[0]...), wave(d.IsComplex(), c[1]...)
			want := build(c[2], func(at []int) (total complex128) {
				for k := range 4 {
					left, right := slices.Clone(at), slices.Clone(at)
					left[len(at)-1], right[len(at)-2] = k, k
					total += a.at(left) * b.at(right)
				}
				return total
			})
			assertClose(t, a.tensor(d).MatMul(b.tensor(d)), want, tolerance)
		}
	}
	matrix, vector := tensor.Float32.FromSlice([]int{1, 2, 3, 4}, 2, 2), tensor.Float32.FromSlice([]int{1, 10})
	assertValues(t, matrix.MatMul(vector), tensor.Float32, 21, 43)
	assertValues(t, vector.MatMul(matrix), tensor.Float32, 31, 42)
	assertValues(t, vector.MatMul(vector), tensor.Float32, 101)
}

func TestRandomNumbers(t *testing.T) {
	tensor.Seed(7)
	first, second := tensor.Rand(3).Float64s(), tensor.Rand(3).Float64s()
	tensor.Seed(7)
	if again := tensor.Rand(3).Float64s(); !slices.Equal(first, again) || slices.Equal(first, second) {
		t.Errorf("drew %v, then %v, and %v after the same seed", first, second, again)
	}
	const n = 1 << 18
	uniform, normal := tensor.Rand(n), tensor.Randn(n)
	for name, c := range map[string]struct {
		got  T
		want float64
	}{
		"uniform mean":     {uniform.Mean(), 0.5},
		"uniform max":      {uniform.Max(), 1},
		"normal mean":      {normal.Mean(), 0},
		"normal variance":  {normal.Mul(normal).Mean(), 1},
		"neighbours":       {normal.Mul(normal.Roll(1, 0)).Mean(), 0},
		"complex variance": {tensor.Complex128.Randn(n).Norm().Div(math.Sqrt(n)), 1},
	} {
		if got := c.got.Item(); math.Abs(got-c.want) > 0.01 {
			t.Errorf("%s is %v, want about %v", name, got, c.want)
		}
	}
}

func TestMisuseNamesShapesAndTypes(t *testing.T) {
	x := tensor.Zeros(3, 4)
	for want, call := range map[string]func(){
		"Add: the shapes of Float32[3 4] and Float32[5] do not broadcast": func() { x.Add(tensor.Ones(5)) },
		"must be a tensor or a Go number, not string":                     func() { x.Mul("2") },
		"the tensor is nil":                                      func() { x.Sub((T)(nil)) },
		"bring the copy back with GPU()":                         func() { x.Add(x.CPU()) },
		"12 elements, which do not fit shape [5 -1]":             func() { x.Reshape(5, -1) },
		"Float32[3 4] has no axis 2":                             func() { x.Sum(2) },
		"axis 1 of Float32[3 4] is given twice":                  func() { x.Mean(1, -1) },
		"index 3 is outside axis 0":                              func() { x.Slice(tensor.At(3)) },
		"300 is out of range for Uint8":                          func() { x.To(tensor.Uint8).Maximum(300) },
		"Neg: not defined on Bool":                               func() { x.To(tensor.Bool).Neg() },
		"do not fit shape [-1 0]":                                func() { tensor.Zeros(0, 3).Reshape(-1, 0) },
		"negative length":                                        func() { tensor.Zeros(2, -1) },
		"too large for any memory":                               func() { tensor.Zeros(1<<40, 1<<40) },
		"Maximum: not defined on Complex64":                      func() { x.FFT().Maximum(0) },
		"needs a spectrum of shape [3 3]":                        func() { x.FFT().IRFFT2(3, 4) },
		"Complex64[3 4] is not real; use FFT2":                   func() { x.FFT().RFFT2() },
		"their shapes do not match":                              func() { x.MatMul(x) },
		"has 12 elements, not one":                               func() { x.Item() },
		"too short to pad by 3 and 0":                            func() { tensor.Zeros(0).PadAxis(0, 3, 0, tensor.PadReflect) },
		"CropTo makes it smaller":                                func() { x.PadTo(2, 8) },
		"have different lengths, 1 and 2":                        func() { tensor.FromSlice([][]int{{1}, {2, 3}}) },
		"Float32[3 4] and Float32[4] differ in more than axis 0": func() { tensor.Cat(0, x, tensor.Ones(4)) },
		"Float32[3 4] and Float32[4] have different shapes":      func() { tensor.Stack(0, x, tensor.Ones(4)) },
		"give the axes to sum over, or use MatMul":               func() { x.Dot(tensor.Ones(4)) },
		"Float32[3] does not broadcast to shape [4]":             func() { x.WithSlice(tensor.Ones(3), tensor.At(0)) },
		"cannot hold complex numbers":                            func() { x.WithSlice(1i) },
		"or be the one Ellipsis":                                 func() { x.Slice(tensor.Ellipsis, tensor.Ellipsis) },
		"index must be of an integer type, not Float32":          func() { x.IndexSelect(0, x) },
		"be no longer on any but axis 0":                         func() { x.Gather(0, tensor.Int64.Zeros(1, 5)) },
		"axis 0 of Float32[3 4] does not have length 1":          func() { x.Squeeze(0) },
		"are not one number, or pairs":                           func() { x.Pad(tensor.PadZero, 1, 2, 3) },
		"in steps of 0":                                          func() { tensor.Arange(0, 5, 0) },
		"over 2 axes, and got the axes [0]":                      func() { x.FFT2(tensor.FFTAxes(0)) },
		"the matrix is singular":                                 func() { tensor.Ones(2, 2).Solve(tensor.Ones(2)) },
		"is not Uint8 or Uint16":                                 func() { x.ToImage() },
		"[]string is not a slice of":                             func() { tensor.FromSlice([]string{"a"}) },
	} {
		var typed *tensor.Error
		if err := panicOf(call); !errors.As(err, &typed) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStringShowsTheEnds(t *testing.T) {
	counting := make([]int, 300)
	for i := range counting {
		counting[i] = i
	}
	for want, x := range map[string]T{
		"1.5 Float32[] on host":         tensor.Full(1.5),
		"[1+2i] Complex64[1] on host":   tensor.Full(1+2i, 1),
		"[] Float32[0 3] on host":       tensor.Zeros(0, 3),
		"[ true false] Bool[2] on host": tensor.FromSlice([]bool{true, false}),
		"[[  0   1   2 ... 147 148 149]\n [150 151 152 ... 297 298 299]]\nInt64[2 150] on host": tensor.FromSlice(counting, 2, -1),
	} {
		if got := x.CPU().String(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestSaveThenLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.npy")
	want := wave(true, 3, 5)
	if err := tensor.Save(path, want.tensor(tensor.Complex128)); err != nil {
		t.Fatal(err)
	}
	loaded, err := tensor.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	assertClose(t, loaded, want, 0)
	if _, err := tensor.Load(path + ".missing"); err == nil || !strings.Contains(err.Error(), "x.npy.missing") {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestOperationsTakeEmptyTensorsAndScalars(t *testing.T) {
	empty, none := tensor.Zeros(0, 3), tensor.Int64.Zeros(0)
	for i, c := range []struct {
		got   T
		shape []int
	}{
		{tensor.Cat(0, empty, tensor.Ones(2, 3), empty), []int{2, 3}},
		{empty.Flip().Diff(0).CumSum(0).Pad(tensor.PadZero, 1), []int{2, 5}},
		{empty.IndexSelect(0, none).IndexAdd(0, none, 1).WithSlice(1).Resize(0, 5), []int{0, 5}},
		{empty.Transpose(0, 1).MatMul(empty).ScatterAdd(0, none.Reshape(0, 1), 1), []int{3, 3}},
		{empty.ArgMax(1), []int{0}},
		{empty.Var(0).Add(empty.All()), []int{3}},
		{tensor.Eye(0).Solve(empty), []int{0, 3}},
		{tensor.Stack(0, tensor.Ones(), tensor.Ones().WithSlice(2).ArgMin().Flip()), []int{2}},
	} {
		if got := read(c.got); !slices.Equal(got.shape, c.shape) {
			t.Errorf("case %d has shape %v, want %v", i, got.shape, c.shape)
		}
	}
}

func TestAThousandTensorsJoin(t *testing.T) {
	assertReleasesEverything(t, func() {
		var parts []T
		for i := range 1000 {
			parts = append(parts, tensor.FromSlice([]int{i}))
		}
		assertValues(t, tensor.Cat(0, parts...), tensor.Int64, tensor.Arange(1000).Float64s()...)
	})
}

func TestRandIntCoversItsRange(t *testing.T) {
	tensor.Seed(1)
	counts := tensor.Zeros(5).IndexAdd(0, tensor.Int16.RandInt(-2, 3, 50000), 1)
	if worst := counts.Sub(10000).Abs().Max().Item(); worst > 400 {
		t.Errorf("the counts are %v", counts)
	}
}
