package tiff

import (
	"errors"
	"fmt"
	"math"

	"gokernel/internal/files/format"
)

// A parser reads the structure that TIFF and BigTIFF share: a chain of directories of tagged fields.
type parser struct {
	format.Source
	bigEndian bool
	word      int64 // bytes in an offset: 4, or 8 in BigTIFF
	// budget is how many more bytes of directories and fields may be read. They can overlap,
	// so without it a small file could take quadratic time.
	budget int64
}

// eachDirectory visits the chain of directories, of which there is one for each image.
func eachDirectory(src format.Source, visit func(*directory) error) error {
	head, err := src.Bytes("the TIFF header", 0, 4)
	if err != nil {
		return err
	}
	f := &parser{Source: src, bigEndian: head[0] == 'M', word: 4, budget: 8*src.Size + 1<<20}
	if f.uint(head[2:]) == '+' {
		f.word = 8
	}
	link, err := src.Bytes("the TIFF header", f.word, f.word)
	if err != nil {
		return err
	}

	seen := map[int64]bool{}
	for offset := f.uint(link); offset != 0; {
		if seen[offset] {
			return errors.New("the file is corrupt: its TIFF directories form a loop")
		}
		seen[offset] = true
		d, err := f.readDirectory(offset)
		if err != nil {
			return err
		}
		if err := visit(d); err != nil {
			return err
		}
		offset = d.next
	}
	return nil
}

// directoryCountSize is the size of the number of fields, with which a directory starts.
func directoryCountSize(word int64) int64 {
	if word == 8 {
		return 8
	}
	return 2
}

func (f *parser) readDirectory(offset int64) (*directory, error) {
	countSize, entrySize := directoryCountSize(f.word), 4+2*f.word
	count, err := f.metadata("a TIFF directory", offset, countSize)
	if err != nil {
		return nil, err
	}
	b, err := f.metadata("a TIFF directory", offset+countSize, f.uint(count)*entrySize+f.word)
	if err != nil {
		return nil, err
	}
	d := &directory{file: f, offset: offset, fields: map[tag]field{}}
	for ; int64(len(b)) > f.word; b = b[entrySize:] {
		d.fields[tag(f.uint(b[:2]))] = field{f.uint(b[2:4]), f.uint(b[4:][:f.word]), b[4+f.word : entrySize]}
	}
	d.next = f.uint(b)
	return d, nil
}

func (f *parser) metadata(what string, offset, n int64) ([]byte, error) {
	b, err := f.Bytes(what, offset, n)
	f.budget -= n
	if err == nil && f.budget < 0 {
		return nil, errors.New("the file is corrupt: its TIFF directories overlap")
	}
	return b, err
}

// uint decodes an unsigned integer of up to 8 bytes. It clamps the result to format.MaxBytes,
// which later checks reject, so that arithmetic on it cannot overflow.
func (f *parser) uint(b []byte) int64 {
	var wide [8]byte
	if f.bigEndian {
		copy(wide[8-len(b):], b)
		return int64(min(be.Uint64(wide[:]), format.MaxBytes))
	}
	copy(wide[:], b)
	return int64(min(le.Uint64(wide[:]), format.MaxBytes))
}

// A directory describes one image. Its methods keep their first error in err, and return defaults.
type directory struct {
	file   *parser
	fields map[tag]field
	offset int64
	next   int64
	err    error
}

type field struct {
	kind, count int64
	value       []byte // the values if they fit, or else their offset
}

// fieldSizes has the kinds of field that matter here: text and the integers.
var fieldSizes = map[int64]int64{1: 1, 2: 1, 3: 2, 4: 4, 6: 1, 7: 1, 8: 2, 9: 4, 16: 8, 17: 8}

func (d *directory) fail(message string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(message, args...)
	}
}

func (d *directory) has(t tag) bool { return d.fields[t].count > 0 }

// raw returns the bytes of a field, and the size of each value in it.
func (d *directory) raw(t tag) (b []byte, size int64) {
	f := d.fields[t]
	size, ok := fieldSizes[f.kind]
	if !d.has(t) || d.err != nil {
		return nil, 1
	}
	if !ok {
		d.fail("TIFF tag %d has the unexpected type %d", t, f.kind)
		return nil, 1
	}
	if f.count*size <= d.file.word {
		return f.value[:f.count*size], size
	}
	b, d.err = d.file.metadata(fmt.Sprint("TIFF tag ", t), d.file.uint(f.value), f.count*size)
	return b, size
}

func (d *directory) text(t tag) string {
	b, _ := d.raw(t)
	return string(b)
}

func (d *directory) numbers(t tag) []int64 {
	b, size := d.raw(t)
	values := make([]int64, int64(len(b))/size)
	for i := range values {
		values[i] = d.file.uint(b[int64(i)*size:][:size])
	}
	return values
}

// number returns a field that has one value, or the same one for every sample.
func (d *directory) number(t tag, otherwise int) int {
	values := d.numbers(t)
	if len(values) == 0 {
		return otherwise
	}
	for _, v := range values {
		if v != values[0] || v > math.MaxUint32 {
			d.fail("TIFF tag %d has the unsupported value %v", t, values[:min(len(values), 8)])
			return otherwise
		}
	}
	return int(values[0])
}
