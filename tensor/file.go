package tensor

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/files"
)

// Load reads a .npy, .npz, HDF5, MAT, PyTorch, safetensors, TIFF, PNG, JPEG or BMP file, or numbers as text, onto the
// device. The format is known by content, and values are not rescaled. The tensor has the file's type or, if there is
// no such type, the narrowest that holds it. An image's pages are its first axis, and its colours the last.
// A name, such as "exchange/data", "calib.psf" or "kernels{1}", picks an array in a file that has several; without one,
// the error lists them. To read a part of an array, use [Open].
// As everywhere in this package, a path may start with ~.
func Load(path string, name ...string) (*Tensor, error) {
	if len(name) > 1 {
		return nil, misuse("Load", "it reads one array, and got the names %q", name)
	}
	if len(name) == 1 && name[0] != "" {
		file, err := Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return file.Read(name[0])
	}
	file, err := files.Open(path, engine.Poller())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	array, err := file.Find("")
	if err != nil {
		return nil, err
	}
	return produce(path, array)
}

// MustLoad is [Load] that panics with the error, which ends the cell and shows it.
//
//gokernel:eager
func MustLoad(path string, name ...string) *Tensor { return must(Load(path, name...)) }

func produce(path string, array files.Stored) (*Tensor, error) {
	v, err := engine.Produce(array.DType, array.Shape, array.Decode)
	if _, namesPath := errors.AsType[*fs.PathError](err); namesPath {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("loading %v%v from %s: %w", array.DType, array.Shape, path, err)
	}
	if array.Doubt != "" {
		fmt.Fprintf(os.Stderr, "Warning: %s %s.\n", path, array.Doubt)
	}
	return wrap(v), nil
}

// Save writes t, in its own type, as .npy, .npz, HDF5 (.h5, .hdf5), .mat, .safetensors, TIFF (.tif, .tiff), .png or .csv,
// according to the path's extension. Values are not rescaled, so PNG takes only Uint8, Uint16 and Bool.
// In an image, a last axis of 3 or 4 is colour. The file is replaced whole or not at all.
//
//gokernel:mustcheck
func Save(path string, t *Tensor) error {
	return engine.Export(path, []*engine.Value{t.value("Save")}, func() error { return files.Write(path, t.array("Save")) })
}

// Savez writes several tensors to a .npz, HDF5 (.h5, .hdf5), .mat or .safetensors file, from which Load reads them
// by name. In HDF5 a name is a path, and in MAT it must be a MATLAB variable's. The file is replaced whole or not at all.
//
//gokernel:mustcheck
func Savez(path string, tensors map[string]*Tensor) error {
	var arrays []files.Named
	var values []*engine.Value
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		arrays = append(arrays, files.Named{Name: name, Array: tensors[name].array("Savez")})
		values = append(values, tensors[name].value("Savez"))
	}
	return engine.Export(path, values, func() error { return files.WriteArchive(path, arrays) })
}

func (t *Tensor) array(op string) files.Array {
	v := t.value(op)
	return files.Array{DType: v.Type(), Shape: v.Shape(), Data: engine.NewReader(v)}
}
