package mat

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A MAT v4 file has no header of its own. Each variable is a v4Header, its name, the real parts
// in column-major order, and then any imaginary ones.
type v4Header struct {
	// Code has four decimal digits: the byte order, 0, an index of v4Elements, and the kind of matrix.
	Code, Rows, Columns, Complex, NameLength uint32
}

const (
	v4HeaderSize = 20
	v4Text       = 1
	v4Sparse     = 2
)

var v4Elements = []raw.Element{{Kind: 'f', Size: 8}, {Kind: 'f', Size: 4}, {Kind: 'i', Size: 4}, {Kind: 'i', Size: 2}, {Kind: 'u', Size: 2}, {Kind: 'u', Size: 1}}

// parseV4Header finds the byte order, if any, in which b is a plausible header.
func parseV4Header(b []byte) (h v4Header, bigEndian, ok bool) {
	for _, order := range []binary.ByteOrder{le, be} {
		_, err := binary.Decode(b, order, &h)
		if err == nil && h.Code < 2000 && h.Code%1000 < 60 && h.Code%10 <= v4Sparse && h.Complex <= 1 && 2 <= h.NameLength && h.NameLength <= 255 {
			return h, order == be, true
		}
	}
	return h, false, false
}

func listV4(f format.Source) (entries []format.Entry, err error) {
	for offset := int64(0); offset < f.Size; {
		var e format.Entry
		e, offset, err = readV4Variable(f, offset)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func readV4Variable(f format.Source, offset int64) (e format.Entry, next int64, err error) {
	b, err := f.Bytes("the header of a MAT v4 variable", offset, v4HeaderSize)
	if err != nil {
		return e, 0, err
	}
	h, bigEndian, ok := parseV4Header(b)
	if !ok {
		return e, 0, errors.New("the file is corrupt: the header of a MAT v4 variable is malformed")
	}
	name, err := f.Bytes("the name of a MAT v4 variable", offset+v4HeaderSize, int64(h.NameLength))
	if err != nil {
		return e, 0, err
	}
	e.Name, _, _ = strings.Cut(string(name), "\x00")

	stored, kind := v4Elements[h.Code/10%10], h.Code%10
	layout := raw.Dense{Element: stored, Convert: raw.Conversions[stored], Shape: []int{int(h.Rows), int(h.Columns)}, BigEndian: bigEndian}
	t, parts := layout.Convert.To, 1
	if h.Complex == 1 && kind != v4Sparse { // a sparse matrix has its imaginary parts in one more column
		t, parts = raw.ComplexFor(t), 2
		layout.Convert = raw.Cast(stored, t.Real())
	}
	if _, err := format.ByteSize(stored.Size, layout.Shape); err != nil {
		return e, 0, fmt.Errorf("the file is corrupt: %w", err)
	}
	offset += v4HeaderSize + int64(h.NameLength)
	r, err := f.Section(fmt.Sprintf("the MAT v4 variable %q of shape %v", e.Name, layout.Shape), offset, int64(parts)*layout.StoredSize())
	if err != nil {
		return e, 0, err
	}
	e.Describe = func() (format.Stored, error) {
		switch kind {
		case v4Text:
			return format.Stored{}, errText
		case v4Sparse:
			return format.Stored{}, errSparse
		}
		return format.Stored{DType: t, Shape: layout.Shape, Matrix: true, Decode: func(dst []byte) error {
			r := io.NewSectionReader(r.Outer())
			for part := range parts {
				if err := layout.DecodePart(dst, r, part, parts); err != nil {
					return err
				}
			}
			return nil
		}}, nil
	}
	return e, offset + r.Size(), nil
}
