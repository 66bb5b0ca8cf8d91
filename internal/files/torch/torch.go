// Package torch reads the files that torch.save writes, and runs nothing from them.
//
// A file is a pickle of Python objects, beside storages, which are runs of bare elements. A tensor is a
// view of a storage. Since PyTorch 1.6 they are members of a zip archive (archive.go), and before that
// they followed each other (legacy.go). A tensor's name is the keys, indices and attributes that lead to it.
package torch

import (
	"bytes"

	"gokernel/internal/files/format"
)

// Format implements [format.Format].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "PyTorch" }

// Match implements [format.Format]. The start of a zip archive does not say whose it is: see [IsArchive].
func (Format) Match(head []byte) format.Match {
	pickled := len(head) >= 2 && head[0] == 0x80 && 2 <= head[1] && head[1] <= 5
	switch {
	case pickled && hasLegacyMagic(head):
		return format.Certain
	case pickled, bytes.HasPrefix(head, []byte(zipMagic)):
		return format.Plausible
	}
	return format.NoMatch
}

// List implements [format.Format].
func (Format) List(f format.Source) ([]format.Entry, error) {
	start, err := f.Bytes("the start", 0, 1)
	if err != nil {
		return nil, err
	}
	if start[0] == zipMagic[0] {
		return listArchive(f)
	}
	return listLegacy(f)
}
