package worker

import (
	"cmp"
	"os"
	"slices"

	"gokernel/internal/files/format"
)

// An extent is where a dataset's elements belong.
type extent struct {
	dataset      int
	offset, size int64
}

// lay has the library make a file whose elements are holes, and returns what lies between those.
// The parent can then write the real file as a stream, like any other.
func lay(datasets []Object) (pieces []Piece) {
	const truncate = 2 // H5F_ACC_TRUNC
	scratch, err := os.CreateTemp("", Name)
	check(err)
	defer scratch.Close()
	file := invoke("H5Fcreate", uintptr(cString(scratch.Name())), truncate, defaults, defaults)
	os.Remove(scratch.Name()) // now, since we may be killed
	if int64(file) < 0 {
		failed("H5Fcreate")
	}
	extents := create(file, datasets)
	call("H5Fclose", file)

	info, err := scratch.Stat()
	check(err)
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.offset, b.offset) })
	var done int64
	for _, e := range append(extents, extent{dataset: -1, offset: info.Size()}) {
		between := make([]byte, e.offset-done)
		_, err := scratch.ReadAt(between, done)
		check(err)
		pieces, done = append(pieces, Piece{between, e.dataset}), e.offset+e.size
	}
	return pieces
}

func create(file id, datasets []Object) (extents []extent) {
	const early, never, utf8 = 1, 1, 1
	links, creation := call64("H5Pcreate", global("H5P_CLS_LINK_CREATE_ID")), call64("H5Pcreate", global("H5P_CLS_DATASET_CREATE_ID"))
	defer release(links)
	defer release(creation)
	call("H5Pset_create_intermediate_group", links, 1)
	call("H5Pset_char_encoding", links, utf8)
	call("H5Pset_alloc_time", creation, early)
	call("H5Pset_fill_time", creation, never)
	call("H5Pset_obj_track_times", creation, 0) // so that equal arrays give equal files
	for i, d := range datasets {
		t, space := fileType(d.Type), call64("H5Screate_simple", id(len(d.Shape)), uintptr(first(d.Shape)), 0)
		dataset := call64("H5Dcreate2", file, uintptr(cString(d.Name)), t, space, links, creation, defaults)
		if size, _ := format.ByteSize(d.Type.Size(), d.Shape); size > 0 { // the parent has checked the shape
			extents = append(extents, extent{i, int64(call64("H5Dget_offset", dataset)), int64(size)})
		}
		call("H5Dclose", dataset)
		release(space)
		release(t)
	}
	return extents
}
