package mat

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
)

// After its header, a cell array has a matrix for each cell, in column-major order. A struct has the length
// of its fields' names, those names, and then a matrix for each field of each element.

func (h header) isContainer() bool { return byte(h.flags) == cellClass || byte(h.flags) == structClass }

// An index finds the values in one variable. It takes one pass to make, since a compressed variable is one stream.
type index struct {
	field  *io.SectionReader
	order  binary.ByteOrder
	values int
	// cursor is where the last read ended, so that to load the values in order takes one more pass in all.
	cursor *fieldReader
}

func topContainer(h header, field *io.SectionReader, order binary.ByteOrder) value {
	if _, err := format.ByteSize(1, h.shape); err != nil {
		return failed(fmt.Errorf("the file is corrupt: %w", err))
	}
	var found members
	var err error
	indexed := false // unlike a sync.Once, this stays false after an interrupt
	return value{isStruct: byte(h.flags) == structClass, shape: h.shape, open: func() (members, error) {
		if !indexed {
			found, err = (&index{field: field, order: order}).make()
			indexed = true
		}
		return found, err
	}}
}

func (x *index) make() (members, error) {
	m, err := openMatrix(x.field, x.order)
	if err != nil {
		return members{}, err
	}
	found, err := x.members(m, 0)
	if err != nil {
		return members{}, err
	}
	return found, m.verify()
}

func (x *index) members(m *matrix, depth int) (members, error) {
	const deepest = 256
	if depth == deepest {
		return members{}, fmt.Errorf("its structs and cells are nested over %d deep", deepest)
	}
	count, err := format.ByteSize(1, m.shape)
	if err != nil {
		return members{}, fmt.Errorf("the file is corrupt: %w", err)
	}
	fields := []string{""}
	if byte(m.flags) == structClass {
		fields, err = m.fieldNames()
		if err != nil {
			return members{}, err
		}
	}
	if min(count, format.MaxEntries+1)*len(fields) > int(m.N/tagSize) {
		return members{}, fmt.Errorf("the file is truncated or corrupt: a struct or cell array of shape %v has only %d bytes", m.shape, m.N)
	}
	x.values += max(min(count, format.MaxEntries+1), 1) * len(fields)
	if x.values > format.MaxEntries {
		return members{}, format.ErrTooMany
	}
	var values []value
	for range count * len(fields) {
		v, err := x.value(m.fieldReader, depth)
		if err != nil {
			return members{}, err
		}
		values = append(values, v)
	}
	return members{fields: fields, at: func(index, field int) value { return values[index*len(fields)+field] }}, nil
}

func (s *fieldReader) fieldNames() (names []string, err error) {
	const longest = 256 // MATLAB's limit is 64
	b, err := s.headerField()
	if err != nil {
		return nil, err
	}
	all, err := s.smallField(1 << 24)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	length := 0
	if len(b) == 4 {
		length = int(s.order.Uint32(b))
	}
	if length == 0 || length > longest || len(all)%length != 0 || len(all)/length > format.MaxEntries {
		return nil, errors.New("the file is corrupt: the names of a struct's fields are malformed")
	}
	for padded := range slices.Chunk(all, length) {
		name, _, _ := strings.Cut(string(padded), "\x00")
		names = append(names, name)
	}
	return names, nil
}

// value reads the header of the next member, and goes to its end.
func (x *index) value(s *fieldReader, depth int) (v value, err error) {
	kind, size, err := s.next()
	if err != nil {
		return value{}, err
	}
	if kind != variableField {
		return value{}, fmt.Errorf("the file is corrupt: a MAT field of kind %d stands where a value should", kind)
	}
	if size == 0 { // a cell or a field that was never set
		return emptyArray(dtype.Float64, []int{0, 0}), nil
	}
	start, padding := s.N, s.padding
	s.padding = 0
	m, err := s.matrix()
	if err != nil {
		return value{}, err
	}
	if m.isContainer() {
		found, err := x.members(m, depth+1)
		if err != nil {
			return value{}, err
		}
		v = value{isStruct: byte(m.flags) == structClass, shape: m.shape, open: func() (members, error) { return found, nil }}
	} else {
		v = x.array(m, start, start-size)
	}
	err = s.skipTo(start - size)
	s.padding = padding
	return v, err
}

// array describes a member that starts and ends where the variable has that many bytes left.
func (x *index) array(m *matrix, start, end int64) value {
	described, err := m.describe()
	if err != nil {
		return failed(err)
	}
	t, shape := described.DType, described.Shape
	return value{describe: func() (format.Stored, error) {
		return format.Stored{DType: t, Shape: shape, Decode: func(dst []byte) error { return x.decode(start, end, dst) }}, nil
	}}
}

func (x *index) decode(start, end int64, dst []byte) (err error) {
	s := x.cursor
	x.cursor = nil // until this has succeeded
	if s == nil || s.N < start {
		s, err = newFieldReader(x.field, x.order)
		if err != nil {
			return err
		}
	}
	if err := s.skipTo(start); err != nil {
		return err
	}
	m, err := s.matrix()
	if err != nil {
		return err
	}
	array, err := m.describe()
	if err != nil {
		return err
	}
	if (format.Array{DType: array.DType, Shape: array.Shape}).Size() != int64(len(dst)) {
		return errors.New("it has changed since the file was opened")
	}
	if err := array.Decode(dst); err != nil {
		return err
	}
	if err := s.skipTo(end); err != nil {
		return err
	}
	x.cursor = s
	return nil
}
