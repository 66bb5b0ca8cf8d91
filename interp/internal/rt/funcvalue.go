package rt

import (
	"reflect"
	"unsafe"
)

// This file finds the Closure behind a func value, which reflection cannot look into.

// A madeFunc is what a func value from reflect.MakeFunc points to.
type madeFunc struct {
	code uintptr
	_    [4]uintptr
	body *methodValue
}

// A methodValue is what the func value c.call points to.
type methodValue struct {
	code     uintptr
	receiver *Closure
}

// madeCode and callCode tell those two from all other funcs.
var madeCode, callCode uintptr

func init() {
	c := &Closure{Function: &Function{Type: reflect.TypeFor[func()]()}}
	made := (*madeFunc)(funcAddress(c.Value()))
	if made.body.receiver != c {
		panic("this version of Go lays out func values in another way; see docs/go-upgrades.md")
	}
	madeCode, callCode = made.code, made.body.code
}

// ClosureAt gives the closure behind a func value, which is one pointer, or nil.
func ClosureAt(function unsafe.Pointer) *Closure {
	if function == nil || *(*uintptr)(function) != madeCode {
		return nil
	}
	if body := (*madeFunc)(function).body; body.code == callCode {
		return body.receiver
	}
	return nil
}

// ClosureOf returns the closure behind a func value, or nil.
func ClosureOf(function reflect.Value) *Closure { return ClosureAt(funcAddress(function)) }

// SameFunc reports whether two func values are copies of one.
func SameFunc(a, b reflect.Value) bool { return funcAddress(a) == funcAddress(b) }

func funcAddress(function reflect.Value) unsafe.Pointer {
	if !function.CanAddr() {
		function = Copy(function)
	}
	return *(*unsafe.Pointer)(addressOf(function))
}
