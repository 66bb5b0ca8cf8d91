package cuda

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// cudnn is the part of cuDNN that has its graph interface, and that finds the other parts beside it.
// libcudnn.so only forwards to it, and ends the process if it cannot.
var cudnn = &component{
	name: "cuDNN", purpose: "convolutions",
	files: map[int]string{13: cudnnFile, 12: cudnnFile},
	conda: "libcudnn", wheel: "nvidia-cudnn",
	versionGetter: "cudnnGetProperty", blackwellFrom: version{9, 7, 0}, voltaUntil: version{9, 11, 0},
	parts: []string{"libcudnn_engines_*.so.9", "libcudnn_heuristic.so.9"},
	needs: []*component{cublas, nvrtc}, optional: true,
}

const cudnnFile = "libcudnn_graph.so.9"

// DNNLibrary is cuDNN.
type DNNLibrary struct{ lib *library }

// LoadDNN finds a cuDNN 9 that suits the target.
func LoadDNN(t Target) (*DNNLibrary, error) {
	l := &DNNLibrary{}
	var err error
	l.lib, err = cudnn.load(t, l.describe)
	if err != nil {
		return nil, err
	}
	// Its parts bind to the first copy that the process loaded, and closing that does not unload it.
	const noLoad = 4 // from dlfcn.h
	if first, err := purego.Dlopen(cudnnFile, purego.RTLD_NOW|noLoad); err == nil && first != l.lib.Handle {
		return nil, cudnn.needsRestart()
	}
	return l, nil
}

func (l *DNNLibrary) describe(status int32) error {
	const deviceAllocationFailed = 4004
	if status == deviceAllocationFailed {
		return ErrOutOfMemory
	}
	var reason [512]byte
	_, _ = l.lib.Call("cudnnGetLastErrorString", uintptr(unsafe.Pointer(&reason)), uintptr(len(reason))) // or it stays empty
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
