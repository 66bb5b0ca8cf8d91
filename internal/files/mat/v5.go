package mat

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"gokernel/internal/files/format"
)

// MAT v5, v6 and v7 are one format: 128 bytes of header, and then a field for each variable, which
// v7 wraps in a compressed one. A field is a tag, which gives its kind and size, and then its data.

const (
	headerSize = 128
	tagSize    = 8

	// Kinds of field, besides those in numericFields.
	variableField   = 14
	compressedField = 15
)

func looksLikeV5(head []byte) bool {
	// The text at the start is free, but the version and the byte order mark are not. A line break shows a table's title.
	return bytes.HasPrefix(head, []byte("MATLAB")) && !bytes.ContainsAny(head, "\r\n") ||
		len(head) >= headerSize && head[0] != 0 && slices.Contains([]string{"\x00\x01IM", "\x01\x00MI"}, string(head[124:headerSize]))
}

func listV5(f format.Source) ([]format.Entry, error) {
	head, err := f.Bytes("the MAT header", 0, headerSize)
	if err != nil {
		return nil, err
	}
	order := map[string]binary.ByteOrder{"IM": le, "MI": be}[string(head[126:])]
	if order == nil {
		return nil, errors.New("the file is corrupt: its MAT header has no byte order mark")
	}

	var list []variable
	for offset := int64(headerSize); offset < f.Size; {
		tag, err := f.Bytes("the tag of a MAT variable", offset, tagSize)
		if err != nil {
			return nil, err
		}
		field, err := f.Section("a MAT variable", offset, tagSize+int64(order.Uint32(tag[4:])))
		if err != nil {
			return nil, err
		}
		v, err := openMatrix(field, order)
		if err != nil {
			return nil, err
		}
		if v.name != "" { // MATLAB keeps the state of objects and functions in a variable without a name
			list = append(list, variable{v.name, topValue(v.header, field, order)})
		}
		offset += field.Size()
	}
	return format.Deferred(newVariables(list, f.Poll)), nil
}

// topValue is a variable's value. It holds no reader, since a file may have thousands.
func topValue(h header, field *io.SectionReader, order binary.ByteOrder) value {
	if h.isContainer() {
		return topContainer(h, field, order)
	}
	return value{describe: func() (format.Stored, error) {
		m, err := openMatrix(field, order)
		if err != nil {
			return format.Stored{}, err
		}
		s, err := m.describe()
		decode := s.Decode
		s.Decode = func(dst []byte) error {
			if err := decode(dst); err != nil {
				return err
			}
			return m.verify()
		}
		return s, err
	}}
}

// A fieldReader reads the fields of one variable.
type fieldReader struct {
	io.LimitedReader // limited to the variable's size, once its tag is read
	order            binary.ByteOrder
	file             *io.SectionReader
	buffered         *bufio.Reader // of file
	compressed       bool
	padding          int64 // between the current field's data and the next tag
}

// newFieldReader returns a stream of the fields inside a field of the file.
func newFieldReader(field *io.SectionReader, order binary.ByteOrder) (*fieldReader, error) {
	file := io.NewSectionReader(field.Outer())
	r := bufio.NewReaderSize(file, int(min(field.Size(), 1<<16)))
	s := &fieldReader{LimitedReader: io.LimitedReader{R: r, N: field.Size()}, order: order, file: file, buffered: r}
	kind, size, err := s.next()
	if err == nil && kind == compressedField {
		s.R, err = zlib.NewReader(r)
		if err != nil {
			return nil, format.DecodeError("a compressed MAT variable", err)
		}
		s.N, s.compressed, s.padding = size*format.DeflateRatio, true, 0
		kind, size, err = s.next()
	}
	if err == nil && kind != variableField {
		err = fmt.Errorf("the file is corrupt: a MAT field of kind %d stands where a variable should", kind)
	}
	s.N, s.padding = size, 0
	return s, err
}

// next reads a tag. The caller must then read all size bytes of the field's data.
func (s *fieldReader) next() (kind uint32, size int64, err error) {
	const what = "a MAT variable"
	b := make([]byte, s.padding+4)
	if err := format.ReadFull(s, what, b); err != nil {
		return 0, 0, err
	}
	kind = s.order.Uint32(b[s.padding:])
	size = int64(kind >> 16)
	if size > 0 { // up to four bytes of data can take the place of the tag's second half
		kind, s.padding = kind&0xffff, 4-size
	} else {
		err = format.ReadFull(s, what, b[:4])
		size = int64(s.order.Uint32(b))
		s.padding = -size & 7
	}
	if err == nil && (size > s.N || s.padding < 0) {
		err = fmt.Errorf("the file is truncated or corrupt: a MAT field claims %d bytes, more than its variable can hold", size)
	}
	return kind, size, err
}

// skipTo goes forward to the tag from which the variable has that many bytes left.
func (s *fieldReader) skipTo(left int64) error {
	n := s.N - left
	if n < 0 {
		return errors.New("the file is corrupt: a MAT value is longer than it claims")
	}
	s.padding = 0
	if ahead := int64(s.buffered.Buffered()); !s.compressed && n > ahead {
		_, err := s.file.Seek(n-ahead, io.SeekCurrent)
		s.buffered.Reset(s.file)
		s.N = left
		return err
	}
	_, err := io.CopyN(io.Discard, s, n)
	return format.DecodeError("a MAT variable", err)
}

// headerField reads one field of a value's header: its flags, shape or name.
func (s *fieldReader) headerField() ([]byte, error) { return s.smallField(1 << 12) }

func (s *fieldReader) smallField(most int64) ([]byte, error) {
	_, size, err := s.next()
	if err != nil {
		return nil, err
	}
	if size > most {
		return nil, fmt.Errorf("the file is corrupt: a MAT variable's name or shape claims %d bytes", size)
	}
	b := make([]byte, size)
	return b, format.ReadFull(s, "a MAT variable", b)
}

// verify checks the checksum, once all the data has been read.
func (s *fieldReader) verify() error {
	if !s.compressed {
		return nil
	}
	if err := format.Drain(s.R, "its data", s.N+tagSize); !errors.Is(err, format.ErrEndsTooSoon) { // MATLAB has written streams that lack their end
		return err
	}
	return nil
}
