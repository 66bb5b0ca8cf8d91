package lower

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"gokernel/interp/internal/rt"
)

// A native's registers are the fields of one struct on the heap, the frame first. Each starts at a
// word and has whole words to itself. Closures reach them by their offsets.
type registers = unsafe.Pointer

const wordSize = unsafe.Sizeof(uintptr(0))

func at[T any](r registers, offset uintptr) *T { return (*T)(unsafe.Add(r, offset)) }

func frameOf(r registers) *rt.Frame { return *(**rt.Frame)(r) }

// A header is a slice or, without its capacity, a string.
type header struct {
	data     unsafe.Pointer
	len, cap int
}

// A class is the types that the collector and a copy treat alike.
type class int

const (
	pointerClass class = iota
	headerClass
	interfaceClass
	plainClass // no pointers
	otherClass
)

var classTypes = [...]reflect.Type{reflect.TypeFor[unsafe.Pointer](), reflect.TypeFor[header](), reflect.TypeFor[any](), reflect.TypeFor[uintptr]()}

func classOf(t reflect.Type) class {
	switch t.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan, reflect.Func:
		return pointerClass
	case reflect.Slice, reflect.String:
		return headerClass
	case reflect.Interface:
		return interfaceClass
	case reflect.Array:
		if t.Len() > 0 && classOf(t.Elem()) != plainClass {
			return otherClass
		}
	case reflect.Struct:
		for i := range t.NumField() {
			if classOf(t.Field(i).Type) != plainClass {
				return otherClass
			}
		}
	}
	return plainClass
}

func isWord(t reflect.Type) bool { return t.Size() == wordSize && classOf(t) == plainClass }

// layOut places the operands, and room for some reflect values. Package reflect never frees a type,
// so the struct has one array for each class, of a round length, and few natives need a new one.
func layOut(operands []operand, values int) (t reflect.Type, offsets map[operand]uintptr, valuesAt uintptr) {
	var lengths [otherClass]uintptr
	var others []reflect.Type
	offsets = make(map[operand]uintptr, len(operands))
	for _, o := range operands {
		if c := classOf(o.typ); c == otherClass {
			offsets[o], others = uintptr(len(others)), append(others, o.typ)
		} else {
			offsets[o] = lengths[c]
			lengths[c] += max(1, (o.typ.Size()+classTypes[c].Size()-1)/classTypes[c].Size())
		}
	}
	var fields []reflect.StructField
	add := func(t reflect.Type) {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", len(fields)), Type: t})
	}
	for c, length := range lengths {
		add(reflect.ArrayOf(int(length+1)&^1, classTypes[c]))
	}
	for _, other := range others {
		add(other)
	}
	add(reflect.ArrayOf((values+1)&^1, reflect.TypeFor[reflect.Value]()))
	t = reflect.StructOf(fields)
	starts := make([]uintptr, len(fields))
	for i := range starts {
		starts[i] = t.Field(i).Offset
	}
	for o, index := range offsets {
		if c := classOf(o.typ); c == otherClass {
			offsets[o] = starts[uintptr(otherClass)+index]
		} else {
			offsets[o] = starts[c] + index*classTypes[c].Size()
		}
	}
	return t, offsets, starts[len(starts)-1]
}

// A view shows memory of one type as an addressable reflect value, at a small part of the cost of reflect.NewAt.
type view struct{ model reflect.Value }

var nowhere uintptr

func viewOf(t reflect.Type) view { return view{reflect.NewAt(t, unsafe.Pointer(&nowhere)).Elem()} }

// valueWords is the layout of a reflect.Value.
type valueWords struct {
	typ, address unsafe.Pointer
	flags        uintptr
}

func (v view) of(address unsafe.Pointer) reflect.Value {
	(*valueWords)(unsafe.Pointer(&v.model)).address = address
	return v.model
}

// A slot is a register with what it takes to read and write it, whatever its type.
type slot struct {
	offset uintptr
	class  class
	isWord bool // its value is in one word that is no pointer
	view   view
	copy   func(to, from unsafe.Pointer)
	// constant takes the register's place, if it is valid.
	constant reflect.Value
}

func (s *slot) value(r registers) reflect.Value { return s.view.of(unsafe.Add(r, s.offset)) }

func (s *slot) set(r registers, v reflect.Value) {
	if s.class == pointerClass && v.Kind() == reflect.Pointer {
		*at[unsafe.Pointer](r, s.offset) = v.UnsafePointer()
	} else {
		s.value(r).Set(v)
	}
}

func copyAs[T any](to, from unsafe.Pointer) { *(*T)(to) = *(*T)(from) }

// copier gives the assignment of a type.
func copier(t reflect.Type) func(to, from unsafe.Pointer) {
	switch c, size := classOf(t), t.Size(); {
	case c == pointerClass:
		return copyAs[unsafe.Pointer]
	case c == interfaceClass:
		return copyAs[any]
	case t.Kind() == reflect.String:
		return copyAs[string]
	case c == headerClass:
		return copyAs[header]
	case c == otherClass:
		v := viewOf(t)
		return func(to, from unsafe.Pointer) { v.of(to).Set(v.of(from)) }
	default:
		if i := slices.Index([]uintptr{1, 2, 4, 8, 16, 24}, size); i >= 0 {
			return []func(to, from unsafe.Pointer){copyAs[byte], copyAs[[2]byte], copyAs[[4]byte], copyAs[[8]byte], copyAs[[16]byte], copyAs[[24]byte]}[i]
		}
		return func(to, from unsafe.Pointer) { copy(bytesAt(to, size), bytesAt(from, size)) }
	}
}

func bytesAt(address unsafe.Pointer, size uintptr) []byte {
	return unsafe.Slice((*byte)(address), size)
}
