package worker

import (
	"cmp"
	"slices"

	"unsafe"

	"github.com/ebitengine/purego"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
	"gokernel/internal/units"
)

// H5D_layout_t.
const compactLayout, contiguousLayout, chunkedLayout, virtualLayout = 0, 1, 2, 3

const unlimited = -1 // H5S_UNLIMITED

// A dataset is an open object, and what it takes to read it.
type dataset struct {
	*object
	Object
	space, memory id
	filters       []filter
	// chunkBytes is the size of a chunk in the file's type, before any filter.
	chunkBytes int
	// expanded is what all its compressed chunks expand to, or 0.
	expanded int
	virtual  bool
	mappings int // of a virtual one
	// unfilled means that the library leaves alone the elements that were never written.
	unfilled bool
	cached   bool
}

func describe(o *object) Object {
	d := inspect(o, nil)
	d.closeParts()
	return d.Object
}

// describeAt keeps a dataset open, since it is about to be read.
func (s *session) describeAt(at Location, matlab bool) Object {
	d := s.find(at)
	if d == nil {
		return Object{}
	}
	described := d.Object
	if matlab {
		d.addMATLAB(&described)
	}
	return described
}

func (s *session) find(at Location) (d *dataset) {
	key := datasetKey{s.id, at}
	d, ok := datasets.Get(key)
	if ok {
		return d
	}
	o, found := s.open(at)
	if !found {
		return nil
	}
	defer func() {
		if d == nil {
			o.close()
		}
	}()
	d = inspect(o, nil)
	datasets.Add(key, d)
	return d
}

func (s *session) dataset(at Location) *dataset {
	d := s.find(at)
	if d == nil {
		fail("it has been removed since the file was opened")
	}
	return d
}

func (d *dataset) close() {
	d.closeParts()
	d.object.close()
}

func (d *dataset) closeParts() {
	for _, part := range []id{d.space, d.memory} {
		if part != 0 {
			release(part)
		}
	}
}

// inspect checks an object as far as it can without reading elements. users are the virtual datasets that lead to it.
func inspect(o *object, users []objectKey) *dataset {
	const nullSpace = 2
	d := &dataset{object: o}
	switch call("H5Iget_type", o.id) {
	case datasetObject:
	case groupObject:
		d.Kind, d.Reference = Group, o.reference()
		return d
	default:
		d.Kind, d.Why = Other, "a named type"
		return d
	}
	stored := call64("H5Dget_type", o.id)
	defer release(stored)
	d.Kind = Numbers
	d.memory, d.Type = memoryType(stored)
	if d.memory == 0 && call("H5Tequal", stored, global("H5T_STD_REF_OBJ")) > 0 {
		d.Kind, d.Why, d.Reference = References, otherClasses[referenceClass], o.reference()
		d.memory, d.Type = call64("H5Tcopy", stored), Type{Element: raw.Element{Kind: 'u', Size: 8}}
	}
	if d.memory == 0 {
		d.Kind, d.Why = Other, cmp.Or(otherClasses[call("H5Tget_class", stored)], "of a type that no tensor holds")
		return d
	}

	creation := call64("H5Dget_create_plist", o.id)
	defer release(creation)
	layout := call("H5Pget_layout", creation)
	if layout == virtualLayout {
		d.checkSources(creation, users) // first, since to get its shape the library may open them
	}
	d.space = call64("H5Dget_space", o.id)
	if call("H5Sget_simple_extent_type", d.space) == nullSpace {
		d.Kind, d.Why = Other, "a dataset with no shape"
		return d
	}
	d.Shape = shapeOf(d.space)
	storedSize := int(invoke("H5Tget_size", stored))
	size, err := format.ByteSize(storedSize, d.Shape)
	if err != nil {
		damaged("%v", err)
	}
	d.unfilled = d.virtual || neverFilled(creation)
	switch {
	case layout == chunkedLayout:
		d.inspectChunks(creation, storedSize)
		if call("H5Tequal", stored, d.memory) > 0 {
			d.Slabs = d.countSlabs()
		}
	case layout == virtualLayout || size == 0:
	case call("H5Pget_external_count", creation) > 0:
		d.checkExternalStorage(creation, int64(size))
	default:
		d.inspectExtent(int64(size), layout == contiguousLayout, call("H5Tequal", stored, d.memory) > 0)
	}
	return d
}

func shapeOf(space id) []int {
	rank := call("H5Sget_simple_extent_ndims", space)
	shape, most := make([]int, rank), make([]int, rank)
	call("H5Sget_simple_extent_dims", space, uintptr(first(shape)), uintptr(first(most)))
	for axis, n := range shape {
		if most[axis] != unlimited && n > most[axis] {
			damaged("the shape %v exceeds its own limit, %v", shape, most)
		}
	}
	return shape
}

func neverFilled(creation id) bool {
	const never, undefined = 1, 0
	var when, value int32
	call("H5Pget_fill_time", creation, uintptr(unsafe.Pointer(&when)))
	call("H5Pfill_value_defined", creation, uintptr(unsafe.Pointer(&value)))
	return when == never || value == undefined
}

func (d *dataset) inspectChunks(creation id, storedSize int) {
	d.Chunk = make([]int, len(d.Shape))
	rank := call("H5Pget_chunk", creation, id(len(d.Chunk)), uintptr(first(d.Chunk)))
	size, err := format.ByteSize(storedSize, d.Chunk)
	if err != nil || size == 0 || rank == 0 || rank != len(d.Shape) {
		damaged("an array of shape %v cannot have chunks of shape %v", d.Shape, d.Chunk)
	}
	d.chunkBytes, d.filters = size, filtersOf(creation)
	d.Filtered, d.expanded = len(d.filters) > 0, expandedSize(size, d.filters)
	if !slices.ContainsFunc(d.filters, compresses) && !slices.Contains(d.Shape, 0) && libraryIsAtLeast(1, 10, 5) {
		d.checkFirstChunk()
	}
}

