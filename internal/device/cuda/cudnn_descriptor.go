package cuda

import (
	"slices"
	"unsafe"
)

// The kinds of descriptor, from cudnn_graph.h.
const (
	convolutionDescriptor    = 1
	engineDescriptor         = 2
	configDescriptor         = 3
	heuristicsDescriptor     = 4
	planDescriptor           = 5
	forwardDescriptor        = 10
	backwardFilterDescriptor = 11
	backwardDataDescriptor   = 12
	graphDescriptor          = 15
	packDescriptor           = 16
	tensorDescriptor         = 17
)

// The types of attribute.
const (
	typeHandle          = 0
	typeDataType        = 1
	typeInt64           = 3
	typeFloat           = 4
	typeDouble          = 5
	typePointer         = 6
	typeConvolutionMode = 7
	typeHeuristicsMode  = 8
	typeNumericalNote   = 11
	typeDescriptor      = 15
)

// An attribute is the name of one of a descriptor's arrays, and the type of its elements.
type attribute struct{ name, kind uintptr }

var (
	convolutionType      = attribute{100, typeDataType}
	convolutionMode      = attribute{101, typeConvolutionMode}
	convolutionDilations = attribute{102, typeInt64}
	convolutionStrides   = attribute{103, typeInt64}
	convolutionPadAfter  = attribute{104, typeInt64}
	convolutionPadBefore = attribute{105, typeInt64}
	convolutionRank      = attribute{106, typeInt64}
	heuristicsMode       = attribute{200, typeHeuristicsMode}
	heuristicsGraph      = attribute{201, typeDescriptor}
	heuristicsResults    = attribute{202, typeDescriptor}
	configEngine         = attribute{300, typeDescriptor}
	planHandle           = attribute{400, typeHandle}
	planConfig           = attribute{401, typeDescriptor}
	planWorkBytes        = attribute{402, typeInt64}
	graphHandle          = attribute{800, typeHandle}
	graphOperations      = attribute{801, typeDescriptor}
	tensorAlignment      = attribute{900, typeInt64}
	tensorType           = attribute{901, typeDataType}
	tensorLengths        = attribute{902, typeInt64}
	tensorStrides        = attribute{903, typeInt64}
	tensorID             = attribute{906, typeInt64}
	packIDs              = attribute{1000, typeInt64}
	packAddresses        = attribute{1001, typePointer}
	packWork             = attribute{1003, typePointer}
	engineNotes          = attribute{1303, typeNumericalNote}
)

// A descriptor is one of cuDNN's objects. It is created, given its attributes, and then finalised.
type descriptor uintptr

// A setting is the elements for an attribute.
type setting struct {
	attribute
	count    int
	elements unsafe.Pointer
}

// set takes int for 64-bit integers, and int32 for C's enumerations.
func set[T int | int32 | float32 | float64 | uintptr | descriptor](a attribute, elements ...T) setting {
	return setting{a, len(elements), unsafe.Pointer(unsafe.SliceData(elements))}
}

// A builder makes descriptors that are destroyed together. After an error it does nothing.
type builder struct {
	lib  *library
	made []descriptor
	err  error
}

func (b *builder) create(kind uintptr) (d descriptor) {
	if b.err == nil {
		b.err = b.lib.call("cudnnBackendCreateDescriptor", kind, uintptr(unsafe.Pointer(&d)))
	}
	if b.err == nil {
		b.made = append(b.made, d)
	}
	return d
}

func (b *builder) build(kind uintptr, settings ...setting) descriptor {
	d := b.create(kind)
	for _, s := range settings {
		if b.err == nil {
			b.err = b.lib.call("cudnnBackendSetAttribute", uintptr(d), s.name, s.kind, uintptr(s.count), uintptr(s.elements))
		}
	}
	if b.err == nil {
		b.err = b.lib.call("cudnnBackendFinalize", uintptr(d))
	}
	return d
}

// get reads an attribute into elements, and returns how many it has. Descriptors among them must have been created.
func get[T int64 | int32 | descriptor](b *builder, d descriptor, a attribute, elements []T) (count int) {
	if b.err == nil {
		b.err = b.lib.call("cudnnBackendGetAttribute", uintptr(d), a.name, a.kind, uintptr(len(elements)),
			uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(unsafe.SliceData(elements))))
	}
	return count
}

func (b *builder) destroy() {
	for _, d := range slices.Backward(b.made) {
		_ = b.lib.call("cudnnBackendDestroyDescriptor", uintptr(d)) // fails only for what is no descriptor
	}
	b.made = nil
}
