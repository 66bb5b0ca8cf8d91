package worker

import (
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"gokernel/internal/files/format"
)

// The library reads what is missing from another file as zeros or fill values, so those files are checked first.

// checkExternalStorage checks the raw files that hold a dataset's bytes, one after another.
func (d *dataset) checkExternalStorage(creation id, left int64) {
	for i := 0; left > 0 && i < call("H5Pget_external_count", creation); i++ {
		buffer := make([]byte, unix.PathMax)
		var offset, size int64
		call("H5Pget_external", creation, id(i), id(len(buffer)), uintptr(first(buffer)), uintptr(unsafe.Pointer(&offset)), uintptr(unsafe.Pointer(&size)))
		if size < 0 || size > left {
			size = left
		}
		name := unix.ByteSliceToString(buffer)
		info, err := os.Stat(d.file.sibling(name))
		check(err)
		if offset < 0 || size > info.Size()-offset {
			fail("the file %q is truncated: it should have %d bytes at offset %d, but has %d in all", name, size, offset, info.Size())
		}
		left -= size
	}
	if left > 0 {
		damaged("its external storage is %d bytes too short", left)
	}
}

// checkSources checks the datasets that a virtual one is made of. Their files stay open.
func (d *dataset) checkSources(creation id, users []objectKey) {
	const deepest = 8
	if slices.Contains(users, d.key()) || len(users) == deepest {
		fail("it is a virtual dataset that is made of itself, or of more than %d levels of others", deepest)
	}
	users = append(users, d.key())
	d.virtual = true
	var count int
	call("H5Pget_virtual_count", creation, uintptr(unsafe.Pointer(&count)))
	d.mappings = count
	shapes := map[[2]string][]int{}
	for i := range id(count) {
		names := [2]string{sourceName("H5Pget_virtual_filename", creation, i), sourceName("H5Pget_virtual_dsetname", creation, i)}
		if _, seen := shapes[names]; !seen {
			shapes[names] = d.checkSource(names[0], names[1], users)
		}
		if !covers(shapes[names], creation, i) {
			fail("its source %q in %q has the shape %v, which is not what it was made from", names[1], names[0], shapes[names])
		}
	}
	shape := d.checkGrowth()
	// Frames are often stacked along new first axes.
	d.Chunk = append(slices.Repeat([]int{1}, len(shape)), d.Chunk...)[len(d.Chunk):]
	if d.chunkBytes == 0 {
		d.Chunk = nil
	}
}

func sourceName(function string, creation, i id) string {
	name := text(func(buffer []byte) id { return call64(function, creation, i, uintptr(first(buffer)), id(len(buffer))) })
	if strings.Contains(strings.ReplaceAll(name, "%%", ""), "%") {
		fail("it is a virtual dataset whose sources are named by the pattern %q, so a missing one would go unnoticed; load the sources themselves", name)
	}
	return strings.ReplaceAll(name, "%%", "%")
}

// checkSource returns a source's shape. The virtual dataset takes on the chunks of the source with the largest.
func (d *dataset) checkSource(fileName, path string, users []objectKey) []int {
	f := d.file
	if fileName != "." {
		f = f.openSibling(fileName)
	}
	o, found := f.top().walk(path, new(int))
	if !found {
		fail("its source %q is not in %q", path, fileName)
	}
	defer o.close()
	source := inspect(o, users)
	source.closeParts()
	if source.Kind != Numbers {
		fail("its source %q in %q is not an array of numbers", path, fileName)
	}
	if source.Filtered && !d.Filtered {
		d.expanded = source.expanded
	} else if source.Filtered && source.expanded != d.expanded {
		d.expanded = 0
	}
	d.Filtered = d.Filtered || source.Filtered
	if source.chunkBytes > d.chunkBytes {
		d.chunkBytes, d.Chunk, d.filters = source.chunkBytes, source.Chunk, source.filters
	}
	return source.Shape
}

// covers reports whether a source of that shape has all that one mapping takes from it.
func covers(shape []int, creation, mapping id) bool {
	const all = 3 // H5S_SEL_ALL
	from, to := call64("H5Pget_virtual_srcspace", creation, mapping), call64("H5Pget_virtual_vspace", creation, mapping)
	defer release(from)
	defer release(to)
	if isOpenEnded(to) {
		return true
	}
	wanted := int(call64("H5Sget_select_npoints", to))
	if wanted == 0 {
		return true
	}
	if call("H5Sget_select_type", from) == all {
		size, _ := format.ByteSize(1, shape) // inspect has accepted it
		return size == wanted
	}
	if call("H5Sget_simple_extent_ndims", from) != len(shape) {
		return false
	}
	start, last := make([]int, len(shape)), make([]int, len(shape))
	call("H5Sget_select_bounds", from, uintptr(first(start)), uintptr(first(last)))
	return slices.EqualFunc(last, shape, func(index, length int) bool { return index < length })
}

// isOpenEnded reports whether a selection grows with its source.
func isOpenEnded(space id) bool {
	const hyperslabs, mostAxes = 2, 32
	if call("H5Sget_select_type", space) != hyperslabs || call("H5Sis_regular_hyperslab", space) == 0 {
		return false
	}
	count, block := make([]int, mostAxes), make([]int, mostAxes)
	call("H5Sget_regular_hyperslab", space, 0, 0, uintptr(first(count)), uintptr(first(block)))
	return slices.Contains(count, unlimited) || slices.Contains(block, unlimited)
}

// checkGrowth requires that sources which grow have all come as far, and returns the shape.
func (d *dataset) checkGrowth() []int {
	const firstMissing, lastAvailable = 0, 1
	access := call64("H5Pcreate", global("H5P_CLS_DATASET_ACCESS_ID"))
	defer release(access)
	var shapes [2][]int
	for _, view := range []id{firstMissing, lastAvailable} {
		call("H5Pset_virtual_view", access, view)
		d.reopen(access)
		space := call64("H5Dget_space", d.id)
		defer release(space)
		shapes[view] = shapeOf(space)
	}
	if !slices.Equal(shapes[firstMissing], shapes[lastAvailable]) {
		fail("it has the shape %v, but its sources fill only %v", shapes[lastAvailable], shapes[firstMissing])
	}
	return shapes[lastAvailable]
}
