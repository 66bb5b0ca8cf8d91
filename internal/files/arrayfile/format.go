package arrayfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// A format is a kind of file.
type format struct {
	matches func(head []byte) bool // given the first headSize bytes, or all there are
	list    func(f source) ([]entry, error)
}

const headSize = 128

// formats are tried in order.
var formats = []format{
	{startsWith(npyMagic), single(readNPY)},
	{startsWith("II*\x00", "MM\x00*", "II+\x00", "MM\x00+"), single(readTIFF)},
	{startsWith("PK\x03\x04", "PK\x05\x06"), listNPZ},
	{startsWith(pngMagic), single(readPNG)},
	{startsWith("\xff\xd8\xff"), single(readJPEG)},
	{startsWith("\x89HDF"), refuse("HDF5 files are not supported; save the array as .npy or TIFF")},
	{looksLikeMAT5, listMAT5},
	{looksLikeMAT4, listMAT4},
}

// writers has the formats that can be written, by extension.
var writers = map[string]func(w io.Writer, a Array) error{
	".npy":  writeNPY,
	".tif":  writeTIFF,
	".tiff": writeTIFF,
	".png":  writePNG,
	".npz":  func(w io.Writer, a Array) error { return writeNPZ(w, []Named{{"arr_0", a}}) }, // NumPy's default name
}

// list returns what a file of any format holds.
func list(f source) ([]entry, error) {
	if f.size == 0 {
		return nil, errors.New("the file is empty")
	}
	head, err := f.bytes("the start", 0, min(f.size, headSize))
	if err != nil {
		return nil, err
	}
	for _, format := range formats {
		if format.matches(head) {
			return format.list(f)
		}
	}
	return nil, fmt.Errorf("the format is unknown (it starts with %q); those that can be read are .npy, .npz, MAT, TIFF, PNG and JPEG", head[:min(len(head), 8)])
}

// single adapts the reader of a format that holds just one array.
func single(read func(source) (Stored, error)) func(source) ([]entry, error) {
	return func(f source) ([]entry, error) {
		return []entry{{"", func() (Stored, error) { return read(f) }}}, nil
	}
}

// refuse is for a format that is recognised only for the error's sake.
func refuse(reason string) func(source) ([]entry, error) {
	return func(source) ([]entry, error) { return nil, errors.New(reason) }
}

func startsWith(magics ...string) func([]byte) bool {
	return func(head []byte) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
	}
}
