package arrayfile

import (
	"fmt"
	"io"
)

// A source is a file whose length is known, so that what a header claims can be checked first.
type source struct {
	io.ReaderAt
	size int64
}

// section returns a reader of n bytes at offset, or an error about what if the file ends too soon.
func (f source) section(what string, offset, n int64) (*io.SectionReader, error) {
	if offset < 0 || n < 0 || n > f.size-offset {
		return nil, fmt.Errorf("the file is truncated or corrupt: %s needs %d bytes at offset %d, but the file has %d", what, n, offset, f.size)
	}
	return io.NewSectionReader(f, offset, n), nil
}

// bytes reads a whole section.
func (f source) bytes(what string, offset, n int64) ([]byte, error) {
	r, err := f.section(what, offset, n)
	if err != nil {
		return nil, err
	}
	b := make([]byte, n)
	_, err = io.ReadFull(r, b)
	return b, err
}
