package lower

import (
	"reflect"
	"unsafe"
)

// This file fuses the ops of p.x, a[i], a[i+1] and a[i][j] with the load or the store that follows.

// An element has the offsets of a slice and an index.
type element struct {
	slice, index uintptr
	isPointer    bool     // whether the first is that of a pointer to the slice
	shift        uint     // is added to the index
	row          *element // gives the slice instead, if it is not nil
	isLogged     bool
}

func (e *element) sliceIn(r registers) *header {
	if e.isPointer {
		return *at[*header](r, e.slice)
	}
	return at[header](r, e.slice)
}

// rowIn gives the element of a slice of slices, or nil if there is none.
func rowIn[T any](r registers, e *element) []T {
	rows := (*[][]T)(unsafe.Pointer(e.sliceIn(r)))
	if i := *at[uint](r, e.index) + e.shift; i < uint(len(*rows)) {
		return (*rows)[i]
	}
	return nil
}

//go:noinline
func loadElementAs[T any](to uintptr, from element, slow closure) closure {
	slice, index, shift, row := from.slice, from.index, from.shift, from.row
	switch {
	case row != nil:
		return func(r registers) {
			if s, i := rowIn[T](r, row), *at[uint](r, index)+shift; i < uint(len(s)) {
				*at[T](r, to) = s[i]
			} else {
				slow(r)
			}
		}
	case from.isPointer:
		return func(r registers) {
			if s, i := **at[*[]T](r, slice), *at[uint](r, index)+shift; i < uint(len(s)) {
				*at[T](r, to) = s[i]
			} else {
				slow(r)
			}
		}
	}
	return func(r registers) {
		if s, i := *at[[]T](r, slice), *at[uint](r, index)+shift; i < uint(len(s)) {
			*at[T](r, to) = s[i]
		} else {
			slow(r)
		}
	}
}

//go:noinline
func storeElementAs[T any](to element, from uintptr, slow closure) closure {
	slice, index, shift, row, isLogged := to.slice, to.index, to.shift, to.row, to.isLogged
	switch {
	case row != nil:
		return func(r registers) {
			if s, i := rowIn[T](r, row), *at[uint](r, index)+shift; i < uint(len(s)) && (!frameOf(r).Logging || !isLogged) {
				s[i] = *at[T](r, from)
			} else {
				slow(r)
			}
		}
	case to.isPointer:
		return func(r registers) {
			if s, i := **at[*[]T](r, slice), *at[uint](r, index)+shift; i < uint(len(s)) && (!frameOf(r).Logging || !isLogged) {
				s[i] = *at[T](r, from)
			} else {
				slow(r)
			}
		}
	}
	return func(r registers) {
		if s, i := *at[[]T](r, slice), *at[uint](r, index)+shift; i < uint(len(s)) && (!frameOf(r).Logging || !isLogged) {
			s[i] = *at[T](r, from)
		} else {
			slow(r)
		}
	}
}

// isAccess reports whether some ops begin with an address, and a load or a store that can be fused with it.
func (a *assembler) isAccess(ops []op) bool {
	if len(ops) < 2 {
		return false
	}
	o, then := &ops[0], &ops[1]
	switch {
	case o.code == opField && then.code == opLoad:
	case o.code == opElement && o.args[0].typ.Kind() == reflect.Slice && (then.code == opLoad || then.code == opStore):
	default:
		return false
	}
	address := o.results[0]
	return then.args[0] == address && a.reads[address] == 1 && transfersOf(address.typ.Elem()).loadField != nil
}

// isRow reports whether some ops begin with the load of a slice from a slice, which is not itself a row.
func (a *assembler) isRow(ops []op) bool {
	return a.isAccess(ops) && ops[0].code == opElement && ops[1].code == opLoad &&
		ops[1].results[0].typ.Kind() == reflect.Slice && a.rowOf(ops[0].args[0]) == nil
}

func (a *assembler) element(o *op) (e element) {
	e.slice, e.isPointer = a.source(o.args[0])
	if row := a.rowOf(o.args[0]); row != nil {
		e.row = new(a.element(row))
	}
	e.index, e.shift = a.shifted(o.args[1])
	return e
}

// access does the two ops for which isAccess holds.
func (a *assembler) access(o, then *op) closure {
	of, slow := transfersOf(o.results[0].typ.Elem()), inTurn(a.unfused(*o, *then))
	result, _, value := a.places(then)
	switch {
	case o.code == opField:
		return of.loadField(result, a.offsets[o.args[0]], uintptr(o.number), slow)
	case then.code == opLoad:
		return of.loadElement(result, a.element(o), slow)
	}
	e := a.element(o)
	e.isLogged = then.do != nil
	return of.storeElement(e, value, slow)
}