// checkFirstChunk compares an uncompressed chunk with the header, since the library would read on past its end.
func (d *dataset) checkFirstChunk() {
	var mask, address, size int
	call("H5Dget_chunk_info_by_coord", d.id, uintptr(first(make([]int, len(d.Shape)))),
		uintptr(unsafe.Pointer(&mask)), uintptr(unsafe.Pointer(&address)), uintptr(unsafe.Pointer(&size)))
	if size != 0 && size != d.chunkBytes && (!d.Filtered || size != d.chunkBytes+checksumSize) {
		damaged("a chunk of shape %v needs %d bytes, but has %d", d.Chunk, d.chunkBytes, size)
	}
}

// inspectExtent checks elements that lie one after another.
func (d *dataset) inspectExtent(size int64, contiguous, unconverted bool) {
	stored := int64(invoke("H5Dget_storage_size", d.id))
	if stored == 0 && contiguous { // it was never written, and reads as its fill value
		return
	}
	if stored != size {
		damaged("an array of shape %v needs %d bytes, but has %d", d.Shape, size, stored)
	}
	if !contiguous {
		return
	}
	offset := int64(invoke("H5Dget_offset", d.id))
	if offset < 0 || size > d.file.version.Size-offset {
		damaged("an array of shape %v needs %d bytes at offset %d, but the file has %d", d.Shape, size, offset, d.file.version.Size)
	}
	if unconverted {
		d.Plain = &Plain{Path: d.file.path, Version: d.file.version, SlabSize: size, Offsets: []int64{offset}}
	}
}

func (d *dataset) read(r Request, dst []byte) {
	const replace = 0 // H5S_SELECT_SET
	rank, elements := len(d.Shape), 1
	start, step, count := make([]int, rank), make([]int, rank), make([]int, rank)
	fits := d.memory != 0 && r.Type == d.Type && len(r.Part) == rank
	for axis := 0; fits && axis < rank; axis++ {
		span := r.Part[axis]
		start[axis], step[axis], count[axis] = span.Start, span.Step, span.Count
		fits, elements = span.Start+(span.Count-1)*span.Step < d.Shape[axis], elements*span.Count
	}
	if !fits || elements*d.Type.Size() != len(dst) {
		fail("its type or shape has changed since the file was opened")
	}
	if r.Revisits && d.Filtered && !d.virtual && !d.cached {
		d.cacheChunks()
	}
	target := call64("H5Screate_simple", id(rank), uintptr(first(count)), 0)
	defer release(target)
	if rank > 0 {
		call("H5Sselect_hyperslab", d.space, replace, uintptr(first(start)), uintptr(first(step)), uintptr(first(count)), 0)
	}
	if d.unfilled {
		clear(dst)
	}
	d.budget(r.Part, len(dst))
	defer decoding.Store(0)
	err := attempt(func() { call("H5Dread", d.id, d.memory, target, d.space, exactly, uintptr(first(dst))) })
	if err != "" {
		requireFilters(d.filters)
		panic(failure(err))
	}
}

// readIfSmall leaves any error to the read that may follow.
func (d *dataset) readIfSmall() []byte {
	const small = 64 * units.KiB
	size, _ := format.ByteSize(d.Type.Size(), d.Shape)
	r := Request{Type: d.Type}
	for _, n := range d.Shape {
		r.Part = append(r.Part, format.Span{Count: n, Step: 1})
	}
	if size == 0 || size > small || len(d.Shape) == 0 || d.virtual || d.chunkBytes*ChunksIn(r.Part, d.Chunk) > 2*small {
		return nil
	}
	elements := raw.Aligned(size)
	if attempt(func() { d.read(r, elements) }) != "" {
		return nil
	}
	return elements
}

// budget allows the time and memory that a read's chunks need.
func (d *dataset) budget(part []format.Span, size int) {
	const mappingCost, readingSpeedUp = 16 * units.KiB, 16
	work := size + d.chunkBytes*ChunksIn(part, d.Chunk) + d.mappings*mappingCost
	if len(part) > 0 && (d.Chunk == nil || d.virtual) { // the library may read all that lies between the elements
		frame, _ := format.ByteSize(d.Type.Size(), d.Shape[1:])
		work += ((part[0].Count-1)*part[0].Step + 1) * frame / readingSpeedUp
	}
	decoding.Store(int64(work))
	allowMemory(int64(d.chunkBytes))
	chunkSize, chunkHint = d.expanded, d.chunkBytes
}

// ChunksIn is the number of chunks that a part touches.
func ChunksIn(part []format.Span, chunk []int) int {
	n := 1
	for axis, length := range chunk {
		span := part[axis]
		n *= min(span.Count, (span.Start+(span.Count-1)*span.Step)/length-span.Start/length+1)
	}
	return n
}

// cacheChunks opens the dataset again, so that the frames in a chunk do not each decode it.
func (d *dataset) cacheChunks() {
	const slots, room = 10007, 32 * units.MiB
	var setCache func(access id, slots, bytes int, preemption float64) int32
	purego.RegisterFunc(&setCache, symbol("H5Pset_chunk_cache"))
	access := call64("H5Pcreate", global("H5P_CLS_DATASET_ACCESS_ID"))
	defer release(access)
	setCache(access, slots, max(room, min(d.chunkBytes, 4*room)), 0.75)
	d.reopen(access)
	d.cached = true
}

// reopen closes first, or the library would keep the settings that it has.
func (d *dataset) reopen(access id) {
	reference := d.reference()
	d.object.close()
	*d.object = *d.file.dereference(reference, access)
}
