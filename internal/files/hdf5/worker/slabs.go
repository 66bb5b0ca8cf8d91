package worker

import (
	"slices"
	"unsafe"

	"gokernel/internal/files/format"
)

// A slab is a chunk that has all of every axis but the first, with no filter. Cameras write their frames so.

// countSlabs gives 0 unless all of a dataset's chunks are slabs that the library can locate in one pass.
func (d *dataset) countSlabs() int {
	// Earlier releases cannot, or confuse the axes. Some later ones leave out the user block.
	if d.Filtered || !libraryIsAtLeast(1, 14, 3) || !slices.Equal(d.Chunk[1:], d.Shape[1:]) {
		return 0
	}
	most := make([]int, len(d.Shape))
	call("H5Sget_simple_extent_dims", d.space, 0, uintptr(first(most)))
	count := (d.Shape[0] + d.Chunk[0] - 1) / d.Chunk[0]
	if !slices.Equal(most[1:], d.Shape[1:]) || count > format.MaxEntries {
		return 0
	}
	return count
}

var (
	noteSlab uintptr
	// locating is the object whose Plain onSlab fills.
	locating *Object
)

// onSlab stops at a chunk that is not as the header says, and leaves the dataset to the library.
func onSlab(corner *int, _ uint32, offset, size int64, _ uintptr) int32 {
	steps.Add(1)
	plain, i := locating.Plain, *corner/locating.Chunk[0]
	if i < 0 || i >= len(plain.Offsets) || plain.Offsets[i] != 0 || offset <= 0 || size != plain.SlabSize || size > plain.Version.Size-offset {
		locating.Plain = nil
		return 1
	}
	plain.Offsets[i] = offset
	return 0
}

// locate describes the dataset, with a Plain for its slabs if it can.
func (d *dataset) locate() Object {
	located := d.Object
	if d.Slabs == 0 || d.file.hasUserBlock() {
		return located
	}
	located.Plain = &Plain{Path: d.file.path, Version: d.file.version, SlabSize: int64(d.chunkBytes), Offsets: make([]int64, d.Slabs)}
	locating = &located
	call("H5Dchunk_iter", d.id, defaults, noteSlab, 0)
	return located
}

func (f *file) hasUserBlock() bool {
	creation := call64("H5Fget_create_plist", f.id)
	defer release(creation)
	var size int64
	call("H5Pget_userblock", creation, uintptr(unsafe.Pointer(&size)))
	return size != 0
}
