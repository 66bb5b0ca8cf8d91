package param

import (
	"errors"
	"fmt"
	"go/constant"
	"go/types"
	"math/big"
	"runtime"
	"strconv"
	"strings"
)

var errTooSmall = errors.New("is so small that it would become 0")

func parseBasic(text string, t *types.Basic) (value any, err error) {
	word := strings.TrimSpace(text)
	bits := 8 * int(types.SizesFor("gc", runtime.GOARCH).Sizeof(t))
	var want string
	switch info := t.Info(); {
	case info&types.IsString != 0:
		return text, nil
	case info&types.IsBoolean != 0:
		want = "true or false"
		value, err = strconv.ParseBool(word)
	case info&types.IsInteger != 0:
		want = "a whole number"
		value, err = parseInteger(word, bits, info&types.IsUnsigned != 0)
	case info&types.IsFloat != 0:
		want = "a number"
		value, err = parseFloat(word, bits)
	default:
		want = "a complex number such as 1.5-2i"
		value, err = strconv.ParseComplex(word, bits)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return nil, fmt.Errorf("%s overflows %s", word, t)
	case errors.Is(err, errTooSmall):
		return nil, fmt.Errorf("%s %w", word, err)
	case err != nil:
		return nil, fmt.Errorf("%q is not %s", text, want)
	}
	return value, nil
}

// parseInteger takes 1e6, as Go does. Unlike Go it takes 010 for ten, because sweeps pad their numbers.
func parseInteger(word string, bits int, unsigned bool) (any, error) {
	number, err := parseExactly(word)
	if err != nil || !number.IsInt() {
		return nil, strconv.ErrSyntax
	}
	if number.MantExp(nil) > bits { // checked first, so that 1e999999 is never expanded
		return nil, strconv.ErrRange
	}
	whole, _ := number.Int(nil)
	switch {
	case !unsigned:
		return strconv.ParseInt(whole.String(), 10, bits)
	case whole.Sign() < 0:
		return nil, strconv.ErrRange
	}
	return whole.Uint64(), nil
}

func parseFloat(word string, bits int) (float64, error) {
	value, err := strconv.ParseFloat(word, bits)
	if err == nil && value == 0 {
		if number, err := parseExactly(word); err != nil || number.Sign() != 0 {
			return 0, errTooSmall
		}
	}
	return value, err
}

func parseExactly(word string) (*big.Float, error) {
	const precision = 512 // as for Go's constants
	number, _, err := big.ParseFloat(word, 0, precision, big.ToNearestEven)
	return number, err
}

// constantValue needs no checks, since the constant has the type already.
func constantValue(c constant.Value, t *types.Basic) any {
	float := func(c constant.Value) float64 {
		value, _ := constant.Float64Val(c)
		return value
	}
	switch info := t.Info(); {
	case info&types.IsUnsigned != 0:
		value, _ := constant.Uint64Val(constant.ToInt(c))
		return value
	case info&types.IsInteger != 0:
		value, _ := constant.Int64Val(constant.ToInt(c))
		return value
	case info&types.IsFloat != 0:
		return float(c)
	case info&types.IsComplex != 0:
		return complex(float(constant.Real(c)), float(constant.Imag(c)))
	}
	return constant.Val(c)
}
