package lower

import (
	"reflect"
	"unsafe"

	"gokernel/interp/internal/rt"
	"gokernel/tensor"
)

// This file has the closures that copy values, follow pointers and work out addresses.

// transfers are the closures that copy values of one type. Each takes the offsets of where to and where from.
type transfers struct {
	move, load func(to, from uintptr) closure
	// store calls log first, if that is not nil and the frame is logging.
	store func(to, from uintptr, log closure) closure
	// These follow an address that nothing else needs. The slow closure takes all that can fail, or is logged.
	loadElement  func(to uintptr, from element, slow closure) closure
	storeElement func(to element, from uintptr, slow closure) closure
	loadField    func(to, base, offset uintptr, slow closure) closure
}

func transfersAs[T any]() transfers {
	return transfers{moveAs[T], loadAs[T], storeAs[T], loadElementAs[T], storeElementAs[T], loadFieldAs[T]}
}

//go:noinline
func loadFieldAs[T any](to, base, offset uintptr, slow closure) closure {
	return func(r registers) {
		if p := *at[unsafe.Pointer](r, base); p != nil {
			*at[T](r, to) = *at[T](p, offset)
		} else {
			slow(r)
		}
	}
}

//go:noinline
func moveAs[T any](to, from uintptr) closure {
	return func(r registers) { *at[T](r, to) = *at[T](r, from) }
}

//go:noinline
func loadAs[T any](to, from uintptr) closure {
	return func(r registers) { *at[T](r, to) = **at[*T](r, from) }
}

//go:noinline
func storeAs[T any](to, from uintptr, log closure) closure {
	return func(r registers) {
		if frameOf(r).Logging && log != nil {
			log(r)
		}
		**at[*T](r, to) = *at[T](r, from)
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

func (a *assembler) store(o *op) closure {
	_, place, value := a.places(o)
	var log closure
	if o.do != nil {
		log = a.general(o)
	}
	return transfersOf(o.args[1].typ).store(place, value, log)
}

// bindAssign is x = y for a plain notebook variable.
func bindAssign(a *assembler, o *op) closure {
	_, variable, value := a.places(o)
	t := o.args[1].typ
	store, general, shadow := transfersOf(t).store(variable, value, nil), a.general(o), &rt.ShadowType{Type: t, Copy: copier(t)}
	oneWord := isWord(t)
	return func(r registers) {
		switch place := *at[unsafe.Pointer](r, variable); {
		case !frameOf(r).Shadow(place, shadow):
			general(r)
		case oneWord:
			*(*uintptr)(place) = *at[uintptr](r, value)
		default:
			store(r)
		}
	}
}

func (a *assembler) part(o *op) closure {
	result, of := a.offsets[o.results[0]], transfersOf(o.results[0].typ)
	x, isPointer := a.source(o.args[0])
	if isPointer {
		return of.loadField(result, x, uintptr(o.number), nil) // a load's pointer has been checked
	}
	return of.move(result, x+uintptr(o.number))
}

//go:noinline
func replaceTensor(isVariable bool) binder {
	return func(a *assembler, o *op) closure {
		_, place, value := a.places(o)
		return func(r registers) {
			frameOf(r).ReplaceTensor(*at[**tensor.Tensor](r, place), *at[*tensor.Tensor](r, value), isVariable)
		}
	}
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
	frameOf(r).FailAt(site)
	rt.NilPointer()
}

func bindShiftCheck(a *assembler, o *op) closure {
	_, count, _ := a.places(o)
	site := o.site
	return func(r registers) {
		if *at[int](r, count) < 0 {
			frameOf(r).FailAt(site)
			rt.NegativeShift()
		}
	}
}

// indexFailure gives the panic of an op whose second argument is an index of 64 bits.
func (a *assembler) indexFailure(o *op) func(r registers, length int) {
	index, site := a.slot(o.args[1]), o.site
	return func(r registers, length int) {
		frameOf(r).FailAt(site)
		rt.BadIndex(index.value(r), length)
	}
}

// address is opField or opElement.
func (a *assembler) address(o *op) closure {
	z, x, y := a.places(o)
	site, t := o.site, o.args[0].typ
	if o.code == opField {
		offset := o.number
		return func(r registers) {
			if base := *at[unsafe.Pointer](r, x); base == nil {
				failOnNil(r, site)
			} else {
				*at[unsafe.Pointer](r, z) = unsafe.Add(base, offset)
			}
		}
	}
	fail, size := a.indexFailure(o), o.results[0].typ.Elem().Size()
	if t.Kind() == reflect.Slice {
		e := new(a.element(o))
		return func(r registers) {
			if s, i := e.sliceIn(r), *at[uintptr](r, y); i >= uintptr(s.len) {
				fail(r, s.len)
			} else {
				*at[unsafe.Pointer](r, z) = unsafe.Add(s.data, i*size)
			}
		}
	}
	length := t.Elem().Len()
	return func(r registers) {
		switch base, i := *at[unsafe.Pointer](r, x), *at[uintptr](r, y); {
		case base == nil:
			failOnNil(r, site)
		case i >= uintptr(length):
			fail(r, length)
		default:
			*at[unsafe.Pointer](r, z) = unsafe.Add(base, i*size)
		}
	}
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
