package files

import (
	"gokernel/internal/files/bmp"
	"gokernel/internal/files/format"
	"gokernel/internal/files/hdf5"
	"gokernel/internal/files/jpeg"
	"gokernel/internal/files/mat"
	"gokernel/internal/files/npy"
	"gokernel/internal/files/png"
	"gokernel/internal/files/safetensors"
	"gokernel/internal/files/text"
	"gokernel/internal/files/tiff"
	"gokernel/internal/files/torch"
)

// formats is the one table of formats, in the order in which messages name them.
var formats = []format.Format{
	npy.Format{}, zipArchive{}, safetensors.Format{}, torch.Format{}, mat.Format{}, hdf5.Format{},
	tiff.Format{}, png.Format{}, jpeg.Format{}, bmp.Format{}, text.Format{},
}

// byExtension returns the formats that implement W.
func byExtension[W format.Writer]() map[string]W {
	writers := map[string]W{}
	for _, f := range formats {
		if w, ok := f.(W); ok {
			for _, extension := range w.Extensions() {
				writers[extension] = w
			}
		}
	}
	return writers
}

// zipArchive is .npz, unless its directory shows that it is PyTorch's.
type zipArchive struct{ npy.Archive }

func (z zipArchive) List(f format.Source) ([]format.Entry, error) {
	if torch.IsArchive(f) {
		return torch.Format{}.List(f)
	}
	return z.Archive.List(f)
}
