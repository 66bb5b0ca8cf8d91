package torch

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// numpyArray gives nil unless o is a numeric NumPy array, whose elements are in the pickle itself.
func numpyArray(o *object) array {
	var shape, dtype, data any
	var columnMajor bool
	switch {
	case !strings.HasPrefix(o.class.module, "numpy."):
		return nil
	case o.class.name == "_reconstruct":
		state := itemsOf(o.state) // after a version
		shape, dtype, columnMajor, data = at(state, 1), at(state, 2), at(state, 3) == true, at(state, 4)
	case o.class.name == "_frombuffer" && (o.arg(3) == "C" || o.arg(3) == "F"): // in protocol 5
		data, dtype, shape, columnMajor = o.arg(0), o.arg(1), o.arg(2), o.arg(3) == "F"
	}
	dense, ok := numpyType(dtype)
	if !ok {
		return nil
	}
	dense.ColumnMajor = columnMajor
	return func() (format.Stored, error) { return describeNumPy(dense, shape, data) }
}

// numpyType reads a dtype, whose first argument is a code such as "f4", and whose state has the byte order.
func numpyType(dtype any) (raw.Dense, bool) {
	o, ok := dtype.(*object)
	if !ok {
		return raw.Dense{}, false
	}
	code, _ := o.arg(0).(string)
	if len(code) != 2 && len(code) != 3 {
		return raw.Dense{}, false
	}
	size, _ := strconv.Atoi(code[1:]) // no type has the size 0
	t := raw.TypeOf(code[0], size)
	return raw.Dense{Element: t.Element, Convert: t.Convert, BigEndian: at(itemsOf(o.state), 1) == ">"}, t.Convert.Apply != nil
}

func describeNumPy(dense raw.Dense, shape, data any) (format.Stored, error) {
	var isShape bool
	dense.Shape, isShape = lengths(shape)
	if _, err := format.ByteSize(dense.Convert.To.Size(), dense.Shape); err != nil {
		return format.Stored{}, err
	}
	r, size := pickledBytes(data)
	if !isShape || int64(size) != dense.StoredSize() {
		return format.Stored{}, errors.New("the file is corrupt: a NumPy array's data does not fit its shape")
	}
	return format.Stored{DType: dense.Convert.To, Shape: dense.Shape, Decode: func(dst []byte) error { return dense.Decode(dst, r) }}, nil
}

// pickledBytes reads Python's bytes. Protocol 2 has no instruction for them, and encodes a string as Latin-1.
func pickledBytes(data any) (r io.Reader, size int) {
	if o, ok := data.(*object); ok && o.class == (global{"_codecs", "encode"}) {
		text, _ := o.arg(0).(string)
		return transform.NewReader(strings.NewReader(text), charmap.ISO8859_1.NewEncoder()), utf8.RuneCountInString(text)
	}
	text, _ := data.(string)
	return strings.NewReader(text), len(text)
}
