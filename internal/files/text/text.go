// Package text reads tables of numbers as NumPy, pandas, MATLAB and spreadsheets save them, and writes CSV.
//
// A file is read twice: once to find its layout and to check every number, and once into the array.
// Whatever could be read in two ways is an error that names the line.
package text

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// Format implements [format.Writer].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "numbers as text" }

// Match takes any text, so that the error for one without numbers can say so.
func (Format) Match(head []byte) format.Match {
	start, _ := io.ReadAll(decoded(bytes.NewReader(head))) // it is all in memory
	if slices.ContainsFunc(start, func(b byte) bool { return b < '\t' || '\r' < b && b < ' ' && b != endOfFile }) {
		return format.NoMatch
	}
	return format.LastResort
}

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) {
	return []format.Entry{{Describe: format.Once(func() (format.Stored, error) { return describe(f) })}}, nil
}

func describe(f format.Source) (format.Stored, error) {
	const startSize = 4096
	start, err := f.Bytes("the start", 0, min(f.Size, startSize))
	if err := cmp.Or(err, checkNotOther(start)); err != nil {
		return format.Stored{}, err
	}
	t, err := survey(f)
	if err != nil {
		return format.Stored{}, err
	}
	// As in numpy.loadtxt, one row or one column is a vector.
	shape := slices.DeleteFunc([]int{t.rows, t.end - t.start}, func(n int) bool { return n == 1 })
	stored := format.Stored{DType: t.dtype, Shape: shape, Decode: func(dst []byte) error { return t.decode(f, dst) }}
	// An error would refuse clean pairs of integers. Excel ends its lines in CRLF, so only such a file is in doubt.
	if t.mayBeSplit && bytes.IndexByte(start, '\r') >= 0 {
		stored.Doubt = "is read as two columns of integers, but it could be one with decimal commas; " + declare
	}
	return stored, nil
}

// A table is where a file's numbers are.
type table struct {
	separator  separator
	firstLine  int
	rows       int
	start, end int // the columns, less empty ones at the edges
	dtype      dtype.DType
	mayBeSplit bool // nothing says whether its commas are decimal marks
}

var errChanged = errors.New("it has changed since it was opened")

func (t table) decode(f format.Source, dst []byte) error {
	floats, complexes, integers := raw.View[float64](dst), raw.View[complex128](dst), raw.View[int64](dst)
	width, stored := t.end-t.start, 0
	err := eachLine(f, func(number int, line []byte) error {
		if number < t.firstLine || t.separator.isBlank(line) {
			return nil
		}
		rowEnd := stored + width
		for column, field := range t.separator.fields(line) {
			if column < t.start || column >= t.end {
				continue
			}
			n, ok := parseNumber(field)
			if !ok || stored == t.rows*width {
				return errChanged
			}
			switch t.dtype {
			case dtype.Int64:
				integers[stored] = n.integer
			case dtype.Complex128:
				complexes[stored] = n.value
			default:
				floats[stored] = real(n.value)
			}
			stored++
		}
		if stored != rowEnd {
			return errChanged
		}
		return nil
	})
	if err == nil && stored != t.rows*width {
		return errChanged
	}
	return err
}
