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
	if t == nil || !t.v.Valid() {
		return "<nil>"
	}
	v := &t.v
	if err := v.Status().Err; err != nil {
		return fmt.Sprintf("%s: %v", describe(v), err)
	}
	var text strings.Builder
	Scope(func() *Tensor {
		pool, _ := engine.OpenPool(nil) // the Scope's
		defer pool.Showing()()
		shown, elided := ends(t)
		writeNested(&text, aligned(elementTexts(shown.value("String"))), shown.Shape(), elided, 0)
		return nil
	})
	separator := " "
	if strings.Contains(text.String(), "\n") {
		separator = "\n"
	}
	return fmt.Sprintf("%s%s%s on %s", &text, separator, describe(v), v.DeviceName())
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
