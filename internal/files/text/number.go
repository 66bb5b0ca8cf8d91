package text

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"gokernel/internal/lazy"
)

// A number is what a field holds. An empty field is NaN.
type number struct {
	value     complex128
	isComplex bool
	integer   int64
	isInteger bool // it is written as one
}

// words are what R, spreadsheets and old Windows programs write, in lower case. strconv knows nan and inf.
var words = map[string]float64{
	"": math.NaN(), "na": math.NaN(), "n/a": math.NaN(), "#n/a": math.NaN(), "-nan": math.NaN(), "+nan": math.NaN(), "-nan(ind)": math.NaN(),
	"1.#qnan": math.NaN(), "-1.#ind": math.NaN(), "1.#inf": math.Inf(1), "-1.#inf": math.Inf(-1), "true": 1, "false": 0,
}

// spellings puts a field in strconv's notation. Fortran writes an exponent with a D.
var spellings = strings.NewReplacer(",", ".", "−", "-", "d", "e", "j", "i", " + ", "+", " - ", "-", "-nan", "+nan")

func parseNumber(field []byte) (n number, ok bool) {
	const longest = 2000 // two float64 values with all their digits
	if len(field) > longest || bytes.IndexByte(field, '_') >= 0 {
		return n, false
	}
	if isInteger(field) {
		if integer, err := strconv.ParseInt(string(field), 10, 64); err == nil {
			value := float64(integer)
			if field[0] == '-' {
				value = math.Copysign(value, -1)
			}
			return number{value: complex(value, 0), integer: integer, isInteger: true}, true
		}
	}
	var respelled [32]byte
	if comma := bytes.IndexByte(field, ','); comma >= 0 {
		if comma+1 == len(field) || !isDigit(field[comma+1]) {
			return n, false
		}
		field = append(respelled[:0], field...)
		field[comma] = '.'
	}
	if value, err := strconv.ParseFloat(string(field), 64); err == nil {
		return number{value: complex(value, 0)}, true
	}
	text := strings.ToLower(string(field))
	if value, known := words[text]; known {
		return number{value: complex(value, 0)}, true
	}
	text = spellings.Replace(text)
	value, err := strconv.ParseComplex(text, 128)
	isComplex := strings.HasSuffix(strings.TrimSuffix(text, ")"), "i")
	// To an accountant, (5) is negative.
	return number{value: value, isComplex: isComplex}, err == nil && (isComplex || text[0] != '(')
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isInteger(field []byte) bool {
	for i, b := range field {
		if !isDigit(b) && (i > 0 || b != '-' && b != '+') {
			return false
		}
	}
	return len(field) > 0
}

// exact reports whether a Float64 holds an integer.
func (n number) exact() bool {
	return real(n.value) < math.MaxInt64 && int64(real(n.value)) == n.integer
}

// numberLike is meant as a number, whether or not it is one: 12%, $5, 1.234,5.
var numberLike = lazy.Regexp(`^[^\pL\pN]*\p{Nd}(\PL|[eE])*$`)
