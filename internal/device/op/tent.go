package op

// Tent is the weight, in linear interpolation, of a pixel at the distance a: max(0, 1 − |a|). At its
// three kinks the derivative is that on the right, so a sample on a pixel gets the slope towards the next.
var Tent = define(&Op{
	Name: "Tent", CUDA: "magnitude(a) >= 1 ? T(0) : 1 - magnitude(a)", Grad: "g * TentSlope(a)",
	CPU: Funcs{f32: each(tent[float32]), f64: each(tent[float64])},
})

// TentSlope is Tent's derivative.
var TentSlope = define(&Op{
	Name: "TentSlope", CUDA: "a < -1 || a >= 1 ? T(0) : a < 0 ? T(1) : T(-1)",
	CPU: Funcs{f32: each(tentSlope[float32]), f64: each(tentSlope[float64])},
})

func tent[T float32 | float64](a T) T { return 1 - min(max(a, -a), 1) }

func tentSlope[T float32 | float64](a T) T {
	switch {
	case a < -1 || a >= 1:
		return 0
	case a < 0:
		return 1
	}
	return -1
}
