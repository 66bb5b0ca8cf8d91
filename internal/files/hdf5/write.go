package hdf5

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"gokernel/internal/files/format"
	"gokernel/internal/files/hdf5/worker"
	"gokernel/internal/files/raw"
)

// Extensions implements [format.Writer].
func (Format) Extensions() []string { return []string{".h5", ".hdf5"} }

// Write names the dataset "data".
func (f Format) Write(w io.Writer, a format.Array) error {
	return f.WriteArchive(w, []format.Named{{Name: "data", Array: a}})
}

// WriteArchive takes names as paths, and makes their groups. Datasets are contiguous, in h5py's types.
func (Format) WriteArchive(w io.Writer, arrays []format.Named) error {
	datasets, err := datasetsFor(arrays)
	if err != nil {
		return err
	}
	reply, err := ask(worker.Request{Op: worker.Lay, Datasets: datasets}, func() {})
	if err != nil {
		return err
	}
	for _, piece := range reply.Pieces {
		if _, err := w.Write(piece.Bytes); err != nil {
			return err
		}
		if piece.Dataset < 0 {
			continue
		}
		if err := arrays[piece.Dataset].CopyData(w); err != nil {
			return err
		}
	}
	return nil
}

func datasetsFor(arrays []format.Named) (datasets []Object, err error) {
	const mostAxes, longestName = 32, 4096
	taken := map[string]bool{}
	for _, a := range arrays {
		name := strings.TrimPrefix(a.Name, "/")
		if name == "." || !fs.ValidPath(name) || strings.Contains(name, "\x00") || len(name) > longestName || taken[name] {
			return nil, fmt.Errorf(`%.200q cannot name an array in HDF5: each needs a path of its own, in plain text, with no part that is empty, "." or ".."`, a.Name)
		}
		taken[name] = true
		if _, err := format.ByteSize(a.DType.Size(), a.Shape); err != nil {
			return nil, err
		}
		if len(a.Shape) > mostAxes {
			return nil, fmt.Errorf("%q has %d axes, and HDF5's limit is %d; save it as .npy or .npz", a.Name, len(a.Shape), mostAxes)
		}
		form := worker.Type{Element: raw.ElementOf(a.DType.Real()), Complex: a.DType != a.DType.Real()}
		datasets = append(datasets, Object{Name: name, Type: form, Shape: a.Shape})
	}
	for _, d := range datasets {
		for group := path.Dir(d.Name); group != "."; group = path.Dir(group) {
			if taken[group] {
				return nil, fmt.Errorf("%q cannot name an array in HDF5, since it is the group that holds %q", group, d.Name)
			}
		}
	}
	return datasets, nil
}
