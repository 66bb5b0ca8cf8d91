// Package cuda is a thin binding to the CUDA driver, NVRTC, cuFFT, cuBLAS, cuDNN and cuSOLVER. The libraries are
// loaded when first needed, so the binary builds without a toolkit and starts without a GPU.
//
// Everything that works on a context must be called inside Context.Do.
package cuda

import (
	"fmt"

	"github.com/ebitengine/purego"

	"gokernel/internal/dynlib"
)

// A library is an open shared library whose functions return a status, 0 for success.
type library struct {
	*dynlib.Library
	describe func(status int32) error
}

// call runs a function of the library. The directive keeps what its arguments point to in place.
//
//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) error {
	status, err := l.Call(name, args...)
	if err != nil {
		return fmt.Errorf("the installed CUDA is too old: %w", err)
	}
	if int32(status) != 0 {
		return fmt.Errorf("%s: %w", name, l.describe(int32(status)))
	}
	return nil
}

func open(file string, describe func(int32) error) (*library, error) {
	lib, err := dynlib.Open(file, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return &library{lib, describe}, nil
}

// TrimHostHeap gives back the C heap that a closed context leaves free. glibc would otherwise keep
// some of it for each thread that a context was opened on. Other C libraries need no help.
func TrimHostHeap() {
	if trim, err := purego.Dlsym(purego.RTLD_DEFAULT, "malloc_trim"); err == nil {
		purego.SyscallN(trim, 0)
	}
}
