package mat

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
	"gokernel/internal/files/hdf5"
	"gokernel/internal/files/hdf5/worker"
	"gokernel/internal/files/raw"
)

// MAT v7.3 is HDF5 after 512 bytes of header, with the axes reversed, and each value's class in an attribute.
// A cell array is a dataset of references. A struct is a group of its fields, and in an array of
// structs each of those is a dataset of references that has no class.
//
// It is a [format.Tree] that describes only the variables that it is asked about.
type v73 struct {
	*hdf5.File
	poll func()
}

var v73Classes = map[string]dtype.DType{
	"double": dtype.Float64, "single": dtype.Float32, "logical": dtype.Bool, "canonical empty": dtype.Float64,
	"int8": dtype.Int16, "int16": dtype.Int16, "int32": dtype.Int32, "int64": dtype.Int64,
	"uint8": dtype.Uint8, "uint16": dtype.Uint16, "uint32": dtype.Int64, "uint64": dtype.Int64,
}

func looksLikeV73(head []byte) bool {
	return bytes.HasPrefix(head, []byte("MATLAB 7.3 MAT-file")) ||
		bytes.HasPrefix(head, []byte("MATLAB")) && len(head) >= headerSize && slices.Contains([]string{"\x00\x02IM", "\x02\x00MI"}, string(head[124:headerSize]))
}

func listV73(f format.Source) ([]format.Entry, error) {
	file, err := hdf5.Open(f, true)
	if err != nil {
		return nil, err
	}
	return format.Deferred(v73{file, f.Poll}), nil
}

func (f v73) Lookup(name string) (format.Entry, bool) {
	first := name[:strings.IndexAny(name+".", ".({")]
	return f.named(first, name).Lookup(name)
}

func (f v73) Top() ([]format.Entry, error) {
	names, err := f.Members(hdf5.Location{})
	if err != nil {
		return nil, err
	}
	return f.named(names...).Top()
}

func (f v73) All() ([]format.Entry, error) {
	names, err := f.Members(hdf5.Location{})
	if err != nil {
		return nil, err
	}
	return f.named(names...).All()
}

// named has those of the variables that exist. MATLAB keeps what references lead to under names that start with #.
func (f v73) named(names ...string) variables {
	var list []variable
	for _, name := range slices.Compact(names) {
		if name == "" || name[0] == '#' || strings.ContainsAny(name, "({") {
			continue
		}
		at := hdf5.Location{Path: name}
		if o, err := f.Describe(at); err != nil || o.Kind != worker.Absent {
			list = append(list, variable{name, f.value(at, o, err)})
		}
	}
	return newVariables(list, f.poll)
}

func (f v73) valueAt(at hdf5.Location) value {
	o, err := f.Describe(at)
	return f.value(at, o, err)
}

// value takes what Describe has returned.
func (f v73) value(at hdf5.Location, o hdf5.Object, err error) value {
	_, numeric := v73Classes[o.Class]
	switch {
	case err != nil:
		return failed(err)
	case o.Sparse:
		return failed(errSparse)
	case o.Class == "char":
		return failed(errText)
	case o.Class == "function_handle":
		return failed(errFunction)
	case o.Opaque || !numeric && !slices.Contains([]string{"", "cell", "struct"}, o.Class):
		return failed(errObject)
	case o.Empty && o.Kind == worker.Numbers:
		return f.empty(at, o)
	case o.Kind == worker.Group && !numeric:
		return f.structure(at, o)
	case o.Kind == worker.References && !numeric:
		return value{shape: matlabShape(o), open: func() (members, error) {
			return members{fields: []string{""}, key: o.Reference, at: func(index, _ int) value { return f.referent(at, index) }}, nil
		}}
	case o.Kind == worker.Numbers && (numeric || o.Class == ""):
		return value{describe: func() (format.Stored, error) { return f.numbers(at, o), nil }}
	case o.Kind == worker.Other && o.Class == "":
		return failed(&format.NotNumericError{What: o.Why, Advice: errObject.Advice})
	}
	return failed(fmt.Errorf("the file is corrupt: a value of class %q is not stored as one", o.Class))
}

