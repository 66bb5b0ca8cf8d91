// Package tiff reads and writes TIFF and BigTIFF files.
//
// x/image/tiff is not used because it has no floats, signed integers, stacks or BigTIFF,
// and rescales or inverts some of the values that it does read.
package tiff

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/files/format"
)

var le, be = binary.LittleEndian, binary.BigEndian

// Format implements [format.Writer].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "TIFF" }

// Match implements [format.Format].
func (Format) Match(head []byte) format.Match {
	return format.MatchMagic(head, "II*\x00", "MM\x00*", "II+\x00", "MM\x00+")
}

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) { return format.Single(f, describe), nil }

// A stack is the full-size pages of a file. There is at least one, all have the same shape and type,
// and the file can hold them.
type stack struct {
	file      format.Source
	first     *directory
	pages     []*page
	minStored int64 // the fewest bytes of file that could hold the pages
}

func describe(f format.Source) (format.Stored, error) {
	s := &stack{file: f}
	if err := eachDirectory(f, s.add); err != nil {
		return format.Stored{}, err
	}
	if len(s.pages) == 0 {
		return format.Stored{}, errors.New("the TIFF file has no full-size image in its main directories")
	}
	if err := findUnlistedPages(s.pages, s.declaredPages(), f); err != nil {
		return format.Stored{}, err
	}
	return format.Stored{DType: s.pages[0].convert.To, Shape: s.shape(), Decode: s.decode}, nil
}

func (s *stack) add(d *directory) error {
	s.first = cmp.Or(s.first, d)
	if d.number(tagSubfileType, 0)&(subfileThumbnail|subfileMask) != 0 {
		return nil
	}
	p, err := parsePage(d)
	if err != nil {
		return err
	}
	s.pages = append(s.pages, p)
	first := s.pages[0]
	if p.convert.To != first.convert.To || !slices.Equal(p.shape(), first.shape()) {
		return fmt.Errorf("the TIFF pages do not form a stack: page 1 is %v %v, but page %d is %v %v; save them as separate files, with tiffsplit for example",
			first.shape(), first.convert.To, len(s.pages), p.shape(), p.convert.To)
	}
	s.minStored += p.minStored
	if s.minStored > s.file.Size {
		return fmt.Errorf("the file is truncated or corrupt: its %d bytes cannot hold the pixels that it claims", s.file.Size)
	}
	return nil
}

func (s *stack) count() int { return len(s.pages) + s.pages[0].unlisted }

func (s *stack) shape() []int {
	shape := s.pages[0].shape()
	if s.count() > 1 {
		shape = slices.Insert(shape, 0, s.count())
	}
	if s.first.text(tagSoftware) == software+"\x00" {
		saved := describedShape(s.first.text(tagDescription))
		if n, err := format.ByteSize(1, saved); err == nil && saved != nil && n == s.count()*s.pages[0].elements() {
			return saved
		}
	}
	return shape
}

// decode shares the pages out among the cores.
func (s *stack) decode(dst []byte) error {
	const mostWorkers = 8 // each may hold a decompressor's window
	size, workers := len(dst)/s.count(), min(s.count(), runtime.GOMAXPROCS(0), mostWorkers)
	widest := slices.MaxFunc(s.pages, func(a, b *page) int { return cmp.Compare(a.workSize(), b.workSize()) })
	if err := format.CheckMemory(int64(workers) * int64(widest.workSize())); err != nil {
		return err
	}
	return inParallel(s.count(), workers, func() func(int) error {
		d := newPageDecoder(s.file)
		return func(i int) error {
			listed := min(i, len(s.pages)-1)
			p := s.pages[listed]
			if err := d.decode(dst[i*size:][:size], p, int64(i-listed)*p.minStored); err != nil {
				return fmt.Errorf("TIFF page %d: %w", i+1, err)
			}
			return nil
		}
	})
}

var (
	imageJCount   = regexp.MustCompile(`(?s)^ImageJ=.*\nimages=(\d+)`)
	tifffileShape = regexp.MustCompile(`^\{.*?"shape": (\[[\d, ]+\])`)
)

// describedShape is the shape in a description in tifffile's notation, or nil.
func describedShape(description string) (shape []int) {
	m := tifffileShape.FindStringSubmatch(description)
	if m == nil || json.Unmarshal([]byte(m[1]), &shape) != nil {
		return nil
	}
	return shape
}

// declaredPages is the length of the stack according to the program that wrote it, or 0.
func (s *stack) declaredPages() int {
	d, first := s.first, s.pages[0]
	if d.has(tagMetaMorphPlanes) {
		return int(d.fields[tagMetaMorphPlanes].count)
	}
	// Programs that split or crop a stack copy its description to each part, so its page count may be stale.
	// Trust it only where nothing else gives the count: one directory, followed by uncompressed pixels.
	if len(s.pages) > 1 || first.compression != uncompressed || first.blocks[0].offset < d.offset {
		return 0
	}
	description := d.text(tagDescription)
	m := imageJCount.FindStringSubmatch(description)
	if m != nil {
		n, _ := strconv.Atoi(m[1]) // an overflow gives the largest int, which no file can hold
		return n
	}
	shape := describedShape(description)
	if shape != nil && strings.Contains(description, `"truncated": true`) {
		n, err := format.ByteSize(1, shape)
		if err != nil {
			n = format.MaxBytes
		}
		return n / (first.height * first.width * first.samples)
	}
	return 0
}

// findUnlistedPages handles a stack in which only the first page has a directory, and the other pages'
// pixels follow its own. ImageJ saves stacks over 4 GiB that way, and MetaMorph saves every stack so.
func findUnlistedPages(pages []*page, declared int, f format.Source) error {
	if declared <= len(pages) {
		return nil
	}
	p := pages[0]
	start, last := p.blocks[0].offset, p.blocks[len(p.blocks)-1]
	contiguous := p.compression == uncompressed && last.offset+int64(last.rows*p.rowSize()) == start+p.minStored
	if len(pages) > 1 || !contiguous || int64(declared) > (f.Size-start)/p.minStored {
		return fmt.Errorf("the file is truncated or corrupt: it declares a stack of %d pages, but only %d can be found", declared, len(pages))
	}
	p.unlisted = declared - 1
	return nil
}
