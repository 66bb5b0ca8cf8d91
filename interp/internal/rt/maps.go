package rt

import (
	"reflect"
	"sync"
	"unicode/utf8"

	"gokernel/internal/compute/engine"
)

// Go ends the process when it catches two goroutines in one map, so every operation on a map takes one of these locks.
var mapLocks [61]sync.Mutex // a prime, since the maps' addresses are aligned

func lockMap(m reflect.Value) *sync.Mutex { return LockMap(m.Pointer()) }

// LockMap takes the lock of the map with that address, and returns it.
func LockMap(address uintptr) *sync.Mutex {
	lock := &mapLocks[address%uintptr(len(mapLocks))]
	lock.Lock()
	return lock
}

// SetKey is m[key] = value or, if value is invalid, delete(m, key). Unless logged is true, a failure leaves that as it is.
func (f *Frame) SetKey(m, key, value reflect.Value, logged bool) {
	g, stored := f.goroutine, tensorsInEntry(value)
	logged = logged && f.logsMap(m)
	if value.IsValid() {
		Escape(key)
	}
	g.settle()
	p := f.function.Private
	if Refers(m.Type().Key()) || Refers(m.Type().Elem()) {
		p.storing(m.UnsafePointer(), func(s *search) {
			s.in(key)
			s.in(value)
		})
	}
	engine.Hold(stored...)
	old := swapKey(m, key, value, logged)
	if logged && (old.IsValid() || value.IsValid()) {
		g.logKey(m, key, old, value)
	}
	g.noteStored(stored)
	g.pool.Exchange(nil, p.vacated(m.UnsafePointer(), tensorsInEntry(old)))
}

// swapKey sets or deletes a key. It returns the old value if that is wanted, or has tensors.
func swapKey(m, key, value reflect.Value, wantOld bool) (old reflect.Value) {
	inspection.RLock()
	defer inspection.RUnlock()
	defer lockMap(m).Unlock()
	if !m.IsNil() && (wantOld || Contains(m.Type().Elem())) {
		old = m.MapIndex(key)
	}
	m.SetMapIndex(key, value)
	return old
}

// tensorsInEntry is tensorsIn for a map's value, which is invalid if the map lacks the key.
func tensorsInEntry(value reflect.Value) []*engine.Value {
	if !value.IsValid() {
		return nil
	}
	return appendTensors(nil, value)
}

func (f *Frame) clearMap(m reflect.Value) {
	g, counted := f.goroutine, Contains(m.Type().Elem())
	g.settle()
	p := f.function.Private
	p.storing(m.UnsafePointer(), func(*search) {})
	inspection.RLock()
	defer inspection.RUnlock()
	defer lockMap(m).Unlock()
	var dropped []*engine.Value
	for key, old := range m.Seq2() {
		if f.logsMap(m) {
			g.logKey(m, key, old, reflect.Value{})
		} else if !counted {
			break
		}
		dropped = appendTensors(dropped, old)
	}
	m.Clear()
	g.pool.Exchange(nil, p.vacated(m.UnsafePointer(), dropped))
}

// Lookup is m[key] with its comma-ok.
func Lookup(m, key reflect.Value) (value reflect.Value, ok bool) {
	defer lockMap(m).Unlock()
	value = m.MapIndex(key)
	if value.IsValid() {
		return value, true
	}
	return reflect.Zero(m.Type().Elem()), false
}

// Iterator is the state of a range over a map or a string.
type Iterator struct {
	m       reflect.Value
	entries *reflect.MapIter
	text    string
	offset  int
}

// Range starts a range over a map or a string.
func Range(x reflect.Value) *Iterator {
	if x.Kind() == reflect.String {
		return &Iterator{text: x.String()}
	}
	m := Copy(x)
	return &Iterator{m: m, entries: m.MapRange()}
}

// Next sets those of key and value that are valid to a map's next entry, and reports whether there is one.
func (it *Iterator) Next(key, value reflect.Value) bool {
	defer lockMap(it.m).Unlock()
	if !it.entries.Next() {
		return false
	}
	if key.IsValid() {
		key.SetIterKey(it.entries)
	}
	if value.IsValid() {
		value.SetIterValue(it.entries)
	}
	return true
}

// NextRune is Next for a string.
func (it *Iterator) NextRune() (index int, r rune, ok bool) {
	r, size := utf8.DecodeRuneInString(it.text[it.offset:])
	it.offset += size
	return it.offset - size, r, size > 0
}
