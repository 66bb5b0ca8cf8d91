package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// Extensions implements [format.Writer].
func (Format) Extensions() []string { return []string{".safetensors"} }

// Write gives the array the name that it would have in a .npz.
func (f Format) Write(w io.Writer, a format.Array) error {
	return f.WriteArchive(w, []format.Named{{Name: "arr_0", Array: a}})
}

// WriteArchive puts the widest types first, so that every array is aligned for a reader that maps the file.
func (Format) WriteArchive(w io.Writer, arrays []format.Named) error {
	arrays = slices.SortedStableFunc(slices.Values(arrays), func(a, b format.Named) int { return b.DType.Size() - a.DType.Size() })
	header, err := makeHeader(arrays)
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	for _, a := range arrays {
		if err := a.CopyData(w); err != nil {
			return err
		}
	}
	return nil
}

// makeHeader gives all that comes before the elements.
func makeHeader(arrays []format.Named) ([]byte, error) {
	records, end := map[string]record{}, int64(0)
	for _, a := range arrays {
		if _, taken := records[a.Name]; taken || a.Name == "" || a.Name == metadataName || !utf8.ValidString(a.Name) {
			return nil, fmt.Errorf("%q cannot name an array: each needs a name of its own, in plain text, and not %s", a.Name, metadataName)
		}
		if _, err := format.ByteSize(a.DType.Size(), a.Shape); err != nil {
			return nil, err
		}
		name := typeName(raw.ElementOf(a.DType))
		if name == "" {
			return nil, fmt.Errorf("safetensors has no type for %v; convert %q to Complex64, or save it as .npz", a.DType, a.Name)
		}
		records[a.Name] = record{DType: name, Shape: append([]int{}, a.Shape...), Offsets: []int64{end, end + a.Size()}}
		end += a.Size()
	}
	text, err := json.Marshal(records)
	if err != nil {
		return nil, err
	}
	text = append(text, strings.Repeat(" ", -len(text)&(lengthSize-1))...)
	if len(text) > maxHeaderSize {
		return nil, fmt.Errorf("the names and shapes take %d bytes, and the limit of safetensors is %d; save them as .npz", len(text), maxHeaderSize)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), nil
}

// typeName is empty for an element that the format lacks.
func typeName(e raw.Element) string {
	for name, t := range types {
		if t.Element == e {
			return name
		}
	}
	return ""
}
