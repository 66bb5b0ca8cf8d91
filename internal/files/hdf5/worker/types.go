package worker

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"gokernel/internal/files/raw"
)

// H5T_class_t.
const (
	integerClass = iota
	floatClass
	_
	stringClass
	bitfieldClass
	_
	compoundClass
	referenceClass
	enumClass
	raggedClass
	arrayClass
	complexClass // since HDF5 2
)

var otherClasses = map[int]string{
	stringClass: "text", compoundClass: "a table of records", referenceClass: "an array of references",
	raggedClass: "a ragged array", arrayClass: "an array of arrays",
}

// complexNames are what h5py, MATLAB, Octave and others call a complex number's two fields.
var complexNames = [][2]string{{"r", "i"}, {"real", "imag"}, {"re", "im"}, {"real", "imaginary"}}

// A floatLayout is the bit positions and sizes of a sign, an exponent and a mantissa, and then the bias.
type floatLayout [6]uintptr

var ieeeLayouts = map[int]floatLayout{2: {15, 10, 5, 0, 10, 15}, 4: {31, 23, 8, 0, 23, 127}, 8: {63, 52, 11, 0, 52, 1023}}

// memoryType chooses the form in which to read elements that are stored as t. That is t itself wherever
// Go can convert it, since the library's conversions are slow. The id is 0 if the elements are not numbers.
func memoryType(t id) (id, Type) {
	switch call("H5Tget_class", t) {
	case integerClass, bitfieldClass:
		return integerType(t)
	case floatClass:
		return floatType(t)
	case enumClass:
		memory, form, same := baseType(t)
		if !same {
			return memory, form
		}
		release(memory)
		if form.Size() == 1 && isBool(t) {
			form.Element.Kind = 'b'
		}
		return call64("H5Tcopy", t), form
	case complexClass:
		memory, form, _ := baseType(t)
		if memory == 0 {
			return 0, form
		}
		defer release(memory)
		form.Complex = true
		return call64("H5Tcomplex_create", memory), form
	case compoundClass:
		return pairType(t)
	}
	return 0, Type{}
}

// baseType is memoryType for the type that t is built on, and also tells whether that needs no conversion.
func baseType(t id) (memory id, form Type, same bool) {
	base := call64("H5Tget_super", t)
	defer release(base)
	memory, form = memoryType(base)
	return memory, form, memory != 0 && call("H5Tequal", memory, base) > 0
}

// fullWidth reports whether t uses all its bits, in one of the two usual orders.
func fullWidth(t id) (size int, bigEndian, ok bool) {
	const little, big = 0, 1
	size, order := int(invoke("H5Tget_size", t)), call("H5Tget_order", t)
	precision, offset := int(invoke("H5Tget_precision", t)), call("H5Tget_offset", t)
	if precision <= 0 || precision+offset > 8*size {
		damaged("a type has %d bits from bit %d of %d bytes", precision, offset, size)
	}
	return size, order == big, precision == 8*size && (order == little || order == big)
}

func integerType(t id) (id, Type) {
	size, bigEndian, full := fullWidth(t)
	form := Type{Element: raw.Element{Kind: 'u', Size: size}}
	if call("H5Tget_class", t) == integerClass && call("H5Tget_sign", t) != 0 {
		form.Element.Kind = 'i'
	}
	if _, known := raw.Conversions[form.Element]; known && full {
		form.BigEndian = bigEndian
		return call64("H5Tcopy", t), form
	}
	for _, wider := range []int{1, 2, 4, 8} { // for a camera's 12 bits, say
		if size <= wider {
			form.Element.Size = wider
			return call64("H5Tcopy", standardType(form.Element)), form
		}
	}
	return 0, Type{}
}

