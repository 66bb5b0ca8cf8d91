package rt

import (
	"reflect"
	"unsafe"
	"weak"

	"gokernel/internal/compute/engine"
)

// An entry of an undo log is a place and its old value.
type entry struct {
	kind placeKind
	// leads says that a tensor could be reached from the value.
	leads bool
	// atOnce says that the value goes back as soon as a flush fails, even if compiled code then handles that.
	// That is so for a notebook variable that leads to tensors, and wherever tensors replaced others.
	// Such code must find the rest, its counters above all, as Go would leave them.
	atOnce bool

	address unsafe.Pointer
	weak    weak.Pointer[byte] // takes the place of address once the entry has outlived a flush
	inMap   *mapKey
	old     reflect.Value // invalid if a map did not have the key
}

type placeKind uint8

const (
	notebookVariable placeKind = iota
	location                   // a field, an element or a captured variable
	elements                   // consecutive plain elements, of which old is a slice
	mapEntry
)

type mapKey struct{ m, key reflect.Value }

// pointer is nil for a map's entry, and for a place that has been collected.
func (e *entry) pointer() unsafe.Pointer {
	if e.address != nil {
		return e.address
	}
	return unsafe.Pointer(e.weak.Value())
}

// place is pointer, but gives the map's address for one of its entries.
func (e *entry) place() unsafe.Pointer {
	if e.kind == mapEntry {
		return e.inMap.m.UnsafePointer()
	}
	return e.pointer()
}

// weaken keeps a plain entry from holding on to the struct around its place, whose other fields may be tensors.
func (e *entry) weaken() {
	if e.address != nil && e.kind != notebookVariable {
		e.address, e.weak = nil, weak.Make((*byte)(e.address))
	}
}

// tensors lists those that the old value refers to directly.
func (e *entry) tensors() []*engine.Value {
	if !e.leads || !e.old.IsValid() {
		return nil
	}
	return tensorsIn(e.old)
}

func (e *entry) restore(p *Private, pool *engine.Pool) {
	address := e.pointer()
	switch {
	case e.kind == mapEntry:
		replaced := swapKey(e.inMap.m, e.inMap.key, e.old, true)
		pool.Exchange(e.tensors(), p.vacated(e.place(), tensorsInEntry(replaced)))
	case address == nil:
	case e.kind == elements:
		reflect.Copy(reflect.SliceAt(e.old.Type().Elem(), address, e.old.Len()), e.old)
	default:
		p.store(pool, reflect.NewAt(e.old.Type(), address).Elem(), e.old)
	}
}
