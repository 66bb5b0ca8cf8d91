package op

import "math"

// Rounding, and the division that rounds down. An integer divided by zero gives zero, as in NumPy.
var (
	Floor = define(&Op{Name: "Floor", CUDA: "floor(a)", CPU: floats(math.Floor)})
	Ceil  = define(&Op{Name: "Ceil", CUDA: "ceil(a)", CPU: floats(math.Ceil)})
	Trunc = define(&Op{Name: "Trunc", CUDA: "trunc(a)", CPU: floats(math.Trunc)})
	Round = define(&Op{Name: "Round", CUDA: "rint(a)", CPU: floats(math.RoundToEven)})

	Mod = define(&Op{
		Name: "Mod", CUDA: "modulo(a, b)", Support: moduloSupport, Grad: "g; -g * FloorDiv(a, b)",
		CPU: floatPairs(modulo).with(i64, eachPair(integerModulo)),
	})
	FloorDiv = define(&Op{
		Name: "FloorDiv", CUDA: "floor_divide(a, b)", Support: moduloSupport,
		CPU: floatPairs(floorDivide).with(i64, eachPair(integerFloorDivide)),
	})
)

const moduloSupport = `
template <class T> T toward_divisor(T rest, T b) { return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest; }
template <class R> R signed_zero(R x, R sign) { return x == 0 ? copysign(x, sign) : x; }
inline Int64 modulo(Int64 a, Int64 b) { return b == 0 ? 0 : toward_divisor(a % b, b); }
template <class R> R modulo(R a, R b) { return signed_zero(toward_divisor(fmod(a, b), b), b); }
inline Int64 floor_divide(Int64 a, Int64 b) { return b == 0 ? 0 : a / b - (modulo(a, b) != a % b); }
template <class R> R floor_divide(R a, R b) {
  R rest = fmod(a, b);
  return b == 0 ? a / b : signed_zero(rint((a - rest) / b) - (toward_divisor(rest, b) != rest), a / b);
}`

// towardDivisor gives a remainder the sign of its divisor.
func towardDivisor[T int64 | float64](rest, divisor T) T {
	if rest != 0 && (rest < 0) != (divisor < 0) {
		return rest + divisor
	}
	return rest
}

// signedZero gives a zero the sign that NumPy does.
func signedZero(x, sign float64) float64 {
	if x == 0 {
		return math.Copysign(x, sign)
	}
	return x
}

func modulo(a, b float64) float64 { return signedZero(towardDivisor(math.Mod(a, b), b), b) }

func floorDivide(a, b float64) float64 {
	if b == 0 {
		return a / b
	}
	rest := math.Mod(a, b)
	return signedZero(math.RoundToEven((a-rest)/b)-float64(truth(towardDivisor(rest, b) != rest)), a/b)
}

func integerModulo(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return towardDivisor(a%b, b)
}

func integerFloorDivide(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return a/b - truth(integerModulo(a, b) != a%b)
}
