package lower

import (
	"cmp"
	"go/token"
	"reflect"
)

// This file has Go's operators as closures, for each basic type.
//
// A function that makes closures must not be inlined. Nothing would then be inlined in the closures.

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	realNumber interface{ integer | float32 | float64 }
	number     interface {
		realNumber | complex64 | complex128
	}
)

// The built-in min and max are operators here. Their tokens are no others'.
const (
	tokenMin = token.LBRACK
	tokenMax = token.RBRACK
)

// The operators of one basic type. Each takes the offsets of the result and the arguments.
type operators struct {
	binary  func(operator token.Token, z, x, y uintptr) closure
	compare func(operator token.Token, z, x, y uintptr) func(registers) bool
	unary   func(operator token.Token, z, x uintptr) closure
	convert func(to reflect.Kind, z, x uintptr) closure
	// addInPlace is *p += y. It calls log first, if that is not nil and the frame is logging.
	addInPlace func(p, y uintptr, log closure) closure
}

var operatorsOf = map[reflect.Kind]operators{
	reflect.Bool:       {compare: equality[bool], unary: not},
	reflect.Int8:       integerOperators[int8](),
	reflect.Int16:      integerOperators[int16](),
	reflect.Int32:      integerOperators[int32](),
	reflect.Int64:      integerOperators[int64](),
	reflect.Uint8:      integerOperators[uint8](),
	reflect.Uint16:     integerOperators[uint16](),
	reflect.Uint32:     integerOperators[uint32](),
	reflect.Uint64:     integerOperators[uint64](),
	reflect.Float32:    {realBinary[float32], order[float32], negate[float32], convertReal[float32], addInPlace[float32]},
	reflect.Float64:    {realBinary[float64], order[float64], negate[float64], convertReal[float64], addInPlace[float64]},
	reflect.Complex64:  {numberBinary[complex64], equality[complex64], negate[complex64], convertComplex[complex64], addInPlace[complex64]},
	reflect.Complex128: {numberBinary[complex128], equality[complex128], negate[complex128], convertComplex[complex128], addInPlace[complex128]},
	reflect.String:     {binary: orderedBinary[string], compare: order[string]},
}

func integerOperators[T integer]() operators {
	return operators{integerBinary[T], order[T], integerUnary[T], convertReal[T], addInPlace[T]}
}

// sizedKind is the kind of t, with int, uint and uintptr as the 64 bits that they are.
func sizedKind(t reflect.Type) reflect.Kind {
	switch t.Kind() {
	case reflect.Int:
		return reflect.Int64
	case reflect.Uint, reflect.Uintptr:
		return reflect.Uint64
	}
	return t.Kind()
}

// arithmetic takes a shift whose count has 64 bits, and is not negative.
func (a *assembler) arithmetic(o *op) closure {
	z, x, y := a.places(o)
	of := operatorsOf[sizedKind(o.args[0].typ)]
	switch o.code {
	case opUnary:
		return of.unary(o.operator, z, x)
	case opConvert:
		return of.convert(sizedKind(o.results[0].typ), z, x)
	}
	if test := a.comparison(o); test != nil {
		return func(r registers) { test(r) }
	}
	return of.binary(o.operator, z, x, y)
}

// comparison gives a closure that also returns its result, or nil for any other operator.
func (a *assembler) comparison(o *op) func(registers) bool {
	if o.operator.Precedence() != token.EQL.Precedence() {
		return nil
	}
	z, x, y := a.places(o)
	return operatorsOf[sizedKind(o.args[0].typ)].compare(o.operator, z, x, y)
}

func noted(r registers, z uintptr, holds bool) bool {
	*at[bool](r, z) = holds
	return holds
}

//go:noinline
func equality[T comparable](operator token.Token, z, x, y uintptr) func(registers) bool {
	if operator == token.EQL {
		return func(r registers) bool { return noted(r, z, *at[T](r, x) == *at[T](r, y)) }
	}
	return func(r registers) bool { return noted(r, z, *at[T](r, x) != *at[T](r, y)) }
}

//go:noinline
func order[T cmp.Ordered](operator token.Token, z, x, y uintptr) func(registers) bool {
	switch operator {
	case token.LSS:
		return func(r registers) bool { return noted(r, z, *at[T](r, x) < *at[T](r, y)) }
	case token.LEQ:
		return func(r registers) bool { return noted(r, z, *at[T](r, x) <= *at[T](r, y)) }
	case token.GTR:
		return func(r registers) bool { return noted(r, z, *at[T](r, x) > *at[T](r, y)) }
	case token.GEQ:
		return func(r registers) bool { return noted(r, z, *at[T](r, x) >= *at[T](r, y)) }
	}
	return equality[T](operator, z, x, y)
}

