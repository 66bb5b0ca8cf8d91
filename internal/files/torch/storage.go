package torch

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// A storage is the elements that tensors are views of. The device that they were saved from does not matter.
type storage struct {
	dtype string // PyTorch's name
	count int64
	size  int64 // in bytes
	file  *storages
	// These are set once the pickle has been read, unless size is 0.
	open       func() (io.ReaderAt, error)
	compressed bool
	checksum   uint32 // 0 if none was computed
}

// storages are those that one pickle refers to.
type storages struct {
	byKey     map[string]*storage
	bigEndian bool
	poll      func()
}

func newStorages(f format.Source) *storages {
	return &storages{byKey: map[string]*storage{}, poll: f.Poll}
}

// dtypes has PyTorch's types that can be loaded.
var dtypes = map[string]raw.Type{
	"bool": raw.TypeOf('b', 1), "uint8": raw.TypeOf('u', 1), "uint16": raw.TypeOf('u', 2), "uint32": raw.TypeOf('u', 4), "uint64": raw.TypeOf('u', 8),
	"int8": raw.TypeOf('i', 1), "int16": raw.TypeOf('i', 2), "int32": raw.TypeOf('i', 4), "int64": raw.TypeOf('i', 8),
	"float16": raw.TypeOf('f', 2), "float32": raw.TypeOf('f', 4), "float64": raw.TypeOf('f', 8),
	"complex32": raw.Complex32, "complex64": raw.TypeOf('c', 8), "complex128": raw.TypeOf('c', 16),
	"bfloat16": raw.BFloat16, "float8_e5m2": raw.Float8E5M2, "float8_e4m3fn": raw.Float8E4M3FN,
}

// storageClasses gives the type and the size of an element, by a class's name without "Storage".
// Newer types have an untyped storage, and each tensor says what it holds.
var storageClasses = map[string]struct {
	dtype string
	size  int64
}{
	"Untyped": {"uint8", 1}, "_Untyped": {"uint8", 1}, "Bool": {"bool", 1}, "Byte": {"uint8", 1},
	"Char": {"int8", 1}, "Short": {"int16", 2}, "Int": {"int32", 4}, "Long": {"int64", 8},
	"Half": {"float16", 2}, "BFloat16": {"bfloat16", 2}, "Float": {"float32", 4}, "Double": {"float64", 8},
	"ComplexFloat": {"complex64", 8}, "ComplexDouble": {"complex128", 16},
	"QInt8": {"qint8", 1}, "QUInt8": {"quint8", 1}, "QInt32": {"qint32", 4}, "QUInt4x2": {"quint4x2", 1}, "QUInt2x4": {"quint2x4", 1},
}

var errReference = errors.New("the file is corrupt: its pickle has a malformed reference to a storage")

// resolve gives the value that a pickle refers to as ("storage", class, key, device, count, view).
func (all *storages) resolve(id []any) (any, error) {
	if at(id, 0) == "module" { // the old format keeps the source of a module's class here
		return at(id, 1), nil
	}
	name, isClass := at(id, 1).(global)
	key, isKey := at(id, 2).(string)
	count, isCount := at(id, 4).(int64)
	if at(id, 0) != "storage" || !isClass || !isKey || len(key) > longestName || !isCount || count < 0 || count > format.MaxBytes {
		return nil, errReference
	}
	class, known := storageClasses[strings.TrimSuffix(name.name, "Storage")]
	if !known {
		return nil, fmt.Errorf("PyTorch's storage type %.40q is not supported", name.name)
	}
	s := all.byKey[key]
	if s == nil {
		s = &storage{dtype: class.dtype, count: count, size: count * class.size, file: all}
		all.byKey[key] = s
	}
	if s.size != count*class.size || s.dtype != class.dtype && s.size > 0 {
		return nil, errReference
	}
	if s.dtype != class.dtype { // tensors of different types may share an empty storage
		return &storage{dtype: class.dtype, file: all}, nil
	}
	if view := itemsOf(at(id, 5)); view != nil {
		return s.view(view, class.size)
	}
	return s, nil
}

// view gives the part of s that (key, start, count) names, as in files from before PyTorch 0.4.
func (s *storage) view(id []any, elementSize int64) (*storage, error) {
	start, isStart := at(id, 1).(int64)
	count, isCount := at(id, 2).(int64)
	if !isStart || !isCount || start < 0 || count < 0 || count > s.count-start {
		return nil, errReference
	}
	return &storage{dtype: s.dtype, count: count, size: count * elementSize, file: s.file, open: func() (io.ReaderAt, error) {
		r, err := s.open()
		return io.NewSectionReader(r, start*elementSize, count*elementSize), err
	}}, nil
}

// inFile places s at an offset of f.
func (s *storage) inFile(f format.Source, offset int64) error {
	r, err := f.Section("a tensor's data", offset, s.size)
	s.open = func() (io.ReaderAt, error) { return r, nil }
	return err
}

// A checkedReader sums the bytes that are read in order, so that a whole tensor is read only once.
type checkedReader struct {
	io.ReaderAt
	summed int64
	sum    uint32
}

func (r *checkedReader) ReadAt(b []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(b, offset)
	if offset == r.summed {
		r.summed, r.sum = r.summed+int64(n), crc32.Update(r.sum, crc32.IEEETable, b[:n])
	}
	return n, err
}

// verify reads what is left of size bytes, and compares their checksum. PyTorch writes 0 if told not to compute one.
func (r *checkedReader) verify(size int64, checksum uint32) error {
	if checksum == 0 {
		return nil
	}
	if _, err := io.Copy(io.Discard, io.NewSectionReader(r, r.summed, size-r.summed)); err != nil {
		return format.DecodeError("its data", err)
	}
	if r.sum != checksum {
		return errChecksum
	}
	return nil
}

var errChecksum = errors.New("the file is corrupt: a checksum is wrong")
