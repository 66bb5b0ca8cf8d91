package arrayfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"gokernel/internal/dtype"
)

// A matVariable is the fields flags, shape and name, followed in a numeric one by the real parts in
// column-major order and then any imaginary ones. Each part is stored in any type that holds its values.
type matVariable struct {
	*matStream
	name  string
	flags uint32 // the lowest byte is the class
	shape []int
}

const (
	matLogicalFlag = 0x200
	matComplexFlag = 0x800
	matOpaqueClass = 17 // has no shape
)

// matElements has the kinds of field that hold numbers.
var matElements = map[uint32]element{
	1: {'i', 1}, 2: {'u', 1}, 3: {'i', 2}, 4: {'u', 2}, 5: {'i', 4}, 6: {'u', 4}, 7: {'f', 4}, 9: {'f', 8}, 12: {'i', 8}, 13: {'u', 8},
}

var matNumericClasses = map[byte]element{
	6: {'f', 8}, 7: {'f', 4}, 8: {'i', 1}, 9: {'u', 1}, 10: {'i', 2}, 11: {'u', 2}, 12: {'i', 4}, 13: {'u', 4}, 14: {'i', 8}, 15: {'u', 8},
}

var (
	matText   = &notNumeric{"a char array", "in MATLAB, save double(x) for its character codes"}
	matSparse = &notNumeric{"a sparse matrix", "in MATLAB, save full(x)"}
	matObject = &notNumeric{"an object", "in MATLAB, save its numbers as a plain array"}

	matOtherClasses = map[byte]*notNumeric{
		1: {"a cell array", "in MATLAB, save its cells as variables of their own, or join them with cat"},
		2: {"a struct", "in MATLAB, save its fields as variables with save('new.mat', '-struct', 's')"},
		3: matObject, 4: matText, 5: matSparse,
		16:             {"a function handle", "in MATLAB, save its values as an array"},
		matOpaqueClass: matObject, 18: matObject,
	}
)

// openMATVariable reads up to the end of the name.
func openMATVariable(field *io.SectionReader, order binary.ByteOrder) (*matVariable, error) {
	s, err := openMATStream(field, order)
	if err != nil {
		return nil, err
	}
	flags, err := s.short()
	if err != nil {
		return nil, err
	}
	if len(flags) != 8 {
		return nil, errors.New("the file is corrupt: a MAT variable has no flags")
	}
	v := &matVariable{matStream: s, flags: order.Uint32(flags)}
	if byte(v.flags) != matOpaqueClass {
		lengths, err := s.short()
		if err != nil {
			return nil, err
		}
		for ; len(lengths) >= 4; lengths = lengths[4:] {
			v.shape = append(v.shape, int(int32(order.Uint32(lengths))))
		}
	}
	name, err := s.short()
	v.name = string(name)
	return v, err
}

func (v *matVariable) stored() (Stored, error) {
	if other := matOtherClasses[byte(v.flags)]; other != nil {
		return Stored{}, other
	}
	class, ok := matNumericClasses[byte(v.flags)]
	if !ok {
		return Stored{}, fmt.Errorf("the file is corrupt: there is no MAT class %d", byte(v.flags))
	}
	t, parts := conversions[class].to, 1
	if v.flags&matComplexFlag != 0 {
		t, parts = complexFor(t), 2
	} else if v.flags&matLogicalFlag != 0 {
		t = dtype.Bool
	}
	if _, err := byteSize(t.Size(), v.shape); err != nil {
		return Stored{}, fmt.Errorf("the file is corrupt: %w", err)
	}
	layout, err := v.nextPart(t.Real())
	return Stored{t, v.shape, func(dst []byte) error {
		err := layout.decodePart(dst, v, 0, parts)
		if err == nil && parts == 2 {
			if layout, err = v.nextPart(t.Real()); err == nil {
				err = layout.decodePart(dst, v, 1, parts)
			}
		}
		if err != nil {
			return err
		}
		return v.verify()
	}}, err
}

// nextPart reads the tag of the real or imaginary parts.
func (v *matVariable) nextPart(t dtype.DType) (dense, error) {
	kind, size, err := v.next()
	if err != nil {
		return dense{}, err
	}
	stored, ok := matElements[kind]
	if !ok {
		return dense{}, fmt.Errorf("the file is corrupt: a MAT field of kind %d stands where numbers should", kind)
	}
	layout := dense{element: stored, convert: cast(stored, t), shape: v.shape, bigEndian: v.order == be}
	if size != layout.storedSize() {
		return dense{}, fmt.Errorf("the file is truncated or corrupt: an array of shape %v needs %d bytes, but has %d", v.shape, layout.storedSize(), size)
	}
	return layout, nil
}
