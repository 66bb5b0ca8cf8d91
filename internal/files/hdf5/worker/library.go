package worker

import (
	"os"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"gokernel/internal/dynlib"
)

// An id is the library's hid_t, and any other word that a function takes.
type id = uintptr

// defaults stands for H5P_DEFAULT, H5S_ALL and H5E_DEFAULT.
const defaults id = 0

var (
	library dynlib.Library
	// calling is true while the library has control.
	calling atomic.Bool
)

func loadLibrary() {
	// A lock fails on some network file systems, and on a file that a camera's program has open.
	os.Setenv("HDF5_USE_FILE_LOCKING", "FALSE")
	// Other files are then looked for where file.sibling has checked them.
	os.Setenv("HDF5_EXTFILE_PREFIX", "${ORIGIN}")
	for _, name := range []string{"HDF5_VDS_PREFIX", "HDF5_EXT_PREFIX", "HDF5_DRIVER", "HDF5_VOL_CONNECTOR"} {
		os.Unsetenv(name)
	}
	library.Handle = findLibrary()
	call("H5open")
	call("H5Eset_auto2", defaults, 0, 0)
	noteError = purego.NewCallback(onError)
	noteName = purego.NewCallback(onName)
	noteSlab = purego.NewCallback(onSlab)
	registerFilters()
	exactly = exactTransfer()
}

// symbol finds a function or a variable.
func symbol(name string) uintptr { return found(library.Symbol(name)) }

func found(result uintptr, missing error) uintptr {
	if missing != nil {
		fail("the installed libhdf5 lacks a function: %v", missing)
	}
	return result
}

// global reads one of the library's predefined ids.
func global(name string) id { return *(*id)(pointer(symbol(name + "_g"))) }

// pointer converts an address outside Go's heap.
func pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// invoke runs a function, and returns its register as it is. The directives keep what arguments point to in place.
//
//go:uintptrescapes
func invoke(name string, args ...uintptr) uintptr {
	steps.Add(1)
	outer := calling.Swap(true)
	result, missing := library.Call(name, args...)
	if missing != nil { // since 1.12, the functions on links have a suffix
		result, missing = library.Call(name+"2", args...)
	}
	calling.Store(outer)
	return found(result, missing)
}

// call runs a function that returns an int, which is negative if it fails.
//
//go:uintptrescapes
func call(name string, args ...uintptr) int {
	result := int32(invoke(name, args...))
	if result < 0 {
		failed(name)
	}
	return int(result)
}

// call64 is call for a function that returns an id or a signed size.
//
//go:uintptrescapes
func call64(name string, args ...uintptr) id {
	result := invoke(name, args...)
	if int64(result) < 0 {
		failed(name)
	}
	return result
}

// release closes an id of any kind. Nothing that is read can be lost if that fails.
func release(object id) { invoke("H5Idec_ref", object) }

// cString is to be converted in the call itself, as in uintptr(cString(name)).
func cString(s string) unsafe.Pointer {
	p, err := unix.BytePtrFromString(s)
	if err != nil {
		fail("the name %q has a NUL in it", s)
	}
	return unsafe.Pointer(p)
}

func first[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// text calls a function that fills a buffer and returns the length that it needs.
func text(get func(buffer []byte) id) string {
	buffer := make([]byte, get(nil)+1)
	get(buffer)
	return unix.ByteSliceToString(buffer)
}

// errorRecord is H5E_error2_t.
type errorRecord struct {
	_           [6]uintptr
	description *byte
}

var (
	noteError uintptr
	// cause is the first, and so the most specific, complaint of the call that has failed.
	cause string
)

func onError(_ uint32, record *errorRecord, _ uintptr) int32 {
	if cause == "" {
		cause = unix.BytePtrToString(record.description)
	}
	return 0
}

func failed(function string) {
	const innermostFirst = 0
	invoke("H5Ewalk2", defaults, innermostFirst, noteError, 0)
	why := cause
	cause, spent = "", true
	if _, rest, ok := strings.Cut(why, "error message = '"); ok { // from the operating system
		message, _, _ := strings.Cut(rest, "'")
		fail("%s", strings.ToLower(message))
	}
	if v := libraryVersion; strings.Contains(why, "version") {
		fail("the file is corrupt, or needs a newer libhdf5 than %d.%d.%d: %s; pip install --upgrade h5py brings one", v[0], v[1], v[2], why)
	}
	damaged("%s (%s)", strings.ToValidUTF8(why, "?"), function)
}
