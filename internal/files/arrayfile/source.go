package arrayfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// A source is a file whose length is known, so that what a header claims can be checked first.
type source struct {
	io.ReaderAt
	size int64
}

func (f source) reader() io.Reader { return io.NewSectionReader(f, 0, f.size) }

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
	if err := checkRoom(8 * n); err != nil { // a caller may make a number of each byte
		return nil, err
	}
	b := make([]byte, n)
	_, err = io.ReadFull(r, b)
	return b, err
}

// readFull fills b from a stream, whose length could not be checked first.
func readFull(r io.Reader, what string, b []byte) error {
	_, err := io.ReadFull(r, b)
	return damaged(what, err)
}

var errEndsTooSoon = errors.New("ends too soon")

// damaged explains an error from reading or decompressing what. It passes on nil, and the system's own errors.
func damaged(what string, err error) error {
	if _, system := errors.AsType[*fs.PathError](err); err == nil || system {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file is truncated or corrupt: %s %w", what, errEndsTooSoon)
	}
	return fmt.Errorf("the file is truncated or corrupt: %s cannot be decoded (%w)", what, err)
}

// deflateRatio is the most bytes that one byte of a Deflate stream can stand for.
const deflateRatio = 1032

// finish reads to the end of a compressed stream, which verifies its checksum. Up to spare bytes may remain.
func finish(r io.Reader, what string, spare int64) error {
	n, err := io.Copy(io.Discard, io.LimitReader(r, spare+1))
	if n > spare {
		return fmt.Errorf("the file is corrupt: %s expands to more than its header says", what)
	}
	return damaged(what, err)
}
