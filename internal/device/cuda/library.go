// Package cuda is a thin binding to the CUDA driver, NVRTC, cuFFT, cuBLAS and cuDNN. The libraries are
// loaded when first needed, so the binary builds without a toolkit and starts without a GPU.
//
// Everything that works on a context must be called inside Context.Do.
package cuda

import (
	"fmt"
	"sync"

	"github.com/ebitengine/purego"
)

// A library is an open shared library whose functions return a status, 0 for success.
type library struct {
	handle   uintptr
	describe func(status int32) error
	symbols  *sync.Map // addresses by name
}

// call runs a function of the library. The directive keeps what its arguments point to in place.
//
//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) error {
	symbol, err := l.symbol(name)
	if err != nil {
		return err
	}
	if status, _, _ := purego.SyscallN(symbol, args...); int32(status) != 0 {
		return fmt.Errorf("%s: %w", name, l.describe(int32(status)))
	}
	return nil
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

func (l *library) symbol(name string) (uintptr, error) {
	if symbol, ok := l.symbols.Load(name); ok {
		return symbol.(uintptr), nil
	}
	symbol, err := purego.Dlsym(l.handle, name)
	if err != nil {
		return 0, fmt.Errorf("the installed CUDA is too old: %w", err)
	}
	l.symbols.Store(name, symbol)
	return symbol, nil
}

func open(file string, describe func(int32) error) (*library, error) {
	handle, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return &library{handle: handle, describe: describe, symbols: &sync.Map{}}, nil
}

// TrimHostHeap gives back the C heap that a closed context leaves free. glibc would otherwise keep
// some of it for each thread that a context was opened on. Other C libraries need no help.
func TrimHostHeap() {
	if trim, err := purego.Dlsym(purego.RTLD_DEFAULT, "malloc_trim"); err == nil {
		purego.SyscallN(trim, 0)
	}
}
