package abi

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// These agree with stub_amd64.s.
const (
	stubCount = 8192
	stubSize  = 16
)

// closures holds the func value that each stub jumps to.
var closures [stubCount]unsafe.Pointer

var stubs struct {
	sync.Mutex
	used int
}

func firstStub() unsafe.Pointer

// NewStub gives code that calls the function fn. A method table holds bare code
// addresses, with no room for a closure's context, so each closure needs code of
// its own. The supply is fixed, and a stub is never given back.
func NewStub(fn reflect.Value) (Code, error) {
	stubs.Lock()
	defer stubs.Unlock()
	i := stubs.used
	if i == stubCount {
		return Code{}, fmt.Errorf("all %d slots for methods that compiled code can call are in use: restart the kernel", stubCount)
	}
	stubs.used++
	closures[i] = Word(fn.Interface())
	return Code{unsafe.Add(firstStub(), i*stubSize)}, nil
}
