package op

import (
	"math"
	"sync"
	"unsafe"

	"gokernel/internal/device/vector"
	"gokernel/internal/dtype"
)

// The kernels of Exp, Log, Sin and Cos sum series, and come within about one unit in the last place. They do
// not round as package math does, so an element must get the same treatment wherever it lies in an array.

var (
	// These have the greatest and the least argument worth computing; log₂ e; log 2 in two parts; the k of a result that
	// vanishes; the number that turns k into an exponent; and then 1/0!, 1/1! and so on.
	expSingleConstants [15]float32
	expDoubleConstants [21]float64

	// turnConstants has hugeAngle; 2/π; π/2 in three parts; the number that puts k in the low bits; the
	// coefficients of the sine and the cosine in turn, from those of r and 1; 1/π; and a half.
	turnConstants = [26]float64{hugeAngle, 2 / math.Pi, halfPiHigh, halfPiLow, math.Pi/2 - halfPiHigh - halfPiLow, 0x1.8p52, 24: 1 / math.Pi, 0.5}

	// logConstants has the ends of the range; the bits of 1 less those of √½; 1; 2⁵², and that plus the exponent's
	// bias; log 2 in two parts; and the coefficients.
	logConstants = [...]float64{ //nolint:unused // the assembly reads it
		leastNormal, math.Inf(1), math.Float64frombits(math.Float64bits(1) - math.Float64bits(math.Sqrt2/2)), 1,
		0x1p52, 0x1p52 + 1023, ln2Double, math.Ln2 - ln2Double,
		2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3,
	}
)

const (
	hugeAngle             = 1 << 29
	leastNormal           = 0x1p-1022
	halfPiHigh, halfPiLow = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54
	ln2Single, ln2Double  = 0x1.62e43p-1, 0x1.62e42fefa39efp-1
)

func replaceSeries() {
	expSingleConstants = [...]float32{89, -104, math.Log2E, ln2Single, math.Ln2 - ln2Single, -2 * 127, 0x1.8p23 + 127, 14: 0}
	expDoubleConstants = [...]float64{710, -746, math.Log2E, ln2Double, math.Ln2 - ln2Double, -2 * 1023, 0x1.8p52 + 1023, 20: 0}
	for n, factorial := 0, 1.0; n < 18; n, factorial = n+1, factorial*float64(n+1) {
		if 7+n < len(expSingleConstants) {
			expSingleConstants[7+n] = float32(1 / factorial)
		}
		if 7+n < len(expDoubleConstants) {
			expDoubleConstants[7+n] = 1 / factorial
		}
		turnConstants[6+(n^1)] = float64(1-n&2) / factorial
	}
	for _, s := range []struct {
		o                *Op
		singles, doubles kernel
		above, below     float64 // what the kernels take
	}{
		{Exp, expSingles, expDoubles, math.Inf(-1), math.Inf(1)}, {Log, logSingles, logDoubles, leastNormal, math.Inf(1)},
		{Sin, sinSingles, sinDoubles, -hugeAngle, hugeAngle}, {Cos, cosSingles, cosDoubles, -hugeAngle, hugeAngle},
	} {
		approximate(s.o, f32, series[float32](s.singles, s.o.CPU[f32], s.above, s.below))
		approximate(s.o, f64, series[float64](s.doubles, s.o.CPU[f64], s.above, s.below))
	}
	approximate(Sigmoid, f32, sigmoid[float32])
	approximate(Sigmoid, f64, sigmoid[float64])
	approximate(Tanh, f32, singleTanh)
	approximate(Pow, f32, singlePower)
	approximate(Exp, c64, complexExp[complex64])
	approximate(Exp, c128, complexExp[complex128])
}

func approximate(o *Op, d dtype.DType, f Func) {
	replacements = append(replacements, replacement{o.Name, f, o.CPU[d], o.signature(d), false})
	o.CPU[d] = f
}

const (
	seriesLanes = 32 // the most that a kernel takes at a time
	chunkLength = 256
)

type chunk [3][chunkLength]float64

// A pointer that is passed to a func value escapes, so scratch memory is pooled.
var idleChunks = sync.Pool{New: func() any { return new(chunk) }}

// series pads what the kernel leaves, and has it do that too, but for what is outside its range.
func series[T float32 | float64](k kernel, plain Func, above, below float64) Func {
	return func(n int, out, a, _, _ unsafe.Pointer) {
		for results, xs := array[T](out, n), array[T](a, n); len(xs) > 0; {
			done := k(len(xs), unsafe.Pointer(&results[0]), unsafe.Pointer(&xs[0]), nil, nil)
			if done == len(xs) {
				return
			}
			results, xs = results[done:], xs[done:]
			scratch := idleChunks.Get().(*chunk)
			padded, rest := (*[seriesLanes]T)(unsafe.Pointer(scratch)), xs[:min(len(xs), seriesLanes)]
			usual := func(x T) bool { return above < float64(x) && float64(x) < below }
			vector.Fill(padded[:], 1)
			for i, x := range rest {
				if usual(x) {
					padded[i] = x
				}
			}
			k(seriesLanes, unsafe.Pointer(padded), unsafe.Pointer(padded), nil, nil)
			for i, x := range rest {
				if usual(x) {
					results[i] = padded[i]
				} else {
					plain(1, unsafe.Pointer(&results[i]), unsafe.Pointer(&rest[i]), nil, nil)
				}
			}
			idleChunks.Put(scratch)
			results, xs = results[len(rest):], xs[len(rest):]
		}
	}
}
