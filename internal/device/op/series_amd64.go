package op

import (
	"math"
	"math/cmplx"
	"sync"
	"unsafe"

	"gokernel/internal/dtype"
)

// The kernels of Exp, Sin and Cos sum Taylor series, and come within about one unit in the last place. They do
// not round as package math does, so an element must get the same treatment wherever it lies in an array.

var (
	// These have the greatest and the least argument worth computing; log₂ e; log 2 in two parts; the k of a result that
	// vanishes; the number that turns k into an exponent; and then 1/0!, 1/1! and so on.
	expSingleConstants [15]float32
	expDoubleConstants [21]float64

	// turnConstants has hugeAngle; 2/π; π/2 in three parts; the number that puts k in the low bits; the
	// coefficients of the sine and the cosine in turn, from those of r and 1; 1/π; and a half.
	turnConstants = [26]float64{hugeAngle, 2 / math.Pi, halfPiHigh, halfPiLow, math.Pi/2 - halfPiHigh - halfPiLow, 0x1.8p52, 24: 1 / math.Pi, 0.5}
)

const (
	hugeAngle             = 1 << 29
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
	for o, kernels := range map[*Op][2]kernel{Exp: {expSingles, expDoubles}, Sin: {sinSingles, sinDoubles}, Cos: {cosSingles, cosDoubles}} {
		approximate(o, f32, series[float32](kernels[0], o.CPU[f32], o != Exp))
		approximate(o, f64, series[float64](kernels[1], o.CPU[f64], o != Exp))
	}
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

// A pointer that is passed to a func value escapes, so scratch memory is pooled.
var idleChunks = sync.Pool{New: func() any { return new([3][chunkLength]float64) }}

// series pads what the kernel leaves, and has it do that too, but for huge angles.
func series[T float32 | float64](k kernel, plain Func, ofAngles bool) Func {
	return func(n int, out, a, _, _ unsafe.Pointer) {
		for results, xs := array[T](out, n), array[T](a, n); len(xs) > 0; {
			done := k(len(xs), unsafe.Pointer(&results[0]), unsafe.Pointer(&xs[0]), nil, nil)
			if done == len(xs) {
				return
			}
			results, xs = results[done:], xs[done:]
			chunk := idleChunks.Get().(*[3][chunkLength]float64)
			padded, rest := (*[seriesLanes]T)(unsafe.Pointer(chunk)), xs[:min(len(xs), seriesLanes)]
			usual := func(x T) bool { return !ofAngles || math.Abs(float64(x)) < hugeAngle }
			clear(padded[:])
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
			idleChunks.Put(chunk)
			results, xs = results[len(rest):], xs[len(rest):]
		}
	}
}

// complexExp works in double precision, and leaves what is not finite to cmplx.
func complexExp[T complex64 | complex128](n int, out, a, _, _ unsafe.Pointer) {
	chunk := idleChunks.Get().(*[3][chunkLength]float64)
	defer idleChunks.Put(chunk)
	scales, sines, cosines := &chunk[0], &chunk[1], &chunk[2]
	for start := 0; start < n; start += chunkLength {
		results, zs := array[T](out, n)[start:], array[T](a, n)[start:min(start+chunkLength, n)]
		for i, z := range zs {
			scales[i], sines[i] = real(complex128(z)), imag(complex128(z))
		}
		Exp.CPU[f64](len(zs), unsafe.Pointer(scales), unsafe.Pointer(scales), nil, nil)
		Cos.CPU[f64](len(zs), unsafe.Pointer(cosines), unsafe.Pointer(sines), nil, nil)
		Sin.CPU[f64](len(zs), unsafe.Pointer(sines), unsafe.Pointer(sines), nil, nil)
		for i, z := range zs {
			if y := complex(scales[i]*cosines[i], scales[i]*sines[i]); math.Abs(real(y)) <= math.MaxFloat64 {
				results[i] = T(y)
			} else {
				results[i] = T(cmplx.Exp(complex128(z)))
			}
		}
	}
}
