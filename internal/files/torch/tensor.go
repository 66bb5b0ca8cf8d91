package torch

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// utils is the module of the functions that a pickle calls to make tensors.
const utils = "torch._utils"

var notDense = map[string]*format.NotNumericError{
	"_rebuild_sparse_tensor":          {What: "a sparse tensor", Advice: "save its to_dense()"},
	"_rebuild_sparse_csr_tensor":      {What: "a sparse tensor", Advice: "save its to_dense()"},
	"_rebuild_qtensor":                {What: "a quantised tensor", Advice: "save its dequantize()"},
	"_rebuild_nested_tensor":          {What: "a nested tensor", Advice: "save its unbind()"},
	"_rebuild_meta_tensor_no_storage": {What: "a tensor on the meta device", Advice: "it has no values"},
}

// arrayOf gives nil for a value that is not an array.
func arrayOf(value any) array {
	switch v := value.(type) {
	case *storage:
		return view{storage: v, dtype: v.dtype, shape: []int{int(v.count)}, strides: []int{1}}.describe
	case *object:
		if !strings.HasPrefix(v.class.module, "torch") || !strings.HasPrefix(v.class.name, "_rebuild") || unwrapped(v) != nil {
			return numpyArray(v)
		}
		return func() (format.Stored, error) { return describeTensor(v) }
	}
	return nil
}

// A view is a dense tensor. Its offset and strides are in elements.
type view struct {
	storage        *storage
	dtype          string
	offset         int64
	shape, strides []int
	// PyTorch defers these, so the stored elements are not yet conjugated or negated.
	conjugate, negative bool
}

// describeTensor reads the arguments (storage, offset, shape, strides, requires_grad, hooks, dtype, flags).
// Only version 3 has the dtype, and version 1 ends with the strides.
func describeTensor(o *object) (format.Stored, error) {
	flags := o.arg(6)
	var dtype global
	switch o.class {
	case global{utils, "_rebuild_tensor"}, global{utils, "_rebuild_tensor_v2"}:
	case global{utils, "_rebuild_tensor_v3"}:
		dtype, _ = o.arg(6).(global)
		flags = o.arg(7)
	default:
		if known := notDense[o.class.name]; known != nil {
			return format.Stored{}, known
		}
		return format.Stored{}, &format.NotNumericError{What: fmt.Sprintf("a special tensor (%.60q)", o.class.name), Advice: "save it as a plain tensor"}
	}
	s, isStorage := o.arg(0).(*storage)
	offset, isOffset := o.arg(1).(int64)
	shape, isShape := lengths(o.arg(2))
	strides, isStrides := lengths(o.arg(3))
	if !isStorage || !isOffset || offset < 0 || !isShape || !isStrides || len(shape) != len(strides) {
		return format.Stored{}, errors.New("the file is corrupt: a tensor's offset, shape or strides are malformed")
	}
	v := view{storage: s, dtype: s.dtype, offset: offset, shape: shape, strides: strides}
	if o.class.name == "_rebuild_tensor_v3" {
		v.dtype = dtype.name
	}
	if err := v.setFlags(flags); err != nil {
		return format.Stored{}, err
	}
	return v.describe()
}

// lengths reads a tuple of integers that are not negative, or a torch.Size.
func lengths(value any) (numbers []int, ok bool) {
	const most = 1024 // ByteSize has the real limit
	o, ok := value.(*object)
	if ok && o.class == (global{"torch", "Size"}) {
		o, ok = o.arg(0).(*object)
	}
	if !ok || o.class != tupleClass && o.class != listClass || len(o.items) > most {
		return nil, false
	}
	numbers = make([]int, len(o.items))
	for i, item := range o.items {
		n, ok := item.(int64)
		if !ok || n < 0 {
			return nil, false
		}
		numbers[i] = int(n)
	}
	return numbers, true
}

func (v *view) setFlags(flags any) error {
	o, ok := flags.(*object)
	if !ok {
		return nil
	}
	for pair := range slices.Chunk(o.pairs, 2) {
		switch pair[0] {
		case "conj":
			v.conjugate = true
		case "neg":
			v.negative = true
		default:
			return errors.New("the tensor has a flag that is not supported; save its clone()")
		}
	}
	return nil
}

