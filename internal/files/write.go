package files

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gokernel/internal/files/atomicfile"
	"gokernel/internal/files/format"
)

type (
	// Array is an array to be written.
	Array = format.Array
	// Named is one array of an archive.
	Named = format.Named
)

// Write stores a at path, in the format that the extension names.
// Whatever happens, the path holds either what it held before or the whole new file.
func Write(path string, a Array) error {
	writers := byExtension[format.Writer]()
	writer := writers[extension(path)]
	if writer == nil {
		known := strings.Join(slices.Sorted(maps.Keys(writers)), ", ")
		return withPath("write", path, fmt.Errorf("the extension %q names no format that can be written; use one of %s", extension(path), known))
	}
	return withPath("write", path, atomicfile.Write(ExpandHome(path), func(w io.Writer) error {
		if _, err := format.ByteSize(a.DType.Size(), a.Shape); err != nil {
			return err
		}
		return writer.Write(w, a)
	}))
}

// WriteArchive is Write for several arrays in one file, such as a .npz. It reads their data one after another.
func WriteArchive(path string, arrays []Named) error {
	writers := byExtension[format.ArchiveWriter]()
	writer := writers[extension(path)]
	if writer == nil {
		known := strings.Join(slices.Sorted(maps.Keys(writers)), " or ")
		return withPath("write", path, fmt.Errorf("named arrays need a file that ends in %s", known))
	}
	return withPath("write", path, atomicfile.Write(ExpandHome(path), func(w io.Writer) error { return writer.WriteArchive(w, arrays) }))
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
