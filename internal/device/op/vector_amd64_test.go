package op

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"gokernel/internal/dtype"
)

var edges = []float64{
	0, math.Copysign(0, -1), 1, -1, 0.5, -2.5, math.Inf(1), math.Inf(-1), math.NaN(), math.Pi, math.Pi / 2,
	math.MaxFloat32, -math.MaxFloat64, 1e-40, 5e-324, 88.7, 88.8, -87.5, -103.9, -104.1, 709.4, 709.8, -708.5, -745, -747,
	hugeAngle, hugeAngle - 64, -1e22, 1 << 31, -1 << 31,
}

// sample has stretches of usual numbers, which a kernel takes, between stretches of edge cases.
func sample(random *rand.Rand, name string, d dtype.DType, operand, n int) []byte {
	parts := make([]float64, 2*n)
	for i := range parts {
		parts[i] = random.NormFloat64() * math.Pow(10, float64(random.IntN(5)-2))
		if i/128%2 == 1 && random.IntN(2) == 0 {
			parts[i] = edges[random.IntN(len(edges))]
		}
	}
	for i := 2*n - 1; i > 3*n/2 && d.Kind() == dtype.Complex; i -= 2 { // the last ones are real
		parts[i] = edges[random.IntN(2)]
	}
	elements, source := make([]byte, n*d.Size()), unsafe.Pointer(&parts[0])
	out := unsafe.Pointer(&elements[0])
	switch {
	case d.Kind() == dtype.Complex:
		Converter(f64, d.Real())(2*n, out, source, nil, nil)
	case d == i64 && (name == "Quotient" || name == "Remainder" || name == "Wrap" || name == "Nearest" && operand == 2):
		for i, x := range parts[:n] { // positions are not negative, and lengths are positive
			array[int64](out, n)[i] = saturate(min(math.Abs(x), 1<<60)) + int64(operand-1)
		}
	default:
		Converter(f64, d)(n, out, source, nil, nil)
	}
	return elements
}

func run(f Func, types signature, out []byte, operands [3][]byte, from, to int) {
	at := func(elements []byte, d dtype.DType) unsafe.Pointer { return unsafe.Pointer(&elements[from*d.Size()]) }
	f(to-from, at(out, types[0]), at(operands[0], types[1]), at(operands[1], types[2]), at(operands[2], types[3]))
}

func widened(elements []byte, d dtype.DType) []complex128 {
	wide := make([]complex128, len(elements)/d.Size())
	Converter(d, c128)(len(wide), unsafe.Pointer(&wide[0]), unsafe.Pointer(&elements[0]), nil, nil)
	return wide
}

// agree tells the zeros apart, but not the NaNs.
func agree(got, want complex128, tolerance float64) bool {
	part := func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || x != x && y != y || x != y && !math.IsInf(y, 0) && math.Abs(x-y) <= tolerance
	}
	return part(real(got), real(want)) && part(imag(got), imag(want))
}

func TestKernelsAgreeWithPlainGoWhereverAnElementLies(t *testing.T) {
	const n = 2000
	random := rand.New(rand.NewPCG(1, 2))
	for _, r := range replacements {
		var operands [3][]byte
		for i := range operands {
			operands[i] = sample(random, r.name, r.types[i+1], i+1, n)
		}
		result := r.types[0]
		plain, whole, pieces := make([]byte, n*result.Size()), make([]byte, n*result.Size()), make([]byte, n*result.Size())
		run(r.plain, r.types, plain, operands, 0, n)
		run(r.fast, r.types, whole, operands, 0, n)
		inputs := widened(operands[0], r.types[1])
		if result.Size() == r.types[1].Size() { // in place
			pieces = operands[0]
		}
		for from, to := 0, 0; from < n; from = to {
			to = min(from+1+random.IntN(70), n)
			run(r.fast, r.types, pieces, operands, from, to)
		}
		if result.Kind() < dtype.Float && (!slices.Equal(whole, plain) || !slices.Equal(pieces, plain)) {
			t.Errorf("%s of %v differs from plain Go", r.name, r.types[1])
		}
		got, again := widened(whole, result), widened(pieces, result)
		for i, want := range widened(plain, result) {
			tolerance := 0.0
			if !r.exact && result.Real() == f32 {
				tolerance = max(0x1p-23*cmplx.Abs(want), 0x1p-149)
			} else if !r.exact { // package math reduces an angle less exactly than the kernel does
				tolerance = max((0x1p-50+0x1p-80*min(cmplx.Abs(inputs[i]), hugeAngle))*cmplx.Abs(want), 5e-324, 0x1p-90*float64(truth(r.name != "Exp")))
			}
			if !agree(got[i], want, tolerance) || !agree(again[i], got[i], 0) {
				t.Errorf("%s of %v %v is %v or %v, and should be %v", r.name, r.types[1], inputs[i], got[i], again[i], want)
				break
			}
		}
	}
}

func TestSeriesAreExactWhereTheAnswerIsWhole(t *testing.T) {
	for _, c := range []struct {
		o       *Op
		x, want float64
	}{{Exp, 0, 1}, {Log, 1, 0}, {Sigmoid, 0, 0.5}, {Tanh, 30, 1}, {Cos, 0, 1}, {Cos, math.Pi, -1}, {Sin, math.Pi / 2, 1}, {Sin, -math.Pi / 2, -1}} {
		double, single := c.x, float32(c.x)
		c.o.CPU[f64](1, unsafe.Pointer(&double), unsafe.Pointer(&double), nil, nil)
		c.o.CPU[f32](1, unsafe.Pointer(&single), unsafe.Pointer(&single), nil, nil)
		if double != c.want || float64(single) != c.want {
			t.Errorf("%s(%v) is %v, and %v in Float32", c.o.Name, c.x, double, single)
		}
	}
}

// BenchmarkKernels gives the time for a block of 1,024 elements.
func BenchmarkKernels(b *testing.B) {
	const n = 1024
	for _, r := range replacements {
		var operands [3][]byte
		for i := range operands {
			operands[i] = slices.Repeat(sample(rand.New(rand.NewPCG(1, 2)), r.name, r.types[i+1], i+1, 64), n/64)
		}
		out := make([]byte, n*r.types[0].Size())
		for name, f := range map[string]Func{"vector": r.fast, "plain": r.plain} {
			b.Run(fmt.Sprintf("%s/%v-%v/%s", r.name, r.types[1], r.types[0], name), func(b *testing.B) {
				for b.Loop() {
					run(f, r.types, out, operands, 0, n)
				}
			})
		}
	}
}
