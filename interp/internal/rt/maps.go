package rt

import (
	"reflect"
	"unicode/utf8"
)

// SetKey is m[key] = value or, if value is invalid, delete(m, key).
func (f *Frame) SetKey(m, key, value reflect.Value) {
	if value.IsValid() {
		Escape(key)
	}
	if Contains(m.Type().Elem()) {
		old, _ := Lookup(m, key)
		stored := reflect.Zero(old.Type())
		if value.IsValid() {
			stored = value
		}
		defer f.goroutine.pool.Exchange(tensorsIn(stored), tensorsIn(old))
	}
	world.RLock()
	defer world.RUnlock()
	m.SetMapIndex(key, value)
}

// Lookup is m[key] with its comma-ok.
func Lookup(m, key reflect.Value) (value reflect.Value, ok bool) {
	if value = m.MapIndex(key); value.IsValid() {
		return value, true
	}
	return reflect.Zero(m.Type().Elem()), false
}

// Iterator is the state of a range over a map or a string.
type Iterator struct {
	entries *reflect.MapIter
	text    string
	offset  int
}

// Range starts a range over a map or a string.
func Range(x reflect.Value) *Iterator {
	if x.Kind() == reflect.String {
		return &Iterator{text: x.String()}
	}
	return &Iterator{entries: Copy(x).MapRange()}
}

// Next gives the next key and value, if there is one.
func (it *Iterator) Next() (key, value reflect.Value, ok bool) {
	if it.entries != nil && it.entries.Next() {
		return it.entries.Key(), it.entries.Value(), true
	}
	if it.offset >= len(it.text) {
		return key, value, false
	}
	r, size := utf8.DecodeRuneInString(it.text[it.offset:])
	it.offset += size
	return reflect.ValueOf(it.offset - size), reflect.ValueOf(r), true
}
