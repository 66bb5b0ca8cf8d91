package arrayfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"
)

// MAT v5, v6 and v7 are one format: 128 bytes of header, and then a field for each variable, which
// v7 wraps in a compressed one. A field is a tag, which gives its kind and size, and then its data.

const (
	matHeaderSize = 128
	matTagSize    = 8

	// Kinds of field, besides those in matElements.
	matVariableField   = 14
	matCompressedField = 15
)

func looksLikeMAT5(head []byte) bool {
	// The text at the start is free, but the version and the byte order mark are not.
	return startsWith("MATLAB")(head) || len(head) >= matHeaderSize && head[0] != 0 && startsWith("\x00\x01IM", "\x01\x00MI")(head[124:])
}

func listMAT5(f source) ([]entry, error) {
	head, err := f.bytes("the MAT header", 0, matHeaderSize)
	if err != nil {
		return nil, err
	}
	order := map[string]binary.ByteOrder{"IM": le, "MI": be}[string(head[126:])]
	if startsWith("MATLAB 7.3")(head) || order != nil && order.Uint16(head[124:]) == 0x200 {
		return nil, errors.New("MAT v7.3 (HDF5) files are not supported; save it as v7, in MATLAB: s = load('old.mat'); save('new.mat', '-struct', 's', '-v7')")
	}
	if order == nil {
		return nil, errors.New("the file is corrupt: its MAT header has no byte order mark")
	}

	var entries []entry
	for offset := int64(matHeaderSize); offset < f.size; {
		tag, err := f.bytes("the tag of a MAT variable", offset, matTagSize)
		if err != nil {
			return nil, err
		}
		field, err := f.section("a MAT variable", offset, matTagSize+int64(order.Uint32(tag[4:])))
		if err != nil {
			return nil, err
		}
		v, err := openMATVariable(field, order)
		if err != nil {
			return nil, err
		}
		if v.name != "" { // MATLAB keeps the state of objects and functions in a variable without a name
			entries = append(entries, entry{v.name, func() (Stored, error) {
				v, err := openMATVariable(field, order)
				if err != nil {
					return Stored{}, err
				}
				return v.stored()
			}})
		}
		offset += field.Size()
	}
	return entries, nil
}

// A matStream reads the fields of one variable.
type matStream struct {
	io.LimitedReader // to what the variable's tag claims, once that is read
	order            binary.ByteOrder
	compressed       bool
	padding          int64 // between the current field's data and the next tag
}

// openMATStream returns a stream of the fields inside a field of the file.
func openMATStream(field *io.SectionReader, order binary.ByteOrder) (*matStream, error) {
	r := bufio.NewReaderSize(io.NewSectionReader(field.Outer()), int(min(field.Size(), 1<<16)))
	s := &matStream{LimitedReader: io.LimitedReader{R: r, N: field.Size()}, order: order}
	kind, size, err := s.next()
	if err == nil && kind == matCompressedField {
		if s.R, err = zlib.NewReader(r); err != nil {
			return nil, damaged("a compressed MAT variable", err)
		}
		s.N, s.compressed, s.padding = size*deflateRatio, true, 0
		kind, size, err = s.next()
	}
	if err == nil && kind != matVariableField {
		err = fmt.Errorf("the file is corrupt: a MAT field of kind %d stands where a variable should", kind)
	}
	s.N, s.padding = size, 0
	return s, err
}

// next reads a tag. The caller must then read all size bytes of the field's data.
func (s *matStream) next() (kind uint32, size int64, err error) {
	const what = "a MAT variable"
	b := make([]byte, s.padding+4)
	if err := readFull(s, what, b); err != nil {
		return 0, 0, err
	}
	kind = s.order.Uint32(b[s.padding:])
	if size = int64(kind >> 16); size > 0 { // up to four bytes of data can take the place of the tag's second half
		kind, s.padding = kind&0xffff, 4-size
	} else {
		err = readFull(s, what, b[:4])
		size = int64(s.order.Uint32(b))
		s.padding = -size & 7
	}
	if err == nil && (size > s.N || s.padding < 0) {
		err = fmt.Errorf("the file is truncated or corrupt: a MAT field claims %d bytes, more than its variable can hold", size)
	}
	return kind, size, err
}

// short reads a whole field of a variable's header.
func (s *matStream) short() ([]byte, error) {
	const most = 1 << 12
	_, size, err := s.next()
	if err != nil {
		return nil, err
	}
	if size > most {
		return nil, fmt.Errorf("the file is corrupt: a MAT variable's name or shape claims %d bytes", size)
	}
	b := make([]byte, size)
	return b, readFull(s, "a MAT variable", b)
}

// verify checks the checksum, once all the data has been read.
func (s *matStream) verify() error {
	if !s.compressed {
		return nil
	}
	if err := finish(s.R, "its data", s.N+matTagSize); !errors.Is(err, errEndsTooSoon) { // MATLAB has written streams that lack their end
		return err
	}
	return nil
}
