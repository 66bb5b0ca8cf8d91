package cuda

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// cudnn is the part of cuDNN that has its graph interface, and that finds the other parts beside it.
// libcudnn.so only forwards to it, and ends the process if it cannot.
var cudnn = component{
	name: "cuDNN", purpose: "convolutions",
	files: map[int]string{13: "libcudnn_graph.so.9", 12: "libcudnn_graph.so.9"},
	conda: "libcudnn", wheel: "nvidia-cudnn",
	builtFor: cudnnRuntime, optional: true,
}

func cudnnRuntime(lib *library) (major int) {
	version, _ := lib.result("cudnnGetCudartVersion") // 0 is no version of CUDA
	return int(version / 1000)
}

// result calls a function that returns something other than a status.
//
//go:uintptrescapes
func (l *library) result(name string, args ...uintptr) (uintptr, error) {
	symbol, err := l.symbol(name)
	if err != nil {
		return 0, err
	}
	result, _, _ := purego.SyscallN(symbol, args...)
	return result, nil
}

// DNNLibrary is cuDNN.
type DNNLibrary struct{ lib *library }

// LoadDNN finds a cuDNN 9 for the given CUDA major version or an earlier one.
func LoadDNN(major int) (*DNNLibrary, error) {
	l := &DNNLibrary{}
	var err error
	if l.lib, err = cudnn.load(major, l.describe); err != nil {
		return nil, err
	}
	// cuDNN asks the loader for these by name, which finds them outside the system's folders only if they are open.
	for _, needed := range []component{cublas, nvrtc} {
		if _, err := needed.load(cudnnRuntime(l.lib), nil); err != nil {
			return nil, fmt.Errorf("%s needs another library: %w", l.lib.file, err)
		}
	}
	return l, nil
}

func (l *DNNLibrary) describe(status int32) error {
	const deviceAllocationFailed = 4004
	if status == deviceAllocationFailed {
		return ErrOutOfMemory
	}
	var reason [512]byte
	_, _ = l.lib.result("cudnnGetLastErrorString", uintptr(unsafe.Pointer(&reason)), uintptr(len(reason))) // or it stays empty
	return fmt.Errorf("cuDNN error %d %s", status, unix.ByteSliceToString(reason[:]))
}

// DNN is a cuDNN handle.
type DNN struct {
	lib    *library
	handle uintptr
}

// NewHandle makes a handle in the current context.
func (l *DNNLibrary) NewHandle() (*DNN, error) {
	d := &DNN{lib: l.lib}
	if err := l.lib.call("cudnnCreate", uintptr(unsafe.Pointer(&d.handle))); err != nil {
		return nil, err
	}
	return d, nil
}

// Destroy frees a handle whose plans have been destroyed.
func (d *DNN) Destroy() error { return d.lib.call("cudnnDestroy", d.handle) }
