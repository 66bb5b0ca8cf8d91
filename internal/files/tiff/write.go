package tiff

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// software marks the files that we wrote, whose description has the array's exact shape.
const software = "gokernel"

// A writer lays out a header, the pixels of all pages in one piece, and then their directories.
// Nothing is compressed, so every offset is known at the start, and other programs can map the pixels.
type writer struct {
	format.Array
	pages, height, width, samples int
	word                          int // bytes in an offset: 4, or 8 in BigTIFF
}

// pixelsOffset is past the header of either kind of file, and aligned for any element.
const pixelsOffset = 16

// Extensions implements [format.Writer].
func (Format) Extensions() []string { return []string{".tif", ".tiff"} }

// Write implements [format.Writer].
func (Format) Write(w io.Writer, a format.Array) error {
	t, err := newWriter(a)
	if err != nil {
		return err
	}
	return t.write(w)
}

func newWriter(a format.Array) (*writer, error) {
	t, shape := &writer{Array: a, pages: 1, samples: 1, word: 4}, a.Shape
	if len(shape) > 2 {
		last, hasColours := shape[len(shape)-1], a.DType.Kind() == dtype.Integer || a.DType.Kind() == dtype.Float
		if last == 1 || hasColours && (last == 3 || last == 4) {
			t.samples, shape = last, shape[:len(shape)-1]
		}
	}
	if len(shape) < 2 || a.Size() == 0 || slices.Max(shape) > math.MaxUint32 {
		return nil, fmt.Errorf("TIFF holds images, which have at least a height and a width, not the shape %v; Reshape it, or save it as .npy", a.Shape)
	}
	t.height, t.width = shape[len(shape)-2], shape[len(shape)-1]
	for _, n := range shape[:len(shape)-2] {
		t.pages *= n
	}
	if t.directoriesOffset()+len(t.directory(0, 0))+(t.pages-1)*len(t.directory(1, 0)) > math.MaxUint32 {
		t.word = 8
	}
	return t, nil
}

func (t *writer) bits() int {
	if t.DType == dtype.Bool {
		return 1
	}
	return 8 * t.DType.Size()
}

func (t *writer) pageSize() int { return t.height * raw.CeilDiv(t.width*t.samples*t.bits(), 8) }

func (t *writer) pixelsEnd() int { return pixelsOffset + t.pages*t.pageSize() }

// directoriesOffset is even, as all offsets must be.
func (t *writer) directoriesOffset() int { return t.pixelsEnd() + t.pixelsEnd()%2 }

func (t *writer) write(file io.Writer) error {
	w := bufio.NewWriterSize(file, 1<<16) // it keeps its first error for Flush
	header := map[int]string{4: "II*\x00", 8: "II+\x00\x08\x00\x00\x00"}[t.word]
	_, _ = w.Write(le.AppendUint64([]byte(header), uint64(t.directoriesOffset()))[:2*t.word])
	_, _ = w.Write(make([]byte, pixelsOffset-2*t.word))
	if err := t.writePixels(w); err != nil {
		return err
	}
	offset := t.directoriesOffset()
	_, _ = w.Write(make([]byte, offset-t.pixelsEnd()))
	for page := range t.pages {
		d := t.directory(page, offset)
		_, _ = w.Write(d)
		offset += len(d)
	}
	return w.Flush()
}

func (t *writer) writePixels(w io.Writer) error {
	if t.DType != dtype.Bool {
		return t.CopyData(w)
	}
	return t.EachRow(t.width, func(row []byte) error {
		_, err := w.Write(raw.PackBits(row))
		return err
	})
}

// Kinds of field.
const (
	textField  = 2
	shortField = 3
	longField  = 4
	long8Field = 16
)

func integers(kind int64, values ...int) field {
	f := field{kind: kind, count: int64(len(values))}
	for _, v := range values {
		f.value = append(f.value, le.AppendUint64(nil, uint64(v))[:fieldSizes[kind]]...)
	}
	return f
}

func text(s string) field { return field{textField, int64(len(s) + 1), []byte(s + "\x00")} }

func (t *writer) fields(page int) map[tag]field {
	perSample := func(v int) field { return integers(shortField, slices.Repeat([]int{v}, t.samples)...) }
	wordField := map[int]int64{4: longField, 8: long8Field}[t.word]
	fields := map[tag]field{
		tagWidth: integers(longField, t.width), tagHeight: integers(longField, t.height), tagRowsPerStrip: integers(longField, t.height),
		tagSamplesPerPixel: integers(shortField, t.samples),
		tagBitsPerSample:   perSample(t.bits()),
		tagSampleFormat:    perSample(cmp.Or(map[byte]int{'i': 2, 'f': 3, 'c': 6}[raw.ElementOf(t.DType).Kind], 1)),
		tagCompression:     integers(shortField, uncompressed),
		tagPhotometric:     integers(shortField, blackIsZero),
		tagStripOffsets:    integers(wordField, pixelsOffset+page*t.pageSize()),
		tagStripByteCounts: integers(wordField, t.pageSize()),
	}
	if t.samples >= 3 {
		fields[tagPhotometric] = integers(shortField, rgb)
	}
	if t.samples == 4 {
		fields[tagExtraSamples] = integers(shortField, unassociatedAlpha)
	}
	if page == 0 { // in tifffile's notation
		fields[tagDescription] = text(`{"shape": ` + strings.ReplaceAll(fmt.Sprint(t.Shape), " ", ", ") + "}")
		fields[tagSoftware] = text(software)
	}
	return fields
}

// directory encodes a page's directory, followed by the values that do not fit in it, for a given offset in the file.
func (t *writer) directory(page, offset int) []byte {
	word := func(b []byte, v int) []byte { return le.AppendUint64(b, uint64(v))[:len(b)+t.word] }
	fields := t.fields(page)
	b := word(nil, len(fields))[:directoryCountSize(int64(t.word))]
	end := offset + len(b) + len(fields)*(4+2*t.word) + t.word
	var long []byte
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f := fields[name]
		b = word(le.AppendUint16(le.AppendUint16(b, uint16(name)), uint16(f.kind)), int(f.count))
		if len(f.value) <= t.word {
			b = append(append(b, f.value...), make([]byte, t.word-len(f.value))...)
		} else {
			b = word(b, end+len(long))
			long = append(append(long, f.value...), make([]byte, len(f.value)%2)...)
		}
	}
	next := end + len(long)
	if page == t.pages-1 {
		next = 0
	}
	return append(word(b, next), long...)
}
