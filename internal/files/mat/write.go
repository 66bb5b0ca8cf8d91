package mat

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
	"gokernel/internal/memory/hostmem"
	"gokernel/internal/units"
)

// identifier matches the names that MATLAB allows a variable.
var identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

const longestName = 63

// Extensions implements [format.Writer].
func (Format) Extensions() []string { return []string{".mat"} }

// Write names the variable "data".
func (f Format) Write(w io.Writer, a format.Array) error {
	return f.WriteArchive(w, []format.Named{{Name: "data", Array: a}})
}

// WriteArchive writes v5 without compression, which MATLAB, Octave and SciPy all read.
func (Format) WriteArchive(w io.Writer, arrays []format.Named) error {
	seen := map[string]bool{}
	for _, a := range arrays { // all of them first, since to write one may take long
		if !identifier.MatchString(a.Name) || len(a.Name) > longestName || seen[a.Name] {
			return fmt.Errorf("%.200q cannot name a MATLAB variable: each needs a name of its own, of up to 63 letters, digits and underscores "+
				"that start with a letter; rename it, or save it as .h5 or .npz", a.Name)
		}
		seen[a.Name] = true
		if err := checkSize(a); err != nil {
			return err
		}
	}
	head := fmt.Appendf(nil, "%-116s%s\x00\x01IM", "MATLAB 5.0 MAT-file, written by gokernel", make([]byte, 8))
	if _, err := w.Write(head); err != nil {
		return err
	}
	for _, a := range arrays {
		if err := writeVariable(w, a); err != nil {
			return err
		}
	}
	return nil
}

// checkSize keeps to MATLAB's limit, which is half of what the tags could say.
func checkSize(a format.Named) error {
	const mostBytes = math.MaxInt32 - 1<<10 // leaves room for the header
	size, err := format.ByteSize(a.DType.Size(), a.Shape)
	if err == nil && (size > mostBytes || slices.ContainsFunc(a.Shape, func(n int) bool { return n > math.MaxInt32 })) {
		err = fmt.Errorf("%q has the shape %v and takes %s, but a MAT v5 variable must be under 2 GiB; save it as .h5, which MATLAB reads with h5read",
			a.Name, a.Shape, units.Format(int64(size)))
	}
	return err
}

func writeVariable(w io.Writer, a format.Named) error {
	data, err := columnMajor(a.Array)
	if err != nil {
		return err
	}
	element, parts := raw.ElementOf(a.DType.Real()), 1
	var flags uint32
	if a.DType == dtype.Bool {
		element, flags = raw.ElementOf(dtype.Uint8), logicalFlag
	}
	if a.DType != a.DType.Real() {
		parts, flags = 2, complexFlag
	}
	var shape []int32
	for _, n := range append([]int{1, 1}[min(len(a.Shape), 2):], a.Shape...) { // a vector is a row, as in SciPy
		shape = append(shape, int32(n))
	}
	head := slices.Concat(field([]uint32{flags | uint32(keyOf(numericClasses, element)), 0}, 'u', 4), field(shape, 'i', 4), field([]byte(a.Name), 'i', 1))

	size := len(data) / parts
	if _, err := w.Write(append(tag(variableField, len(head)+parts*(tagSize+padded(size))), head...)); err != nil {
		return err
	}
	for part := range parts {
		if _, err := w.Write(tag(keyOf(numericFields, element), size)); err != nil {
			return err
		}
		if err := writePart(w, data, element.Size, part, parts); err != nil {
			return err
		}
		if _, err := w.Write(make([]byte, padded(size)-size)); err != nil {
			return err
		}
	}
	return nil
}

// columnMajor needs a copy of the whole array, since its data can only be read in order.
func columnMajor(a format.Array) ([]byte, error) {
	if !hostmem.HasRoom(a.Size()) {
		return nil, fmt.Errorf("MAT's order of axes needs a copy of %s, which is more host memory than is free; save it as .h5 or .npy", units.Format(a.Size()))
	}
	data, reversed := raw.Aligned(int(a.Size())), slices.Clone(a.Shape)
	slices.Reverse(reversed)
	layout := raw.Dense{Element: raw.ElementOf(a.DType), Convert: raw.Conversion{To: a.DType, Apply: raw.Unchanged}, Shape: reversed, ColumnMajor: true}
	return data, layout.Decode(data, bufio.NewReaderSize(a.Data, int(min(a.Size(), units.MiB))))
}

// writePart writes the real or the imaginary parts, which have that size.
func writePart(w io.Writer, data []byte, size, part, parts int) error {
	buffer := raw.Aligned(min(len(data), units.MiB))
	for piece := range slices.Chunk(data, units.MiB) {
		n := len(piece) / size / parts
		raw.CopyElements(buffer, 1, piece[part*size:], parts, n, size)
		if _, err := w.Write(buffer[:n*size]); err != nil {
			return err
		}
	}
	return nil
}

func padded(size int) int { return raw.CeilDiv(size, 8) * 8 }

func tag(kind uint32, size int) []byte {
	return le.AppendUint32(le.AppendUint32(nil, kind), uint32(size))
}

// field lays out a slice whose elements have that kind and size.
func field(elements any, kind byte, size int) []byte {
	data, _ := binary.Append(nil, le, elements) // they have a fixed size
	return slices.Concat(tag(keyOf(numericFields, raw.Element{Kind: kind, Size: size}), len(data)), data, make([]byte, padded(len(data))-len(data)))
}

func keyOf[K comparable](table map[K]raw.Element, e raw.Element) (key K) {
	for k, element := range table {
		if element == e {
			key = k
		}
	}
	return key
}
