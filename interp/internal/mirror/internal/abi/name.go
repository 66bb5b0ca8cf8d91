package abi

import (
	"encoding/binary"
	"unsafe"
)

// A name points at a byte of flags and a length-prefixed string. If the flags
// say so, a length-prefixed tag and the offset of a package path follow.
type name struct{ Bytes *byte }

const (
	nameExported   = 1 << 0
	nameHasTag     = 1 << 1
	nameHasPkgPath = 1 << 2
	nameEmbedded   = 1 << 3
)

func newName(flags byte, text, tag, pkgPath string) name {
	b := appendString([]byte{flags}, text)
	if tag != "" {
		b[0] |= nameHasTag
		b = appendString(b, tag)
	}
	if pkgPath != "" {
		b[0] |= nameHasPkgPath
		b = binary.NativeEndian.AppendUint32(b, uint32(plainName(pkgPath).pin()))
	}
	return name{&b[0]}
}

func plainName(text string) name { return newName(0, text, "", "") }

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func (n name) pin() offset { return pin(unsafe.Pointer(n.Bytes)) }

func (n name) exported() bool { return *n.Bytes&nameExported != 0 }

func (n name) text() string {
	if n.Bytes == nil {
		return ""
	}
	text, _ := n.stringAt(1)
	return text
}

// pkgPath gives the package that n names itself, if any. Only the names of
// methods do, and those have no tag.
func (n name) pkgPath() string {
	if *n.Bytes&nameHasPkgPath == 0 {
		return ""
	}
	_, end := n.stringAt(1)
	off := offset(binary.NativeEndian.Uint32(unsafe.Slice(n.at(end), 4)))
	return name{resolveName(unsafe.Pointer(n.Bytes), off)}.text()
}

// stringAt decodes the length-prefixed string that begins at byte i.
func (n name) stringAt(i int) (s string, end int) {
	width := 1
	for *n.at(i + width - 1) >= 0x80 {
		width++
	}
	length, _ := binary.Uvarint(unsafe.Slice(n.at(i), width))
	if length > 0 {
		s = unsafe.String(n.at(i+width), length)
	}
	return s, i + width + int(length)
}

func (n name) at(i int) *byte { return (*byte)(unsafe.Add(unsafe.Pointer(n.Bytes), i)) }
