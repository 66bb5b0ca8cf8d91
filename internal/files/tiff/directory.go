package tiff

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"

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
	// usualSize is that of the last directory.
	usualSize int64
}

func metadataBudget(src format.Source) int64 { return 8*src.Size + 1<<20 }

// eachDirectory visits the chain of directories, of which there is one for each image.
func eachDirectory(src format.Source, visit func(*directory) error) error {
	head, err := src.Bytes("the TIFF header", 0, 4)
	if err != nil {
		return err
	}
	f := &parser{Source: src, bigEndian: head[0] == 'M', word: 4, budget: metadataBudget(src)}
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
	// Most directories are as long as the one before, which saves a read.
	b, err := f.metadata("a TIFF directory", offset, max(countSize, min(f.usualSize, f.Size-offset)))
	if err != nil {
		return nil, err
	}
	size := countSize + f.uint(b[:countSize])*entrySize + f.word
	if size > int64(len(b)) {
		if b, err = f.metadata("a TIFF directory", offset, size); err != nil {
			return nil, err
		}
	}
	b, f.usualSize = b[countSize:size], size
	end := int64(len(b)) - f.word
	return &directory{file: f, offset: offset, entries: b[:end], next: f.uint(b[end:])}, nil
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
	file    *parser
	entries []byte // as they are stored, since a stack can have a million directories
	offset  int64
	next    int64
	err     error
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

// fields gives those that have a tag, of which there should be at most one.
func (d *directory) fields(t tag) iter.Seq[field] {
	return func(yield func(field) bool) {
		f, wanted := d.file, uint16(t)
		if f.bigEndian {
			wanted = bits.ReverseBytes16(wanted)
		}
		for b := d.entries; len(b) > 0; b = b[4+2*f.word:] {
			if le.Uint16(b) == wanted && !yield(field{f.uint(b[2:4]), f.uint(b[4:][:f.word]), b[4+f.word:][:f.word]}) {
				return
			}
		}
	}
}

func (d *directory) field(t tag) (last field) {
	for f := range d.fields(t) {
		last = f
	}
	return last
}

func (d *directory) has(t tag) bool { return d.field(t).count > 0 }

// raw returns the bytes of a field, and the size of each value in it.
func (d *directory) raw(t tag) (b []byte, size int64) { return d.bytesOf(t, d.field(t)) }

func (d *directory) bytesOf(t tag, f field) (b []byte, size int64) {
	size, ok := fieldSizes[f.kind]
	if f.count == 0 || d.err != nil {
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

// descriptions gives the start of each, up to a number of bytes. It passes over one that is not text.
func (d *directory) descriptions(most int64) (all []string) {
	for f := range d.fields(tagDescription) {
		if f.count = min(f.count, most); fieldSizes[f.kind] == 1 {
			b, _ := d.bytesOf(tagDescription, f)
			all = append(all, string(b))
		}
	}
	return all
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
	b, size := d.raw(t)
	if len(b) == 0 {
		return otherwise
	}
	value := d.file.uint(b[:size])
	if value > math.MaxUint32 || !bytes.Equal(b[size:], b[:int64(len(b))-size]) {
		values := d.numbers(t)
		d.fail("TIFF tag %d has the unsupported value %v", t, values[:min(len(values), 8)])
		return otherwise
	}
	return int(value)
}
