package arrayfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A format is a kind of file. One that lacks read or write is still recognised, for the error's sake.
type format struct {
	name       string
	extensions []string
	matches    func(head []byte) bool // given the first headSize bytes, or all there are
	read       func(f source, name string) (Array, error)
	write      func(w io.Writer, a Array) error
}

const headSize = 32

// formats are tried in order.
var formats = []format{
	{name: ".npy", extensions: []string{".npy"}, matches: startsWith(npyMagic), read: unnamed(readNPY), write: writeNPY},
	{name: "TIFF", extensions: []string{".tif", ".tiff"}, matches: startsWith("II*\x00", "MM\x00*", "II+\x00", "MM\x00+"), read: unnamed(readTIFF)},
	{name: ".npz (zip)", extensions: []string{".npz"}, matches: startsWith("PK\x03\x04", "PK\x05\x06")},
	{name: "PNG", extensions: []string{".png"}, matches: startsWith("\x89PNG")},
	{name: "JPEG", extensions: []string{".jpg", ".jpeg"}, matches: startsWith("\xff\xd8\xff")},
	{name: "HDF5", extensions: []string{".h5", ".hdf5"}, matches: startsWith("\x89HDF")},
	{name: "MAT v7.3 (HDF5)", matches: startsWith("MATLAB 7.3", "MATLAB 7.0")},
	{name: "MAT", extensions: []string{".mat"}, matches: startsWith("MATLAB")},
	{name: "MAT v4", matches: looksLikeMAT4},
}

// Read returns the array in the file at path. In a format that holds several, name picks one;
// in any other it must be empty.
func Read(path, name string) (Array, error) {
	a, err := readFile(path, name)
	return a, withPath("read", path, err)
}

func readFile(path, name string) (Array, error) {
	// Checked before opening, which would wait for a writer if this were a pipe.
	info, err := os.Stat(path)
	if err != nil {
		return Array{}, err
	}
	if !info.Mode().IsRegular() {
		return Array{}, errNotRegular
	}
	f, err := os.Open(path)
	if err != nil {
		return Array{}, err
	}
	defer f.Close()
	return decode(source{f, info.Size()}, name)
}

func decode(f source, name string) (Array, error) {
	if f.size == 0 {
		return Array{}, errors.New("the file is empty")
	}
	head, err := f.bytes("the start", 0, min(f.size, headSize))
	if err != nil {
		return Array{}, err
	}
	readable := namesOf(func(f format) bool { return f.read != nil })
	i := slices.IndexFunc(formats, func(f format) bool { return f.matches(head) })
	if i < 0 {
		return Array{}, fmt.Errorf("the format is unknown (it starts with %q); those that can be read are %s", head[:min(len(head), 8)], readable)
	}
	if formats[i].read == nil {
		return Array{}, fmt.Errorf("%s files cannot be read yet; those that can are %s", formats[i].name, readable)
	}
	return formats[i].read(f, name)
}

// Write stores a at path, in the format that the extension names.
// Whatever happens, the path holds either what it held before or the whole new file.
func Write(path string, a Array) error {
	return withPath("write", path, writeFile(path, a))
}

func writeFile(path string, a Array) error {
	writable := namesOf(func(f format) bool { return f.write != nil })
	extension := strings.ToLower(filepath.Ext(path))
	i := slices.IndexFunc(formats, func(f format) bool { return slices.Contains(f.extensions, extension) })
	if i < 0 {
		return fmt.Errorf("the extension %q names no format; those that can be written are %s", extension, writable)
	}
	if formats[i].write == nil {
		return fmt.Errorf("%s files cannot be written yet; those that can are %s", formats[i].name, writable)
	}
	if err := a.validate(); err != nil {
		return err
	}
	return replaceFile(path, func(w io.Writer) error { return formats[i].write(w, a) })
}

var errNotRegular = errors.New("it is not a regular file")

// withPath makes err name the caller's path, once, and never a temporary one.
func withPath(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

func namesOf(keep func(format) bool) string {
	var names []string
	for _, f := range formats {
		if keep(f) {
			names = append(names, f.name)
		}
	}
	return strings.Join(names, ", ")
}

// unnamed adapts the reader of a format that holds just one array.
func unnamed(read func(source) (Array, error)) func(source, string) (Array, error) {
	return func(f source, name string) (Array, error) {
		if name != "" {
			return Array{}, fmt.Errorf("there is no array %q: this format holds one array, which has no name", name)
		}
		return read(f)
	}
}

func startsWith(magics ...string) func([]byte) bool {
	return func(head []byte) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
	}
}

// looksLikeMAT4 recognises a format with no magic number by its five-word header:
// a four-digit type code, rows, columns, a complex flag and the length of a name.
func looksLikeMAT4(head []byte) bool {
	plausible := func(order binary.ByteOrder) bool {
		code, isComplex, nameLen := order.Uint32(head), order.Uint32(head[12:]), order.Uint32(head[16:])
		return code < 2000 && code%1000 < 60 && code%10 <= 2 && isComplex <= 1 && 2 <= nameLen && nameLen <= 64
	}
	return len(head) >= 20 && (plausible(binary.LittleEndian) || plausible(binary.BigEndian))
}