func (v view) describe() (format.Stored, error) {
	t, known := dtypes[v.dtype]
	if !known {
		return format.Stored{}, fmt.Errorf("PyTorch's type %.40q is not supported; save the tensor's float()", v.dtype)
	}
	if _, err := format.ByteSize(t.Convert.To.Size(), v.shape); err != nil {
		return format.Stored{}, err
	}
	convert, err := v.signed(t)
	if err != nil {
		return format.Stored{}, err
	}
	stored := format.Stored{DType: convert.To, Shape: v.shape, Decode: func([]byte) error { return nil }}
	if slices.Contains(v.shape, 0) {
		return stored, nil
	}
	if err := v.checkBounds(int64(t.Element.Size)); err != nil {
		return format.Stored{}, err
	}
	dense := raw.Dense{Element: t.Element, Convert: convert, Shape: v.shape, BigEndian: v.storage.file.bigEndian}
	stored.Decode = func(dst []byte) error { return v.decode(dst, dense) }
	if !v.storage.compressed {
		stored.DecodePart = func(part []format.Span, dst []byte) error {
			r, err := v.storage.open()
			if err != nil {
				return err
			}
			return v.readPart(dst, r, dense, part)
		}
	}
	return stored, nil
}

// checkBounds requires the last element to lie within the storage.
func (v view) checkBounds(elementSize int64) error {
	count := v.storage.size / elementSize
	room := count - 1 - v.offset
	for axis, n := range v.shape {
		if steps := int64(n - 1); steps > 0 && int64(v.strides[axis]) > room/steps {
			room = -1
		} else if room >= 0 {
			room -= steps * int64(v.strides[axis])
		}
	}
	if room < 0 {
		return fmt.Errorf("the file is corrupt: a tensor of shape %v, with strides %v and offset %d, reaches past the %d elements that are stored",
			v.shape, v.strides, v.offset, count)
	}
	return nil
}

// signed adds the view's changes of sign to a conversion.
func (v view) signed(t raw.Type) (raw.Conversion, error) {
	isComplex := t.Element.Kind == 'c'
	if !v.negative && (!v.conjugate || !isComplex) {
		return t.Convert, nil
	}
	if !isComplex && t.Element.Kind != 'f' {
		return raw.Conversion{}, errors.New("a negated view of integers is not supported; save its resolve_neg()")
	}
	size := t.Convert.To.Size()
	var signs []int // the bytes of an element whose highest bit changes
	if isComplex && v.negative {
		signs = append(signs, size/2-1)
	}
	if v.negative != (isComplex && v.conjugate) {
		signs = append(signs, size-1)
	}
	return raw.Conversion{To: t.Convert.To, Apply: func(dst, src []byte) error {
		err := t.Convert.Apply(dst, src)
		for _, first := range signs {
			for i := first; i < len(dst); i += size {
				dst[i] ^= 0x80
			}
		}
		return err
	}}, nil
}

// decode verifies the storage's checksum too, unless the tensor is so small a part of it that this would be most of the work.
func (v view) decode(dst []byte, dense raw.Dense) error {
	s := v.storage
	r, err := s.open()
	if err != nil {
		return err
	}
	const alwaysChecked = 1 << 16
	if s.compressed || s.size > max(2*dense.StoredSize(), alwaysChecked) { // the first has been verified
		return v.readAll(dst, r, dense)
	}
	checked := &checkedReader{ReaderAt: r}
	if err := v.readAll(dst, checked, dense); err != nil {
		return err
	}
	return checked.verify(s.size, s.checksum)
}

func (v view) readAll(dst []byte, r io.ReaderAt, dense raw.Dense) error {
	for _, dense.ColumnMajor = range []bool{false, true} {
		if v.hasStrides(dense.Strided().Strides) {
			return dense.Decode(dst, v.fromOffset(r, dense))
		}
	}
	whole := make([]format.Span, len(v.shape))
	for axis, n := range v.shape {
		whole[axis] = format.Span{Count: n, Step: 1}
	}
	return v.readPart(dst, r, dense, whole)
}

// hasStrides ignores the axes of length 1, whose strides mean nothing.
func (v view) hasStrides(strides []int) bool {
	for axis, n := range v.shape {
		if n > 1 && v.strides[axis] != strides[axis] {
			return false
		}
	}
	return true
}

func (v view) fromOffset(r io.ReaderAt, dense raw.Dense) *io.SectionReader {
	start := v.offset * int64(dense.Element.Size)
	return io.NewSectionReader(r, start, v.storage.size-start)
}

func (v view) readPart(dst []byte, r io.ReaderAt, dense raw.Dense, part []format.Span) error {
	const pollBytes = 1 << 20
	strided, unpolled := dense.Strided(), 0
	strided.Strides = v.strides
	// An expanded view gives many elements for each read, so reads do not poll often enough.
	strided.Convert.Apply = func(dst, src []byte) error {
		unpolled += len(dst)
		if unpolled > pollBytes {
			unpolled = 0
			v.storage.file.poll()
		}
		return dense.Convert.Apply(dst, src)
	}
	return strided.ReadPart(dst, v.fromOffset(r, dense), part)
}
