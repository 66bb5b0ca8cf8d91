package lower

import (
	"go/token"
	"reflect"
	"slices"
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
	rows := at[[][]T](r, e.slice)
	if e.isPointer {
		rows = *at[*[][]T](r, e.slice)
	}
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
		ops[1].results[0].typ.Kind() == reflect.Slice && a.left[ops[0].args[0]] == nil
}

// isShift reports whether an op adds a constant to an int, or subtracts one.
func (a *assembler) isShift(o *op) bool {
	return o.code == opBinary && (o.operator == token.ADD || o.operator == token.SUB) && o.args[0].typ == intType && o.args[1].fixed
}

// leavesToElement reports whether the one reader of a shift or a row is an access that will do their ops itself, and notes that.
// It can if the few ops between them change nothing that they read. Since a row can fail, nothing after it may fail first.
func (a *assembler) leavesToElement(left, rest []op) bool {
	value := left[len(left)-1].results[0]
	if a.reads[value] != 1 {
		return false
	}
	inputs := a.inputsOf(left)
	for i, o := range rest[:min(len(rest), stretchLength)] {
		switch {
		case o.code == opElement && slices.Contains(o.args, value) && a.isAccess(rest[i:]):
			a.left[value] = left
			return true
		case slices.ContainsFunc(o.results, func(result operand) bool { return slices.Contains(inputs, result) }):
			return false
		case o.code <= opLoad && o.onlySetsRegisters(), len(left) == 1 && (o.code == opField || o.code == opElement):
		default:
			return false
		}
	}
	return false
}

func (a *assembler) inputsOf(ops []op) (inputs []operand) {
	for _, o := range ops {
		for _, arg := range o.args {
			inputs = append(append(inputs, arg, a.unloaded[arg]), a.inputsOf(a.left[arg])...)
		}
	}
	return inputs
}

func (a *assembler) element(o *op) (e element) {
	e.slice, e.isPointer = a.source(o.args[0])
	if row := a.left[o.args[0]]; row != nil {
		e.row = new(a.element(&row[0]))
	}
	index := o.args[1]
	if shift := a.left[index]; shift != nil {
		index, e.shift = shift[0].args[0], uint(a.f.constantIn(shift[0].args[1]).Int())
		if shift[0].operator == token.SUB {
			e.shift = -e.shift
		}
	}
	e.index = a.offsets[index]
	return e
}

// unfused gives a closure for each of some ops, after those that were left to it.
func (a *assembler) unfused(ops ...op) (closures []closure) {
	for i := range ops {
		for _, arg := range ops[i].args {
			closures = append(closures, a.unfused(a.left[arg]...)...)
		}
		closures = append(closures, a.closure(&ops[i]))
	}
	return closures
}

// access does the two ops for which isAccess holds.
func (a *assembler) access(o, then *op) closure {
	of, closures := transfersOf(o.results[0].typ.Elem()), a.unfused(*o, *then)
	slow := func(r registers) {
		for _, do := range closures {
			do(r)
		}
	}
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