// matlabShape has at least two axes.
func matlabShape(o hdf5.Object) []int {
	shape := slices.Clone(o.Shape)
	slices.Reverse(shape)
	return append(shape, []int{1, 1}[min(len(shape), 2):]...)
}

func (f v73) numbers(at hdf5.Location, o hdf5.Object) format.Stored {
	a := f.Array(at, o)
	a.Transposed = true
	if o.Class == "logical" && !o.Type.Complex && a.Convert.To == dtype.Uint8 {
		a.Convert = raw.Cast(o.Type.Element, dtype.Bool)
	}
	s := a.Stored()
	decodePart := s.DecodePart
	s.Shape, s.DecodePart = matlabShape(o), func(part []format.Span, dst []byte) error { return decodePart(part[:len(o.Shape)], dst) }
	return s
}

// integers reads a few elements of a dataset, as a part of it.
func (f v73) integers(at hdf5.Location, o hdf5.Object, part []format.Span, n int) ([]int, error) {
	s, dst := f.Array(at, o).Stored(), raw.Aligned(8*n)
	if s.DType != dtype.Int64 {
		return nil, errors.New("the file is corrupt: the shape of an empty array is not of 64-bit integers")
	}
	return raw.View[int](dst), s.DecodePart(part, dst)
}

// empty reads a value with no elements, whose dataset has its shape in their place.
func (f v73) empty(at hdf5.Location, o hdf5.Object) value {
	const mostAxes = 64
	malformed := errors.New("the file is corrupt: an array that is marked as empty has no empty shape")
	if len(o.Shape) != 1 || o.Shape[0] > mostAxes {
		return failed(malformed)
	}
	shape, err := f.integers(at, o, []format.Span{{Count: o.Shape[0], Step: 1}}, o.Shape[0])
	if err != nil {
		return failed(err)
	}
	if size, err := format.ByteSize(1, shape); err != nil || size != 0 {
		return failed(malformed)
	}
	t, numeric := v73Classes[o.Class]
	if numeric {
		return emptyArray(t, shape)
	}
	return value{isStruct: o.Class == "struct", shape: shape, open: func() (members, error) { return members{}, nil }}
}

// referent follows one of a dataset's references.
func (f v73) referent(references hdf5.Location, index int) value {
	o, err := f.Describe(references)
	if err != nil {
		return failed(err)
	}
	if o.Kind != worker.References || index >= (value{shape: o.Shape}).count() {
		return failed(errors.New("the file is corrupt: the fields of an array of structs differ in shape"))
	}
	part := make([]format.Span, len(o.Shape))
	for axis, length := range slices.Backward(o.Shape) {
		part[axis], index = format.Span{Start: index % length, Count: 1, Step: 1}, index/length
	}
	reference, err := f.integers(references, o, part, 1)
	if err != nil {
		return failed(err)
	}
	if reference[0] == 0 {
		return failed(errors.New("the file is corrupt: a cell or a field refers to nothing"))
	}
	return f.valueAt(hdf5.Location{Reference: uint64(reference[0])})
}

func (f v73) structure(at hdf5.Location, o hdf5.Object) value {
	fields, err := f.Members(at)
	if err != nil {
		return failed(err)
	}
	field := func(i int) hdf5.Location {
		return hdf5.Location{Reference: at.Reference, Path: path.Join(at.Path, fields[i])}
	}
	v := value{isStruct: true, shape: []int{1, 1}}
	m := members{fields: fields, key: o.Reference, at: func(_, i int) value { return f.valueAt(field(i)) }}
	if len(fields) > 0 {
		// If it is damaged, its own value says so.
		if first, _ := f.Describe(field(0)); first.Kind == worker.References && first.Class == "" {
			v.shape, m.at = matlabShape(first), func(index, i int) value { return f.referent(field(i), index) }
		}
	}
	v.open = func() (members, error) { return m, nil }
	return v
}