//go:noinline
func numberBinary[T number](operator token.Token, z, x, y uintptr) closure {
	switch operator {
	case token.ADD:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) + *at[T](r, y) }
	case token.SUB:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) - *at[T](r, y) }
	case token.MUL:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) * *at[T](r, y) }
	}
	return func(r registers) { *at[T](r, z) = *at[T](r, x) / *at[T](r, y) }
}

//go:noinline
func orderedBinary[T cmp.Ordered](operator token.Token, z, x, y uintptr) closure {
	switch operator {
	case tokenMin:
		return func(r registers) { *at[T](r, z) = min(*at[T](r, x), *at[T](r, y)) }
	case tokenMax:
		return func(r registers) { *at[T](r, z) = max(*at[T](r, x), *at[T](r, y)) }
	}
	return func(r registers) { *at[T](r, z) = *at[T](r, x) + *at[T](r, y) }
}

func realBinary[T realNumber](operator token.Token, z, x, y uintptr) closure {
	if operator == tokenMin || operator == tokenMax {
		return orderedBinary[T](operator, z, x, y)
	}
	return numberBinary[T](operator, z, x, y)
}

func integerBinary[T integer](operator token.Token, z, x, y uintptr) closure {
	switch operator {
	case token.REM:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) % *at[T](r, y) }
	case token.AND:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) & *at[T](r, y) }
	case token.OR:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) | *at[T](r, y) }
	case token.XOR:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) ^ *at[T](r, y) }
	case token.AND_NOT:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) &^ *at[T](r, y) }
	case token.SHL:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) << *at[uint64](r, y) }
	case token.SHR:
		return func(r registers) { *at[T](r, z) = *at[T](r, x) >> *at[uint64](r, y) }
	}
	return realBinary[T](operator, z, x, y)
}

//go:noinline
func addInPlace[T number](p, y uintptr, log closure) closure {
	return func(r registers) {
		if frameOf(r).Logging && log != nil {
			log(r)
		}
		**at[*T](r, p) += *at[T](r, y)
	}
}

func not(_ token.Token, z, x uintptr) closure {
	return func(r registers) { *at[bool](r, z) = !*at[bool](r, x) }
}

//go:noinline
func negate[T number](_ token.Token, z, x uintptr) closure {
	return func(r registers) { *at[T](r, z) = -*at[T](r, x) }
}

//go:noinline
func integerUnary[T integer](operator token.Token, z, x uintptr) closure {
	if operator == token.XOR {
		return func(r registers) { *at[T](r, z) = ^*at[T](r, x) }
	}
	return negate[T](operator, z, x)
}

func convertReal[T realNumber](to reflect.Kind, z, x uintptr) closure {
	switch to {
	case reflect.Int8:
		return func(r registers) { *at[int8](r, z) = int8(*at[T](r, x)) }
	case reflect.Int16:
		return func(r registers) { *at[int16](r, z) = int16(*at[T](r, x)) }
	case reflect.Int32:
		return func(r registers) { *at[int32](r, z) = int32(*at[T](r, x)) }
	case reflect.Int64:
		return func(r registers) { *at[int64](r, z) = int64(*at[T](r, x)) }
	case reflect.Uint8:
		return func(r registers) { *at[uint8](r, z) = uint8(*at[T](r, x)) }
	case reflect.Uint16:
		return func(r registers) { *at[uint16](r, z) = uint16(*at[T](r, x)) }
	case reflect.Uint32:
		return func(r registers) { *at[uint32](r, z) = uint32(*at[T](r, x)) }
	case reflect.Uint64:
		return func(r registers) { *at[uint64](r, z) = uint64(*at[T](r, x)) }
	case reflect.Float32:
		return func(r registers) { *at[float32](r, z) = float32(*at[T](r, x)) }
	}
	return func(r registers) { *at[float64](r, z) = float64(*at[T](r, x)) }
}

//go:noinline
func convertComplex[T complex64 | complex128](to reflect.Kind, z, x uintptr) closure {
	if to == reflect.Complex64 {
		return func(r registers) { *at[complex64](r, z) = complex64(*at[T](r, x)) }
	}
	return func(r registers) { *at[complex128](r, z) = complex128(*at[T](r, x)) }
}

func bindComplex(a *assembler, o *op) closure {
	z, x, y := a.places(o)
	if o.results[0].typ.Kind() == reflect.Complex64 {
		return func(r registers) { *at[complex64](r, z) = complex(*at[float32](r, x), *at[float32](r, y)) }
	}
	return func(r registers) { *at[complex128](r, z) = complex(*at[float64](r, x), *at[float64](r, y)) }
}
