package lower

import (
	"reflect"
	"unsafe"

	"gokernel/interp/internal/rt"
)

// This file has the closures that copy values, follow pointers and work out addresses.

// transfers are the closures that copy values of one type. Each takes the offsets of where to and where from.
type transfers struct {
	move, load func(to, from uintptr) closure
	// store calls log first, if that is not nil and the frame is logging.
	store func(to, from uintptr, log closure) closure
}

//go:noinline
func transfersAs[T any]() transfers {
	return transfers{
		move: func(to, from uintptr) closure {
			return func(r registers) { *at[T](r, to) = *at[T](r, from) }
		},
		load: func(to, from uintptr) closure {
			return func(r registers) { *at[T](r, to) = **at[*T](r, from) }
		},
		store: func(to, from uintptr, log closure) closure {
			return func(r registers) {
				if frameOf(r).Logging && log != nil {
					log(r)
				}
				**at[*T](r, to) = *at[T](r, from)
			}
		},
	}
}

var (
	plainTransfers = map[uintptr]transfers{
		1: transfersAs[byte](), 2: transfersAs[[2]byte](), 4: transfersAs[[4]byte](), 8: transfersAs[[8]byte](),
		16: transfersAs[[16]byte](), 24: transfersAs[[24]byte](), 32: transfersAs[[32]byte](),
	}
	classTransfers  = [...]transfers{transfersAs[unsafe.Pointer](), transfersAs[header](), transfersAs[any]()}
	stringTransfers = transfersAs[string]()
)

func transfersOf(t reflect.Type) transfers {
	switch c := classOf(t); {
	case t.Kind() == reflect.String:
		return stringTransfers
	case c < plainClass:
		return classTransfers[c]
	case c == plainClass && plainTransfers[t.Size()].move != nil:
		return plainTransfers[t.Size()]
	}
	assign := copier(t)
	return transfers{
		move: func(to, from uintptr) closure {
			return func(r registers) { assign(unsafe.Add(r, to), unsafe.Add(r, from)) }
		},
		load: func(to, from uintptr) closure {
			return func(r registers) { assign(unsafe.Add(r, to), *at[unsafe.Pointer](r, from)) }
		},
		store: func(to, from uintptr, log closure) closure {
			return func(r registers) {
				if frameOf(r).Logging && log != nil {
					log(r)
				}
				assign(*at[unsafe.Pointer](r, to), unsafe.Add(r, from))
			}
		},
	}
}

func move(t reflect.Type, to, from uintptr) closure { return transfersOf(t).move(to, from) }
func load(t reflect.Type, to, from uintptr) closure { return transfersOf(t).load(to, from) }

// bindStore is *x = y for a plain value. The op's action, if it has one, logs the place.
func bindStore(a *assembler, o *op) closure {
	_, place, value := a.places(o)
	var log closure
	if o.do != nil {
		log = a.general(o)
	}
	return transfersOf(o.args[1].typ).store(place, value, log)
}

// bindPart copies the part of x that starts at the op's number.
func bindPart(a *assembler, o *op) closure {
	result, x, _ := a.places(o)
	return move(o.results[0].typ, result, x+uintptr(o.number))
}

// bindLocal zeroes its second result, and gives the address of that as its first.
func bindLocal(a *assembler, o *op) closure {
	pointer, variable, t := a.offsets[o.results[0]], a.offsets[o.results[1]], o.results[1].typ
	zero := move(t, variable, a.offsets[o.args[0]])
	return func(r registers) {
		zero(r)
		*at[unsafe.Pointer](r, pointer) = unsafe.Add(r, variable)
	}
}

// The first word of anything that can be nil tells whether it is.

func bindNilCheck(a *assembler, o *op) closure {
	_, x, _ := a.places(o)
	site := o.site
	return func(r registers) {
		if *at[uintptr](r, x) == 0 {
			failOnNil(r, site)
		}
	}
}

// bindSame compares the first words of its arguments.
func bindSame(a *assembler, o *op) closure {
	z, x, y := a.places(o)
	test := equality[uintptr](o.operator, z, x, y)
	return func(r registers) { test(r) }
}

func failOnNil(r registers, site int) {
	frameOf(r).Site = site
	rt.NilPointer()
}

func bindShiftCheck(a *assembler, o *op) closure {
	_, count, _ := a.places(o)
	site := o.site
	return func(r registers) {
		if *at[int](r, count) < 0 {
			frameOf(r).Site = site
			rt.NegativeShift()
		}
	}
}

// indexFailure gives the panic of an op whose second argument is an index of 64 bits.
func (a *assembler) indexFailure(o *op) func(r registers, length int) {
	index, site := a.slot(o.args[1]), o.site
	return func(r registers, length int) {
		frameOf(r).Site = site
		rt.BadIndex(index.value(r), length)
	}
}

// address is opField or opElement, with the load of a word that follows it, unless that is nil.
func (a *assembler) address(o, then *op) closure {
	z, x, y := a.places(o)
	var loaded uintptr // never 0 if there is one, since the frame is there
	if then != nil {
		loaded = a.offsets[then.results[0]]
	}
	site, t := o.site, o.args[0].typ
	if o.code == opField {
		offset := o.number
		return func(r registers) {
			base := *at[unsafe.Pointer](r, x)
			if base == nil {
				failOnNil(r, site)
			}
			arrive(r, z, loaded, unsafe.Add(base, offset))
		}
	}
	fail, size := a.indexFailure(o), o.results[0].typ.Elem().Size()
	if t.Kind() == reflect.Slice {
		return func(r registers) {
			s, i := at[header](r, x), *at[uintptr](r, y)
			if i >= uintptr(s.len) {
				fail(r, s.len)
			}
			arrive(r, z, loaded, unsafe.Add(s.data, i*size))
		}
	}
	length := t.Elem().Len()
	return func(r registers) {
		base, i := *at[unsafe.Pointer](r, x), *at[uintptr](r, y)
		if base == nil {
			failOnNil(r, site)
		}
		if i >= uintptr(length) {
			fail(r, length)
		}
		arrive(r, z, loaded, unsafe.Add(base, i*size))
	}
}

func arrive(r registers, result, loaded uintptr, address unsafe.Pointer) {
	if loaded != 0 {
		*at[[wordSize]byte](r, loaded) = *(*[wordSize]byte)(address)
	}
	*at[unsafe.Pointer](r, result) = address
}

// bindIndex is x[y] for a string, or an array that is in a register.
func bindIndex(a *assembler, o *op) closure {
	z, x, y := a.places(o)
	fail, t := a.indexFailure(o), o.args[0].typ
	if t.Kind() == reflect.String {
		return func(r registers) {
			s, i := *at[string](r, x), *at[uint](r, y)
			if i >= uint(len(s)) {
				fail(r, len(s))
			}
			*at[byte](r, z) = s[i]
		}
	}
	length, size, assign := t.Len(), t.Elem().Size(), copier(t.Elem())
	return func(r registers) {
		i := *at[uintptr](r, y)
		if i >= uintptr(length) {
			fail(r, length)
		}
		assign(unsafe.Add(r, z), unsafe.Add(r, x+i*size))
	}
}

// bindRefer tells the frame where the op's arguments are. A sweep seldom follows, and reads them only then.
func bindRefer(a *assembler, o *op) closure {
	slots := a.slots(o.args)
	live := &rt.Live{Each: func(r unsafe.Pointer, visit func(reflect.Value)) {
		for i := range slots {
			visit(slots[i].value(r))
		}
	}}
	return func(r registers) { frameOf(r).ReferLater(live, r) }
}
