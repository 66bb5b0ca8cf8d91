package worker

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"

	"gokernel/internal/files/hdf5/lzf"
)

// The numbers that The HDF Group has given to filters.
const (
	deflateFilter  = 1
	shuffleFilter  = 2
	fletcherFilter = 3
	lzfFilter      = 32000
	zstdFilter     = 32015
)

// checksumSize is what fletcher32 adds to a chunk.
const checksumSize = 4

// filterClass is H5Z_class2_t.
type filterClass struct {
	version, number    int32
	encodes, decodes   uint32
	name               *byte
	canApply, setLocal uintptr
	filter             uintptr
}

// filterClasses stay reachable, since the library keeps their names.
var filterClasses []*filterClass

// chunkSize is what the current read's chunks must expand to, or 0 if another filter may change their size.
// chunkHint is then their size without any filter.
var chunkSize, chunkHint int

func registerFilters() {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	check(err)
	register("H5Zregister", lzfFilter, "lzf", lzf.ErrTooLong, lzf.Decode)
	register("H5Zregister", zstdFilter, "zstd", zstd.ErrDecoderSizeExceeded, func(dst, src []byte) (int, error) {
		out, err := decoder.DecodeAll(src, dst[:0])
		if err == nil && len(out) > 0 && &out[0] != &dst[0] {
			err = zstd.ErrDecoderSizeExceeded
		}
		return len(out), err
	})
	replaceDeflate()
}

// replaceDeflate has the library's own zlib decode through register's check of the size. The library would
// take a short chunk for a whole one. Only a function that is not public can replace one of its filters.
func replaceDeflate() {
	const bufferError = -5
	if !library.Has("uncompress") || !library.Has("H5Z_register") {
		return
	}
	tooLong := errors.New("it is cut short, or expands to more than its size")
	register("H5Z_register", deflateFilter, "gzip", tooLong, func(dst, src []byte) (int, error) {
		n := len(dst)
		status, _ := library.Call("uncompress", uintptr(first(dst)), uintptr(unsafe.Pointer(&n)), uintptr(first(src)), uintptr(len(src)))
		switch int32(status) {
		case 0:
			return n, nil
		case bufferError:
			return 0, tooLong
		}
		return 0, errors.New("it is malformed, or fails its checksum")
	})
}

// register gives the library a decoder, which returns tooLong if it needs more room.
func register(function string, number int32, name string, tooLong error, decode func(dst, src []byte) (int, error)) {
	const largestChunk, slack = 1 << 32, 64 // zstd is faster if it may write past the end
	// It replaces the library's buffer, and returns the number of bytes in that, or 0 if it fails.
	filter := func(_ uint32, _, _ uintptr, size int, capacity *int, buffer *uintptr) int {
		src := unsafe.Slice((*byte)(pointer(*buffer)), size)
		room := chunkSize
		if room == 0 {
			room = max(2*size, chunkHint) + 1024
		}
		for ; room <= largestChunk; room *= 2 {
			dst := invoke("H5allocate_memory", uintptr(room+slack), 0)
			if dst == 0 {
				break
			}
			n, err := decode(unsafe.Slice((*byte)(pointer(dst)), room+slack), src)
			if err == nil && chunkSize != 0 && n != chunkSize { // the library would not notice
				err = fmt.Errorf("it has %d bytes, and not %d", n, chunkSize)
			}
			if err == nil {
				invoke("H5free_memory", *buffer)
				*buffer, *capacity = dst, room+slack
				return n
			}
			invoke("H5free_memory", dst)
			if chunkSize != 0 || !errors.Is(err, tooLong) {
				cause = fmt.Sprintf("a chunk cannot be decoded as %s: %v", name, err)
				break
			}
		}
		return 0
	}
	class := &filterClass{version: 1, number: number, decodes: 1, name: (*byte)(cString(name)), filter: purego.NewCallback(filter)}
	filterClasses = append(filterClasses, class)
	call(function, uintptr(unsafe.Pointer(class)))
}

// A filter is one stage of a dataset's pipeline.
type filter struct {
	number int
	name   string
}

// filtersOf lists them in the order in which they were applied.
func filtersOf(creation id) []filter {
	filters := make([]filter, call("H5Pget_nfilters", creation))
	for i := range filters {
		name := make([]byte, 64)
		number := call("H5Pget_filter2", creation, id(i), 0, 0, 0, id(len(name)), uintptr(first(name)), 0)
		filters[i] = filter{number, unix.ByteSliceToString(name)}
	}
	return filters
}

// expandedSize is the size that our decoder must give a chunk, or 0 if that is not known.
func expandedSize(size int, filters []filter) int {
	i := slices.IndexFunc(filters, compresses)
	if i < 0 || slices.ContainsFunc(filters[i+1:], compresses) {
		return 0
	}
	if slices.ContainsFunc(filters[:i], func(f filter) bool { return f.number == fletcherFilter }) { // as netCDF has it
		size += checksumSize
	}
	return size
}

func compresses(f filter) bool { return f.number != shuffleFilter && f.number != fletcherFilter }

// requireFilters explains a read that has failed for want of a filter.
func requireFilters(filters []filter) {
	for _, f := range filters {
		if int32(invoke("H5Zfilter_avail", id(f.number))) <= 0 {
			fail("it is compressed with filter %d (%q), which the installed libhdf5 lacks; "+
				"run pip install hdf5plugin, and start Jupyter with HDF5_PLUGIN_PATH set to hdf5plugin.PLUGIN_PATH", f.number, f.name)
		}
	}
}
