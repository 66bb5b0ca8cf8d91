package arrayfile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gokernel/internal/files/atomicfile"
)

// Write stores a at path, in the format that the extension names.
// Whatever happens, the path holds either what it held before or the whole new file.
func Write(path string, a Array) error {
	write := writers[extension(path)]
	if write == nil {
		known := strings.Join(slices.Sorted(maps.Keys(writers)), ", ")
		return withPath("write", path, fmt.Errorf("the extension %q names no format that can be written; use one of %s", extension(path), known))
	}
	return withPath("write", path, atomicfile.Write(path, func(w io.Writer) error {
		if _, err := byteSize(a.DType.Size(), a.Shape); err != nil {
			return err
		}
		return write(w, a)
	}))
}

// Named is one array of an archive.
type Named struct {
	Name string
	Array
}

// WriteArchive is Write for several arrays and a .npz file. It reads their data one after another.
func WriteArchive(path string, arrays []Named) error {
	if extension(path) != ".npz" {
		return withPath("write", path, errors.New("named arrays need a file that ends in .npz"))
	}
	return withPath("write", path, atomicfile.Write(path, func(w io.Writer) error { return writeNPZ(w, arrays) }))
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
