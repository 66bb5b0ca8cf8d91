package format

import (
	"archive/zip"
	"fmt"
	"io"
)

// ZipMember gives a member as it is stored, if that lies within the file, and is long enough to expand to its size.
func (f Source) ZipMember(member *zip.File) (*io.SectionReader, error) {
	const encrypted = 1
	ratio, known := map[uint16]uint64{zip.Store: 1, zip.Deflate: DeflateRatio}[member.Method]
	if !known || member.Flags&encrypted != 0 {
		return nil, fmt.Errorf("it is encrypted, or compressed in an unsupported way (zip method %d); use the file as NumPy or PyTorch saved it", member.Method)
	}
	offset, err := member.DataOffset()
	if err != nil {
		return nil, DecodeError("a zip header", err)
	}
	stored, err := f.Section("a member of the archive", offset, int64(member.CompressedSize64))
	if err == nil && member.UncompressedSize64 > member.CompressedSize64*ratio {
		return nil, fmt.Errorf("the file is corrupt: %d stored bytes cannot hold the %d that they claim", member.CompressedSize64, member.UncompressedSize64)
	}
	return stored, err
}
