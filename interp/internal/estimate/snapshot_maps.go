package estimate

import (
	"reflect"
	"sync"
	"unsafe"
)

var syncMap = reflect.TypeFor[sync.Map]()

func (s *snapshot) firstVisit(address unsafe.Pointer) bool {
	key := visit{address: uintptr(address)}
	defer func() { s.seen[key] = true }()
	return !s.seen[key]
}

func (s *snapshot) saveMap(place reflect.Value) {
	if !s.firstVisit(place.UnsafePointer()) {
		return
	}
	m := addressable(place)
	saved := reflect.MakeMapWithSize(m.Type(), m.Len())
	for key, value := range m.Seq2() {
		saved.SetMapIndex(key, value)
		if refers(key.Type()) || refers(value.Type()) {
			s.queue = append(s.queue, addressable(key), addressable(value))
		}
	}
	s.restores = append(s.restores, func() {
		m.Clear()
		for key, value := range saved.Seq2() {
			m.SetMapIndex(key, value)
		}
	})
}

func (s *snapshot) saveSyncMap(m *sync.Map) {
	if !s.firstVisit(unsafe.Pointer(m)) {
		return
	}
	var saved [][2]any
	for key, value := range m.Range {
		saved = append(saved, [2]any{key, value})
		s.queue = append(s.queue, reflect.ValueOf(&key).Elem(), reflect.ValueOf(&value).Elem())
	}
	s.restores = append(s.restores, func() {
		m.Clear()
		for _, entry := range saved {
			m.Store(entry[0], entry[1])
		}
	})
}
