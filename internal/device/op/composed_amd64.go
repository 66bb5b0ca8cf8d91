package op

import (
	"math"
	"math/cmplx"
	"unsafe"
)

// These functions are put together from the series, in double precision.

// inChunks visits a part of the results and of the first operand at a time, with scratch memory that is as long.
func inChunks[T any](n int, out, a unsafe.Pointer, visit func(start int, results, xs []T, scratch *chunk)) {
	scratch := idleChunks.Get().(*chunk)
	defer idleChunks.Put(scratch)
	for start := 0; start < n; start += chunkLength {
		end := min(start+chunkLength, n)
		visit(start, array[T](out, n)[start:end], array[T](a, n)[start:end], scratch)
	}
}

func (o *Op) ofDoubles(n int, out, a *[chunkLength]float64) {
	o.CPU[f64](n, unsafe.Pointer(out), unsafe.Pointer(a), nil, nil)
}

// complexExp leaves what is not finite to cmplx.
func complexExp[T complex64 | complex128](n int, out, a, _, _ unsafe.Pointer) {
	inChunks(n, out, a, func(_ int, results, zs []T, scratch *chunk) {
		scales, sines, cosines := &scratch[0], &scratch[1], &scratch[2]
		for i, z := range zs {
			scales[i], sines[i] = real(complex128(z)), imag(complex128(z))
		}
		Exp.ofDoubles(len(zs), scales, scales)
		Cos.ofDoubles(len(zs), cosines, sines)
		Sin.ofDoubles(len(zs), sines, sines)
		for i, z := range zs {
			y := complex(scales[i]*cosines[i], scales[i]*sines[i])
			if !(math.Abs(real(y)) <= math.MaxFloat64) {
				y = cmplx.Exp(complex128(z))
			}
			results[i] = T(y)
		}
	})
}

func sigmoid[T float32 | float64](n int, out, a, _, _ unsafe.Pointer) {
	inChunks(n, out, a, func(_ int, results, xs []T, scratch *chunk) {
		powers := &scratch[0]
		for i, x := range xs {
			powers[i] = -float64(x)
		}
		Exp.ofDoubles(len(xs), powers, powers)
		for i := range results {
			results[i] = T(1 / (1 + powers[i]))
		}
	})
}

func singleTanh(n int, out, a, _, _ unsafe.Pointer) {
	inChunks(n, out, a, func(_ int, results, xs []float32, scratch *chunk) {
		powers := &scratch[0]
		for i, x := range xs {
			powers[i] = 2 * float64(x)
		}
		Exp.ofDoubles(len(xs), powers, powers)
		for i, x := range xs {
			if x*x > 1e-9 { // a smaller x is its own result, and the difference would lose it
				x = float32(1 - 2/(powers[i]+1))
			}
			results[i] = x
		}
	})
}

// singlePower leaves all but positive bases and finite exponents to package math.
func singlePower(n int, out, a, b, _ unsafe.Pointer) {
	inChunks(n, out, a, func(start int, results, bases []float32, scratch *chunk) {
		powers, exponents := &scratch[0], array[float32](b, n)[start:]
		for i, x := range bases {
			powers[i] = float64(x)
			if !(x > 0) {
				powers[i] = 1
			}
		}
		Log.ofDoubles(len(bases), powers, powers)
		for i := range bases {
			powers[i] *= float64(exponents[i])
		}
		Exp.ofDoubles(len(bases), powers, powers)
		for i, x := range bases {
			// A result that is about halfway between two Float32s, as whole powers often are, may round either way.
			if y := powers[i]; x > 0 && float32(y*(1-0x1p-40)) == float32(y*(1+0x1p-40)) {
				results[i] = float32(y)
			} else {
				results[i] = float32(math.Pow(float64(x), float64(exponents[i])))
			}
		}
	})
}
