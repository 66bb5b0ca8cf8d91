package format

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A Source is a file whose length is known, so that what a header claims can be checked first.
type Source struct {
	io.ReaderAt
	Size int64
	// Path is for a format that is read by a library, or that continues in other files. It is absolute and has no links.
	Path string
	// File is what Over was given, and Info how it found that. They spare a format that has the Path from opening it again.
	File *os.File
	Info fs.FileInfo
	// Poll is for a decoder that works for long without reading. It may end the goroutine, to interrupt.
	Poll func()
	// OnClose registers what must be released with the file.
	OnClose func(release func())
	// Series asks for images with the series and the axes that the file describes, in place of one stack of pages.
	Series bool
}

// Reader reads the whole file.
func (f Source) Reader() io.Reader { return io.NewSectionReader(f, 0, f.Size) }

// Section returns a reader of n bytes at offset. If the file is too short, the error calls them what.
func (f Source) Section(what string, offset, n int64) (*io.SectionReader, error) {
	if offset < 0 || n < 0 || n > f.Size-offset {
		return nil, fmt.Errorf("the file is truncated or corrupt: %s needs %d bytes at offset %d, but the file has %d", what, n, offset, f.Size)
	}
	return io.NewSectionReader(f, offset, n), nil
}

// Bytes reads a whole section.
func (f Source) Bytes(what string, offset, n int64) ([]byte, error) {
	r, err := f.Section(what, offset, n)
	if err != nil {
		return nil, err
	}
	if err := CheckMemory(8 * n); err != nil { // a caller may widen each byte to an int64
		return nil, err
	}
	b := make([]byte, n)
	_, err = io.ReadFull(r, b)
	return b, err
}

// ReadFull fills b from a stream, whose length could not be checked first.
func ReadFull(r io.Reader, what string, b []byte) error {
	_, err := io.ReadFull(r, b)
	return DecodeError(what, err)
}

// ErrEndsTooSoon is wrapped by the error for a stream that is cut short.
var ErrEndsTooSoon = errors.New("ends too soon")

// DecodeError reports err as damage to the part of the file that what names.
// It returns nil and errors from the operating system unchanged.
func DecodeError(what string, err error) error {
	if _, system := errors.AsType[*fs.PathError](err); err == nil || system {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file is truncated or corrupt: %s %w", what, ErrEndsTooSoon)
	}
	return fmt.Errorf("the file is truncated or corrupt: %s cannot be decoded (%w)", what, err)
}

// DeflateRatio is the most bytes that one byte of a Deflate stream can stand for.
const DeflateRatio = 1032

// Drain reads a compressed stream to its end, which verifies its checksum. More than spare unread bytes is an error.
func Drain(r io.Reader, what string, spare int64) error {
	n, err := io.Copy(io.Discard, io.LimitReader(r, spare+1))
	if n > spare {
		return fmt.Errorf("the file is corrupt: %s expands to more than its header says", what)
	}
	return DecodeError(what, err)
}
