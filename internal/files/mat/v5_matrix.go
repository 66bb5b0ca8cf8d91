package mat

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A matrix is a variable, or a value in one. It starts with three fields: flags, shape and name. A numeric one then has
// its real parts, in column-major order, and any imaginary parts. Each part may be stored in any type that holds its values.
type matrix struct {
	*fieldReader
	header
}

type header struct {
	name  string
	flags uint32 // the lowest byte is the class
	shape []int
}

const (
	logicalFlag = 0x200
	complexFlag = 0x800

	cellClass   = 1
	structClass = 2
	opaqueClass = 17 // has no shape
)

// numericFields has the kinds of field that hold numbers.
var numericFields = map[uint32]raw.Element{
	1: {Kind: 'i', Size: 1}, 2: {Kind: 'u', Size: 1}, 3: {Kind: 'i', Size: 2}, 4: {Kind: 'u', Size: 2}, 5: {Kind: 'i', Size: 4}, 6: {Kind: 'u', Size: 4}, 7: {Kind: 'f', Size: 4}, 9: {Kind: 'f', Size: 8}, 12: {Kind: 'i', Size: 8}, 13: {Kind: 'u', Size: 8},
}

var numericClasses = map[byte]raw.Element{
	6: {Kind: 'f', Size: 8}, 7: {Kind: 'f', Size: 4}, 8: {Kind: 'i', Size: 1}, 9: {Kind: 'u', Size: 1}, 10: {Kind: 'i', Size: 2}, 11: {Kind: 'u', Size: 2}, 12: {Kind: 'i', Size: 4}, 13: {Kind: 'u', Size: 4}, 14: {Kind: 'i', Size: 8}, 15: {Kind: 'u', Size: 8},
}

var (
	errText     = &format.NotNumericError{What: "a char array", Advice: "in MATLAB, save double(x) for its character codes"}
	errSparse   = &format.NotNumericError{What: "a sparse matrix", Advice: "in MATLAB, save full(x)"}
	errObject   = &format.NotNumericError{What: "an object", Advice: "in MATLAB, save its numbers as a plain array"}
	errFunction = &format.NotNumericError{What: "a function handle", Advice: "in MATLAB, save its values as an array"}

	nonNumericClasses = map[byte]*format.NotNumericError{3: errObject, 4: errText, 5: errSparse, 16: errFunction, opaqueClass: errObject, 18: errObject}
)

// openMatrix reads up to the end of the name.
func openMatrix(field *io.SectionReader, order binary.ByteOrder) (*matrix, error) {
	s, err := newFieldReader(field, order)
	if err != nil {
		return nil, err
	}
	return s.matrix()
}

// matrix reads from the end of a matrix's tag to the end of its name.
func (s *fieldReader) matrix() (*matrix, error) {
	flags, err := s.headerField()
	if err != nil {
		return nil, err
	}
	if len(flags) != 8 {
		return nil, errors.New("the file is corrupt: a MAT variable has no flags")
	}
	m := &matrix{s, header{flags: s.order.Uint32(flags)}}
	if byte(m.flags) != opaqueClass {
		lengths, err := s.headerField()
		if err != nil {
			return nil, err
		}
		for ; len(lengths) >= 4; lengths = lengths[4:] {
			m.shape = append(m.shape, int(int32(s.order.Uint32(lengths))))
		}
	}
	name, err := s.headerField()
	m.name = string(name)
	return m, err
}

func (m *matrix) describe() (format.Stored, error) {
	other := nonNumericClasses[byte(m.flags)]
	if other != nil {
		return format.Stored{}, other
	}
	class, ok := numericClasses[byte(m.flags)]
	if !ok {
		return format.Stored{}, fmt.Errorf("the file is corrupt: there is no MAT class %d", byte(m.flags))
	}
	t, parts := raw.Conversions[class].To, 1
	if m.flags&complexFlag != 0 {
		t, parts = raw.ComplexFor(t), 2
	} else if m.flags&logicalFlag != 0 {
		t = dtype.Bool
	}
	if _, err := format.ByteSize(t.Size(), m.shape); err != nil {
		return format.Stored{}, fmt.Errorf("the file is corrupt: %w", err)
	}
	layout, err := m.nextPart(t.Real())
	return format.Stored{DType: t, Shape: m.shape, Decode: func(dst []byte) error {
		err := layout.DecodePart(dst, m, 0, parts)
		if err == nil && parts == 2 {
			layout, err = m.nextPart(t.Real())
			if err == nil {
				err = layout.DecodePart(dst, m, 1, parts)
			}
		}
		return err
	}}, err
}

// nextPart reads the tag of the real or imaginary parts.
func (m *matrix) nextPart(t dtype.DType) (raw.Dense, error) {
	kind, size, err := m.next()
	if err != nil {
		return raw.Dense{}, err
	}
	stored, ok := numericFields[kind]
	if !ok {
		return raw.Dense{}, fmt.Errorf("the file is corrupt: a MAT field of kind %d stands where numbers should", kind)
	}
	layout := raw.Dense{Element: stored, Convert: raw.Cast(stored, t), Shape: m.shape, BigEndian: m.order == be}
	if size != layout.StoredSize() {
		return raw.Dense{}, fmt.Errorf("the file is truncated or corrupt: an array of shape %v needs %d bytes, but has %d", m.shape, layout.StoredSize(), size)
	}
	return layout, nil
}
