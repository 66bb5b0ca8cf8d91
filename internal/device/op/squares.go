package op

import "math"

// SquareScale is the factor by which a sum of Float64 squares is also taken smaller and larger, as in Blue (1978).
// It is a power of two, and costs no digits.
const SquareScale = 0x1p600

// tinySquares is the least sum in which squares that have vanished do not show.
const tinySquares = 0x1p-900

// Sound is b if the sum of squares a has overflowed, c if it has vanished, and otherwise a.
var Sound = define(&Op{Name: "Sound", CUDA: "a > 1.7976931348623157e308 ? b : a < 0x1p-900 ? c : a", CPU: Funcs{f64: eachTriple(sound)}})

// SoundUnit is the unit of the elements in the sum that Sound takes for a.
var SoundUnit = define(&Op{Name: "SoundUnit", CUDA: "a > 1.7976931348623157e308 ? 0x1p600 : a < 0x1p-900 ? 0x1p-600 : 1.0", CPU: Funcs{f64: each(soundUnit)}})

func sound(plain, smaller, larger float64) float64 {
	switch soundUnit(plain) {
	case SquareScale:
		return smaller
	case 1 / SquareScale:
		return larger
	}
	return plain
}

func soundUnit(plain float64) float64 {
	switch {
	case plain > math.MaxFloat64:
		return SquareScale
	case plain < tinySquares:
		return 1 / SquareScale
	}
	return 1
}
