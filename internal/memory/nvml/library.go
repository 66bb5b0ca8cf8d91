package nvml

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"gokernel/internal/dynlib"
	"gokernel/internal/libpath"
)

// memoryInfo is nvml.h's nvmlMemory_v2_t.
type memoryInfo struct {
	version    uint32
	_, _       uint64 // the total, and what the driver reserves
	free, used uint64
}

// processInfo is nvml.h's nvmlProcessInfo_v2_t.
type processInfo struct {
	id    uint32
	bytes uint64
	_, _  uint32 // the MIG instance
}

// A status is an nvmlReturn_t other than success.
type status int32

const (
	errInsufficientSize status = 7
	errNoFunction       status = 13
	errDeprecated       status = 26
)

func (s status) Error() string { return fmt.Sprintf("NVML error %d", int32(s)) }

var library = sync.OnceValues(func() (*dynlib.Library, error) {
	lib, err := dynlib.Open(libpath.Driver("libnvidia-ml.so.1"), purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return lib, outcome(lib.Call("nvmlInit_v2"))
})

// call runs a function of NVML, which it starts if need be. The directive keeps what its arguments point to in place.
//
//go:uintptrescapes
func call(name string, args ...uintptr) error {
	lib, err := library()
	if err != nil {
		return err
	}
	return outcome(lib.Call(name, args...))
}

func outcome(result uintptr, missing error) error {
	switch {
	case missing != nil:
		return errNoFunction
	case status(result) != 0:
		return status(result)
	}
	return nil
}

// processes gives none where they are hidden. It calls version 2 of the lister if there is one, because
// in drivers 535.43 to 535.86 version 3 writes longer records than in all others.
func (d *Device) processes(lister string) []processInfo {
	name, count := lister+"_v2", uint32(32)
	for range 4 { // processes may start between two calls
		records := make([]processInfo, count)
		err := call(name, d.handle, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&records[0])))
		switch {
		case err == nil:
			return records[:min(int(count), len(records))]
		case errors.Is(err, errInsufficientSize):
			count += 32
		case errors.Is(err, errNoFunction), errors.Is(err, errDeprecated):
			name = lister + "_v3"
		default:
			return nil
		}
	}
	return nil
}
