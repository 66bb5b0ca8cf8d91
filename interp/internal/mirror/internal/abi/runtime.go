// Package abi reads and writes the Go runtime's type descriptors. It holds all
// that package mirror knows about the runtime's internals, and nothing about
// go/types.
//
// The declarations in runtime.go restate the memory layout of the standard
// library's internal/abi. A test compares them with the toolchain's source, and
// [Check] with the running program.
package abi

import (
	"reflect"
	"unsafe"
)

// An offset stands for a name, a type or code. In a compiled descriptor it is
// relative to the executable; in one on the heap it is a key that pin issued.
type offset int32

// header begins every descriptor. What follows depends on the kind.
type header struct {
	Size       uintptr
	PtrBytes   uintptr
	Hash       uint32
	TFlag      uint8
	Align      uint8
	FieldAlign uint8
	Kind       uint8
	Equal      func(p, q unsafe.Pointer) bool
	GCData     *byte
	Str        offset
	PtrToThis  offset
}

// Bits of header.TFlag.
const (
	flagUncommon       = 1 << 0
	flagNamed          = 1 << 2
	flagRegularMemory  = 1 << 3
	flagGCMaskOnDemand = 1 << 4
	flagDirectIface    = 1 << 5

	memoryFlags = flagRegularMemory | flagGCMaskOnDemand | flagDirectIface
)

type arrayType struct {
	Type  header
	Elem  *header
	Slice *header
	Len   uintptr
}

type chanType struct {
	Type header
	Elem *header
	Dir  int
}

// elemType describes a pointer or a slice.
type elemType struct {
	Type header
	Elem *header
}

// funcType is followed by any uncommonType, and then by a *header for each
// parameter and result.
type funcType struct {
	Type     header
	InCount  uint16
	OutCount uint16
}

type interfaceType struct {
	Type    header
	PkgPath name
	Methods []struct{ Name, Typ offset }
}

type mapType struct {
	Type      header
	Key       *header
	Elem      *header
	Group     *header
	Hasher    unsafe.Pointer // a func value, declared so that it can be compared
	GroupSize uintptr
	SlotSize  uintptr
	ElemOff   uintptr
	Flags     uint32
}

type structType struct {
	Type    header
	PkgPath name
	Fields  []structField
}

type structField struct {
	Name   name
	Typ    *header
	Offset uintptr
}

// uncommonType follows the kind's descriptor when flagUncommon is set.
type uncommonType struct {
	PkgPath offset
	Mcount  uint16 // all methods
	Xcount  uint16 // the exported ones, which come first
	Moff    uint32 // bytes from here to the methods
	_       uint32
}

type method struct {
	Name offset
	Mtyp offset
	Ifn  offset
	Tfn  offset
}

// emptyInterface is the inside of an any.
type emptyInterface struct {
	Type *header
	Data unsafe.Pointer
}

// descriptorFor gives the struct that describes types of kind k.
func descriptorFor(k reflect.Kind) reflect.Type {
	switch k {
	case reflect.Array:
		return reflect.TypeFor[arrayType]()
	case reflect.Chan:
		return reflect.TypeFor[chanType]()
	case reflect.Func:
		return reflect.TypeFor[funcType]()
	case reflect.Interface:
		return reflect.TypeFor[interfaceType]()
	case reflect.Map:
		return reflect.TypeFor[mapType]()
	case reflect.Pointer, reflect.Slice:
		return reflect.TypeFor[elemType]()
	case reflect.Struct:
		return reflect.TypeFor[structType]()
	default:
		return reflect.TypeFor[header]()
	}
}

// headerOf relies on a reflect.Type being a pointer to its descriptor.
func headerOf(t reflect.Type) *header { return (*header)(Word(t)) }

// as views a descriptor as the struct for its kind.
func as[T any](h *header) *T { return (*T)(unsafe.Pointer(h)) }

func (h *header) reflectType() reflect.Type {
	var x any
	(*emptyInterface)(unsafe.Pointer(&x)).Type = h
	return reflect.TypeOf(x)
}

func (h *header) uncommon() *uncommonType {
	if h.TFlag&flagUncommon == 0 {
		return nil
	}
	return (*uncommonType)(unsafe.Add(unsafe.Pointer(h), descriptorFor(reflect.Kind(h.Kind)).Size()))
}

func (u *uncommonType) methods() []method {
	if u == nil || u.Mcount == 0 {
		return nil
	}
	return unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(u), u.Moff)), u.Mcount)
}

// pin keeps p alive for the life of the process and gives it an offset.
//
//go:linkname pin reflect.addReflectOff
func pin(p unsafe.Pointer) offset

//go:linkname resolveName reflect.resolveNameOff
func resolveName(base unsafe.Pointer, off offset) *byte

//go:linkname resolveType reflect.resolveTypeOff
func resolveType(base *header, off offset) *header

//go:linkname resolveCode reflect.resolveTextOff
func resolveCode(base *header, off offset) unsafe.Pointer
