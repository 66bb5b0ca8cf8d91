package rt

import (
	"reflect"
	"sync"
	"unicode/utf8"

	"gokernel/internal/compute/engine"
)

// Go ends the process when it catches two goroutines in one map, so every operation on a map takes one of these locks.
var mapLocks [61]sync.Mutex // a prime, since the maps' addresses are aligned

func lockMap(m reflect.Value) *sync.Mutex {
	lock := &mapLocks[m.Pointer()%uintptr(len(mapLocks))]
	lock.Lock()
	return lock
}

// SetKey is m[key] = value or, if value is invalid, delete(m, key).
func (f *Frame) SetKey(m, key, value reflect.Value) {
	var stored []*engine.Value
	if value.IsValid() {
		Escape(key)
		stored = tensorsIn(value)
	}
	engine.Hold(stored...)
	f.goroutine.noteStored(stored)
	f.goroutine.pool.Exchange(nil, vacated(replace(m, key, value)))
}

func replace(m, key, value reflect.Value) (dropped []*engine.Value) {
	inspection.RLock()
	defer inspection.RUnlock()
	defer lockMap(m).Unlock()
	if Contains(m.Type().Elem()) {
		if old := m.MapIndex(key); old.IsValid() {
			dropped = tensorsIn(old)
		}
	}
	m.SetMapIndex(key, value)
	return dropped
}

func (f *Frame) clearMap(m reflect.Value) { f.goroutine.pool.Exchange(nil, vacated(empty(m))) }

func empty(m reflect.Value) (dropped []*engine.Value) {
	inspection.RLock()
	defer inspection.RUnlock()
	defer lockMap(m).Unlock()
	if Contains(m.Type().Elem()) {
		for _, element := range m.Seq2() {
			dropped = appendTensors(dropped, element)
		}
	}
	m.Clear()
	return dropped
}

// Lookup is m[key] with its comma-ok.
func Lookup(m, key reflect.Value) (value reflect.Value, ok bool) {
	defer lockMap(m).Unlock()
	if value = m.MapIndex(key); value.IsValid() {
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

// Next gives the next key and value, if there is one.
func (it *Iterator) Next() (key, value reflect.Value, ok bool) {
	if it.entries != nil {
		defer lockMap(it.m).Unlock()
		if it.entries.Next() {
			return it.entries.Key(), it.entries.Value(), true
		}
	}
	if it.offset >= len(it.text) {
		return key, value, false
	}
	r, size := utf8.DecodeRuneInString(it.text[it.offset:])
	it.offset += size
	return reflect.ValueOf(it.offset - size), reflect.ValueOf(r), true
}
