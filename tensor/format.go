package tensor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
)

// A tensor of more than fullyShown elements shows only the ends of each long axis, as in NumPy.
const (
	fullyShown = 200
	shownAtEnd = 3
)

// String shows the elements, shortened if there are many, then the type, shape and device.
// Only what is shown is copied to the host.
func (t *Tensor) String() string {
	text, ok := t.elements(elementTexts)
	if !ok {
		return text
	}
	separator := " "
	if strings.Contains(text, "\n") {
		separator = "\n"
	}
	return fmt.Sprintf("%s%s%s on %s", text, separator, describe(&t.v), t.v.DeviceName())
}

// Format implements fmt.Formatter. A verb such as %.3f, %8.2e, %g or %d applies, with its flags, to each element
// that String shows, and leaves out the type. The verbs of a string, such as %v and %s, apply to String.
func (t *Tensor) Format(f fmt.State, verb rune) {
	switch format := fmt.FormatString(f, verb); {
	case verb == 'v' && f.Flag('#'):
		fmt.Fprint(f, t.String())
	case strings.ContainsRune("vsqxX", verb):
		fmt.Fprintf(f, format, t.String())
	default:
		text, _ := t.elements(func(v *engine.Value) []string { return formattedTexts(v, format, verb) })
		fmt.Fprint(f, text)
	}
}

// elements nests the texts of the elements that are shown. If t has none to give, it says why and reports false.
func (t *Tensor) elements(textsOf func(*engine.Value) []string) (string, bool) {
	if t == nil || !t.v.Valid() {
		return "<nil>", false
	}
	if err := t.v.Status().Err; err != nil {
		return fmt.Sprintf("%s: %v", describe(&t.v), err), false
	}
	var text strings.Builder
	Scope(func() *Tensor {
		pool, _ := engine.OpenPool(nil) // the Scope's
		defer pool.Showing()()
		shown, elided := ends(t)
		writeNested(&text, aligned(textsOf(shown.value("String"))), shown.Shape(), elided, 0)
		return nil
	})
	return text.String(), true
}

// formattedTexts gives fmt each element as the Go number that suits the verb, so that %f takes integers too.
func formattedTexts(v *engine.Value, format string, verb rune) []string {
	switch d := v.Type(); {
	case d == dtype.Float32:
		return formatted[float32](v, d, format)
	case d == dtype.Complex64:
		return formatted[complex64](v, d, format)
	case d == dtype.Complex128:
		return formatted[complex128](v, d, format)
	case d == dtype.Float64 || strings.ContainsRune("eEfFgG", verb):
		return formatted[float64](v, dtype.Float64, format)
	case d == dtype.Bool && verb == 't':
		return formatted[bool](v, d, format)
	}
	return formatted[int64](v, dtype.Int64, format)
}

func formatted[T bool | int64 | float32 | float64 | complex64 | complex128](v *engine.Value, d dtype.DType, format string) []string {
	return texts(must(engine.Download[T](converted(v, d))), func(element T) string { return fmt.Sprintf(format, element) })
}

// ends cuts the middle out of each long axis of a large tensor.
func ends(t *Tensor) (shown *Tensor, elided []bool) {
	v := &t.v
	shape, around, back := t.Shape(), unchangedAxes(v), unchangedAxes(v)
	elided = make([]bool, len(shape))
	for axis, length := range shape {
		if elided[axis] = v.Len() > fullyShown && length > 2*shownAtEnd; elided[axis] {
			shape[axis] = 2 * shownAtEnd
			around[axis], back[axis] = rolled(axis, shownAtEnd, length), rolled(axis, -shownAtEnd, shape[axis])
		}
	}
	if !slices.Contains(elided, true) {
		return t, elided
	}
	return wrap(viewed(viewed(v, shape, around), shape, back)), elided
}

func elementTexts(v *engine.Value) []string {
	switch d := v.Type(); d {
	case dtype.Bool:
		return texts(must(engine.Download[bool](v)), strconv.FormatBool)
	case dtype.Int64:
		return texts(must(engine.Download[int64](v)), func(n int64) string { return strconv.FormatInt(n, 10) })
	case dtype.Complex64:
		return texts(must(engine.Download[complex64](v)), func(z complex64) string { return complexText(complex128(z)) })
	case dtype.Complex128:
		return texts(must(engine.Download[complex128](v)), complexText)
	case dtype.Float32, dtype.Float64:
		return texts(reals[float64]("String", v), func(x float64) string { return strconv.FormatFloat(x, 'g', 6, 64) })
	}
	return texts(reals[float64]("String", v), func(n float64) string { return strconv.FormatFloat(n, 'f', 0, 64) })
}

func complexText(z complex128) string {
	return strings.Trim(strconv.FormatComplex(z, 'g', 6, 128), "()")
}

func texts[T any](elements []T, format func(T) string) []string {
	result := make([]string, len(elements))
	for i, element := range elements {
		result[i] = format(element)
	}
	return result
}

func aligned(cells []string) []string {
	width := 0
	for _, cell := range cells {
		width = max(width, len(cell))
	}
	return texts(cells, func(cell string) string { return fmt.Sprintf("%*s", width, cell) })
}

func writeNested(text *strings.Builder, cells []string, shape []int, elided []bool, axis int) {
	switch {
	case len(cells) == 0:
		text.WriteString("[]")
		return
	case axis == len(shape):
		text.WriteString(cells[0])
		return
	}
	separator := " "
	if inner := len(shape) - 1 - axis; inner > 0 {
		separator = strings.Repeat("\n", inner) + strings.Repeat(" ", axis+1)
	}
	text.WriteByte('[')
	size := len(cells) / shape[axis]
	for i := range shape[axis] {
		if i > 0 {
			text.WriteString(separator)
		}
		if elided[axis] && i == shownAtEnd {
			text.WriteString("..." + separator)
		}
		writeNested(text, cells[i*size:(i+1)*size], shape, elided, axis+1)
	}
	text.WriteByte(']')
}