func floatType(t id) (id, Type) {
	const exponent, mantissa, bias, impliedOne = 2, 4, 5, 0
	size, bigEndian, full := fullWidth(t)
	var l floatLayout
	call("H5Tget_fields", t, uintptr(first(l[0:])), uintptr(first(l[1:])), uintptr(first(l[2:])), uintptr(first(l[3:])), uintptr(first(l[4:])))
	l[bias] = invoke("H5Tget_ebias", t)
	if full && l == ieeeLayouts[size] && call("H5Tget_norm", t) == impliedOne {
		return call64("H5Tcopy", t), Type{Element: raw.Element{Kind: 'f', Size: size}, BigEndian: bigEndian}
	}
	for _, wider := range []int{4, 8} { // for bfloat16, say
		if ieee := ieeeLayouts[wider]; l[exponent] <= ieee[exponent] && l[mantissa] <= ieee[mantissa] && l[bias] <= ieee[bias] {
			element := raw.Element{Kind: 'f', Size: wider}
			return call64("H5Tcopy", standardType(element)), Type{Element: element}
		}
	}
	return 0, Type{}
}

// standardType is the library's own little-endian type for integers or floats. It must not be closed.
func standardType(e raw.Element) id {
	family := map[byte]string{'i': "STD_I", 'u': "STD_U", 'f': "IEEE_F"}[e.Kind]
	return global(fmt.Sprintf("H5T_%s%dLE", family, 8*e.Size))
}

func memberNames(t id) []string {
	names := make([]string, call("H5Tget_nmembers", t))
	for i := range names {
		name := invoke("H5Tget_member_name", t, id(i))
		names[i] = unix.BytePtrToString((*byte)(pointer(name)))
		invoke("H5free_memory", name)
	}
	return names
}

// isBool recognises h5py's enumeration.
func isBool(t id) bool {
	names := memberNames(t)
	for i, name := range names {
		var value byte
		call("H5Tget_member_value", t, id(i), uintptr(unsafe.Pointer(&value)))
		if value > 1 || !strings.EqualFold(name, []string{"FALSE", "TRUE"}[value]) {
			return false
		}
	}
	return len(names) == 2
}

// pairType is memoryType for a record, which must be the two parts of a complex number, in either order.
func pairType(t id) (id, Type) {
	names := memberNames(t)
	areParts := func(pair [2]string) bool { return slices.EqualFunc(names, pair[:], strings.EqualFold) }
	if !slices.ContainsFunc(complexNames, areParts) {
		slices.Reverse(names)
	}
	if !slices.ContainsFunc(complexNames, areParts) {
		return 0, Type{}
	}
	one, other := call64("H5Tget_member_type", t, 0), call64("H5Tget_member_type", t, 1)
	defer release(one)
	defer release(other)
	if class := call("H5Tget_class", one); class != integerClass && class != floatClass || call("H5Tequal", one, other) == 0 {
		return 0, Type{}
	}
	part, form := memoryType(one)
	if part == 0 {
		return 0, Type{}
	}
	defer release(part)
	form.Complex = true
	return pairOf(part, form.Element.Size, names[0], names[1]), form
}

func pairOf(part id, size int, realName, imaginaryName string) id {
	pair := call64("H5Tcreate", compoundClass, id(2*size))
	call("H5Tinsert", pair, uintptr(cString(realName)), 0, part)
	call("H5Tinsert", pair, uintptr(cString(imaginaryName)), id(size), part)
	return pair
}

// fileType is the type that h5py would write.
func fileType(form Type) id {
	switch {
	case form.Complex:
		return pairOf(standardType(form.Element), form.Element.Size, "r", "i")
	case form.Element.Kind == 'b':
		enum := call64("H5Tenum_create", global("H5T_STD_I8LE"))
		call("H5Tenum_insert", enum, uintptr(cString("FALSE")), uintptr(first([]byte{0})))
		call("H5Tenum_insert", enum, uintptr(cString("TRUE")), uintptr(first([]byte{1})))
		return enum
	}
	return call64("H5Tcopy", standardType(form.Element))
}

// exactly is a transfer in which a conversion fails, where the library would clip or round.
var exactly id

func exactTransfer() id {
	const lastInexact, abort, proceed = 3, -1, 0 // the later exceptions are for infinities and NaN
	transfer := call64("H5Pcreate", global("H5P_CLS_DATASET_XFER_ID"))
	call("H5Pset_type_conv_cb", transfer, purego.NewCallback(func(exception int32, _, _, _, _, _ uintptr) int32 {
		if exception <= lastInexact {
			return abort
		}
		return proceed
	}), 0)
	return transfer
}
