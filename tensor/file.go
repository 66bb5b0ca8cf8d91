package tensor

import (
	"fmt"

	"gokernel/internal/arrayfile"
	"gokernel/internal/engine"
)

// Load reads a .npy or TIFF file onto the device. The format is known by content, and values are not
// rescaled. The tensor has the file's type or, if there is no such type, the narrowest that holds it.
// A name picks an array in a format that has several.
func Load(path string, name ...string) (*Tensor, error) {
	if len(name) > 1 {
		return nil, misuse("Load", "it reads one array, and got the names %q", name)
	}
	array, err := arrayfile.Read(path, append(name[:len(name):len(name)], "")[0])
	if err != nil {
		return nil, err
	}
	v, err := engine.Upload(array.DType, array.Shape, array.Data)
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", path, err)
	}
	return wrap(v), nil
}

// Save writes t, in its own type, to a .npy file. The file is replaced whole or not at all.
func Save(path string, t *Tensor) error {
	v := t.value("Save")
	data, err := engine.Download[byte](v)
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return arrayfile.Write(path, arrayfile.Array{DType: v.Type(), Shape: v.Shape(), Data: data})
}
