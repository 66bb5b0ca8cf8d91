package abi

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Word gives the data word of x: the value itself if its type is [Direct], and
// otherwise the address of the value, which must not be written through.
func Word(x any) unsafe.Pointer { return (*emptyInterface)(unsafe.Pointer(&x)).Data }

// Direct reports whether an interface holds a t in its data word.
func Direct(t reflect.Type) bool { return headerOf(t).TFlag&flagDirectIface != 0 }

// Retag gives the value in x as a value of type to, without copying it.
func Retag(x any, to reflect.Type) any {
	MustMatch(reflect.TypeOf(x), to)
	(*emptyInterface)(unsafe.Pointer(&x)).Type = headerOf(to)
	return x
}

// MustMatch panics if a and b plainly differ in memory layout. It takes
// constant time, so it catches a caller's slip but proves nothing.
func MustMatch(a, b reflect.Type) {
	x, y := headerOf(a), headerOf(b)
	match := x.Kind == y.Kind && x.Size == y.Size && x.PtrBytes == y.PtrBytes
	if match && a.Kind() == reflect.Interface {
		match = a == b || a.NumMethod() == 0 && b.NumMethod() == 0
	}
	if !match {
		panic(fmt.Sprintf("mirror: %v and %v differ in memory layout", a, b))
	}
}
