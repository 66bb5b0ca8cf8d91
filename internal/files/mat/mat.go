// Package mat reads MATLAB's MAT files, from v4 to v7.3, and writes v5.
//
// What is in a struct or a cell array has the name that it has in MATLAB, such as "s(2).x" or "c{2,3}".
package mat

import (
	"encoding/binary"

	"gokernel/internal/files/format"
)

var le, be = binary.LittleEndian, binary.BigEndian

// Format implements [format.ArchiveWriter].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "MAT" }

// Match is Certain only of v7.3, which would otherwise pass for HDF5. V4 has no magic number, and v5 can start with any text.
func (Format) Match(head []byte) format.Match {
	if looksLikeV73(head) {
		return format.Certain
	}
	if _, _, v4 := parseV4Header(head); v4 || looksLikeV5(head) {
		return format.Plausible
	}
	return format.NoMatch
}

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) {
	head, err := f.Bytes("the start", 0, min(f.Size, headerSize))
	if err != nil {
		return nil, err
	}
	if looksLikeV73(head) {
		return listV73(f)
	}
	if looksLikeV5(head) {
		return listV5(f)
	}
	return listV4(f)
}
