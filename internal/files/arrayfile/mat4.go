package arrayfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A MAT v4 file has no header of its own. Each variable is a mat4Header, its name, the real parts
// in column-major order, and then any imaginary ones.
type mat4Header struct {
	// Code has four decimal digits: the byte order, 0, an index of mat4Elements, and the kind of matrix.
	Code, Rows, Columns, Complex, NameLength uint32
}

const (
	mat4HeaderSize = 20
	mat4Text       = 1
	mat4Sparse     = 2
)

var mat4Elements = []element{{'f', 8}, {'f', 4}, {'i', 4}, {'i', 2}, {'u', 2}, {'u', 1}}

// parseMAT4Header finds the byte order, if any, in which b is a plausible header.
func parseMAT4Header(b []byte) (h mat4Header, bigEndian, ok bool) {
	for _, order := range []binary.ByteOrder{le, be} {
		_, err := binary.Decode(b, order, &h)
		if err == nil && h.Code < 2000 && h.Code%1000 < 60 && h.Code%10 <= mat4Sparse && h.Complex <= 1 && 2 <= h.NameLength && h.NameLength <= 255 {
			return h, order == be, true
		}
	}
	return h, false, false
}

func looksLikeMAT4(head []byte) bool {
	_, _, ok := parseMAT4Header(head)
	return ok
}

func listMAT4(f source) (entries []entry, err error) {
	for offset := int64(0); offset < f.size; {
		var e entry
		if e, offset, err = readMAT4Variable(f, offset); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func readMAT4Variable(f source, offset int64) (e entry, next int64, err error) {
	b, err := f.bytes("the header of a MAT v4 variable", offset, mat4HeaderSize)
	if err != nil {
		return e, 0, err
	}
	h, bigEndian, ok := parseMAT4Header(b)
	if !ok {
		return e, 0, errors.New("the file is corrupt: the header of a MAT v4 variable is malformed")
	}
	name, err := f.bytes("the name of a MAT v4 variable", offset+mat4HeaderSize, int64(h.NameLength))
	if err != nil {
		return e, 0, err
	}
	e.name, _, _ = strings.Cut(string(name), "\x00")

	stored, kind := mat4Elements[h.Code/10%10], h.Code%10
	layout := dense{element: stored, convert: conversions[stored], shape: []int{int(h.Rows), int(h.Columns)}, bigEndian: bigEndian}
	t, parts := layout.convert.to, 1
	if h.Complex == 1 && kind != mat4Sparse { // a sparse matrix has its imaginary parts in one more column
		t, parts = complexFor(t), 2
		layout.convert = cast(stored, t.Real())
	}
	if _, err := byteSize(stored.size, layout.shape); err != nil {
		return e, 0, fmt.Errorf("the file is corrupt: %w", err)
	}
	offset += mat4HeaderSize + int64(h.NameLength)
	r, err := f.section(fmt.Sprintf("the MAT v4 variable %q of shape %v", e.name, layout.shape), offset, int64(parts)*layout.storedSize())
	if err != nil {
		return e, 0, err
	}
	e.open = func() (Stored, error) {
		switch kind {
		case mat4Text:
			return Stored{}, matText
		case mat4Sparse:
			return Stored{}, matSparse
		}
		return Stored{t, layout.shape, func(dst []byte) error {
			r := io.NewSectionReader(r.Outer())
			for part := range parts {
				if err := layout.decodePart(dst, r, part, parts); err != nil {
					return err
				}
			}
			return nil
		}}, nil
	}
	return e, offset + r.Size(), nil
}
