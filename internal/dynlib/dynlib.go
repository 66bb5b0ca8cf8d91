// Package dynlib calls the functions of shared libraries by name. Arguments and results are machine words.
package dynlib

import (
	"sync"

	"github.com/ebitengine/purego"
)

// A Library is an open shared library. It is safe for concurrent use.
type Library struct {
	Handle uintptr // from dlopen
	// symbols has addresses by name, since looking one up waits for any other library that is being loaded.
	symbols sync.Map
}

// Open loads a library with dlopen's flags.
func Open(file string, mode int) (*Library, error) {
	handle, err := purego.Dlopen(file, mode)
	if err != nil {
		return nil, err
	}
	return &Library{Handle: handle}, nil
}

// Symbol finds a function or a variable.
func (l *Library) Symbol(name string) (uintptr, error) {
	if address, ok := l.symbols.Load(name); ok {
		return address.(uintptr), nil
	}
	address, err := purego.Dlsym(l.Handle, name)
	if err == nil {
		l.symbols.Store(name, address)
	}
	return address, err
}

// Has reports whether the library has a symbol.
func (l *Library) Has(name string) bool {
	_, err := l.Symbol(name)
	return err == nil
}

// Call runs a function of up to 32 arguments, and returns its register as it is. It fails only if there is no such function.
// The directive keeps what the arguments point to in place, and a function that passes its own on needs it too.
//
//go:uintptrescapes
func (l *Library) Call(name string, args ...uintptr) (uintptr, error) {
	function, err := l.Symbol(name)
	if err != nil {
		return 0, err
	}
	result, _, _ := purego.SyscallN(function, args...)
	return result, nil
}
