package op

import (
	"math"
	"unsafe"
)

// Tent is the weight, in linear interpolation, of a pixel at the distance a: max(0, 1 − |a|). At its
// three kinks the derivative is that on the right, so a sample on a pixel gets the slope towards the next.
var Tent = define(&Op{
	Name: "Tent", CUDA: "magnitude(a) >= 1 ? T(0) : 1 - magnitude(a)", Grad: "g * TentSlope(a)",
	CPU: Funcs{f32: tentSingles, f64: each(func(a float64) float64 { return max(0, 1-math.Abs(a)) })},
})

// TentSlope is Tent's derivative.
var TentSlope = define(&Op{
	Name: "TentSlope", CUDA: "a < -1 || a >= 1 ? T(0) : a < 0 ? T(1) : T(-1)",
	CPU: Funcs{f32: each(tentSlope[float32]), f64: each(tentSlope[float64])},
})

// tentSingles works on the bits, which spares it a branch that the processor could not predict.
func tentSingles(n int, out, a, _, _ unsafe.Pointer) {
	const sign, one, infinity = 1 << 31, 0x3f800000, 0x7f800000
	results := array[float32](out, n)
	for i, bits := range array[uint32](a, n) {
		distance := bits &^ sign
		if distance <= infinity {
			distance = min(distance, one)
		}
		results[i] = 1 - math.Float32frombits(distance)
	}
}

func tentSlope[T float32 | float64](a T) T {
	switch {
	case a < -1 || a >= 1:
		return 0
	case a < 0:
		return 1
	}
	return -1
}
