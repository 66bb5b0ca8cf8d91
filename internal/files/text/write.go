package text

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"strconv"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// Extensions implements [format.Writer].
func (Format) Extensions() []string { return []string{".csv"} }

// Write gives a vector one number a line, as numpy.savetxt does.
func (Format) Write(file io.Writer, a format.Array) error {
	if len(a.Shape) > 2 || a.Size() == 0 {
		return fmt.Errorf("CSV holds a table of at least one number, not the shape %v; Reshape it, or save it as .npy", a.Shape)
	}
	width, size := 1, a.DType.Size()
	if len(a.Shape) == 2 {
		width = a.Shape[1]
	}
	w := bufio.NewWriterSize(file, 1<<16)
	element, appendElement, written := raw.Aligned(size), appenders[a.DType], 0
	err := a.EachRow(raw.ChunkElements*size, func(chunk []byte) (err error) {
		for ; len(chunk) > 0 && err == nil; chunk = chunk[size:] {
			copy(element, chunk)
			end := byte(',')
			if written++; written%width == 0 {
				end = '\n'
			}
			_, err = w.Write(append(appendElement(w.AvailableBuffer(), element), end))
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.Flush()
}

var appenders = map[dtype.DType]func(text, element []byte) []byte{
	dtype.Bool: appendInteger[uint8], dtype.Uint8: appendInteger[uint8], dtype.Int16: appendInteger[int16], dtype.Uint16: appendInteger[uint16],
	dtype.Int32: appendInteger[int32], dtype.Int64: appendInteger[int64],
	dtype.Float32: appendReal[float32], dtype.Float64: appendReal[float64],
	dtype.Complex64: appendComplex[float32], dtype.Complex128: appendComplex[float64],
}

func appendInteger[T uint8 | int16 | uint16 | int32 | int64](text, element []byte) []byte {
	return strconv.AppendInt(text, int64(raw.View[T](element)[0]), 10)
}

// appendReal gives a Float32 a Float64's digits too, since that is the type in which text is read.
func appendReal[T float32 | float64](text, element []byte) []byte {
	x, start := float64(raw.View[T](element)[0]), len(text)
	switch {
	case math.IsNaN(x):
		return append(text, "nan"...)
	case math.IsInf(x, 1):
		return append(text, "inf"...)
	case math.IsInf(x, -1):
		return append(text, "-inf"...)
	}
	notation := byte('f')
	if size := math.Abs(x); size != 0 && (size < 1e-4 || size >= 1e16) { // as Python does
		notation = 'e'
	}
	text = strconv.AppendFloat(text, x, notation, -1, 64)
	if notation == 'f' && bytes.IndexByte(text[start:], '.') < 0 {
		return append(text, ".0"...)
	}
	return text
}

func appendComplex[T float32 | float64](text, element []byte) []byte {
	text = appendReal[T](append(text, '('), element)
	if y := float64(raw.View[T](element)[1]); !math.Signbit(y) || math.IsNaN(y) {
		text = append(text, '+')
	}
	return append(appendReal[T](text, element[len(element)/2:]), "j)"...)
}
