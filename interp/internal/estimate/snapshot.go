package estimate

import (
	"bytes"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"gokernel/internal/memory"
)

// A snapshot saves all the memory that some variables lead to, and puts it back in place, whether lowered
// or compiled code has changed it. It is not safe for concurrent use, and nothing may write to that memory while it works.
//
// It stops at tensors, which never change, at functions, and at what is opaque: the compiled types whose
// state is partly outside the process, or shared with goroutines of their own.
type snapshot struct {
	restores []func()
	queue    []reflect.Value // addressable values whose references are still to be followed
	seen     map[visit]bool
	starts   map[visit]uintptr // for the address of an array's end, that of its lowest saved element
	foreign  map[unsafe.Pointer]bool
	bytes    int64 // that have been copied
}

type visit struct {
	address uintptr
	t       reflect.Type
}

func newSnapshot() *snapshot {
	return &snapshot{seen: map[visit]bool{}, starts: map[visit]uintptr{}, foreign: map[unsafe.Pointer]bool{}}
}

// add saves what a value leads to, but for what has been saved before. It fails if the host has no room.
func (s *snapshot) add(v reflect.Value) (err error) {
	for s.queue = append(s.queue, addressable(v)); len(s.queue) > 0 && err == nil; {
		last := len(s.queue) - 1
		v, s.queue = s.queue[last], s.queue[:last]
		err = s.follow(v)
	}
	s.queue = nil
	return err
}

// restore puts everything back. Where two saved places overlap, the one that was saved first counts.
func (s *snapshot) restore() {
	for _, restore := range slices.Backward(s.restores) {
		restore()
	}
	*s = *newSnapshot()
}

// isForeign reports whether v refers to something that was reached, that has a state, and that could not be saved.
func (s *snapshot) isForeign(v reflect.Value) bool {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return (v.Kind() == reflect.Chan || v.Kind() == reflect.Func || v.Kind() == reflect.Pointer && opaque(v.Type().Elem())) && s.foreign[v.UnsafePointer()]
}

func (s *snapshot) follow(v reflect.Value) error {
	switch t := v.Type(); {
	case t == syncMap:
		s.saveSyncMap(v.Addr().Interface().(*sync.Map))
	case opaque(t):
		s.foreign[v.Addr().UnsafePointer()] = stateful(t)
	case !refers(t):
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			s.queue = append(s.queue, field(v, i))
		}
	case t.Kind() == reflect.Array:
		return s.saveElements(v.Slice(0, v.Len()))
	case v.IsNil():
	case t.Kind() == reflect.Interface:
		s.queue = append(s.queue, addressable(v.Elem()))
	case t.Kind() == reflect.Func:
		s.foreign[v.UnsafePointer()] = hidesState(v)
	case t.Kind() == reflect.Chan:
		s.foreign[v.UnsafePointer()] = true
	case t.Kind() == reflect.Slice:
		return s.saveElements(v.Slice(0, v.Cap())) // append writes beyond the length
	case t.Kind() == reflect.Map:
		s.saveMap(v)
	default:
		return s.saveElements(reflect.SliceAt(t.Elem(), v.UnsafePointer(), 1))
	}
	return nil
}

func (s *snapshot) saveElements(list reflect.Value) error {
	element := list.Type().Elem()
	if list.Len() == 0 || element.Size() == 0 {
		return nil
	}
	start := list.Pointer()
	array := visit{start + uintptr(list.Len())*element.Size(), element}
	lowest, known := s.starts[array]
	if known && lowest <= start {
		return nil
	}
	if known {
		list = list.Slice(0, int((lowest-start)/element.Size()))
	}
	s.starts[array] = start
	for i := 0; refers(element) && i < list.Len(); i++ {
		s.queue = append(s.queue, list.Index(i))
	}
	if opaque(element) {
		return nil
	}
	size := int64(list.Len()) * int64(element.Size())
	err := memory.CheckHeapRoom(size)
	if err != nil {
		return err
	}
	s.bytes += size
	saved := reflect.MakeSlice(list.Type(), list.Len(), list.Len())
	reflect.Copy(saved, list)
	s.restores = append(s.restores, func() { restoreElements(list, saved) })
	return nil
}

// restoreElements writes only to what has changed, since some memory is read-only.
func restoreElements(list, saved reflect.Value) {
	switch size := list.Len() * int(list.Type().Elem().Size()); {
	case bytes.Equal(unsafe.Slice((*byte)(list.UnsafePointer()), size), unsafe.Slice((*byte)(saved.UnsafePointer()), size)):
	case !partlyOpaque(list.Type().Elem()):
		reflect.Copy(list, saved)
	default:
		for i := range list.Len() {
			restoreValue(list.Index(i), saved.Index(i))
		}
	}
}

func restoreValue(place, saved reflect.Value) {
	switch t := place.Type(); {
	case opaque(t):
	case !partlyOpaque(t):
		place.Set(saved)
	case t.Kind() == reflect.Array:
		restoreElements(place.Slice(0, t.Len()), saved.Slice(0, t.Len()))
	default:
		for i := range t.NumField() {
			restoreValue(field(place, i), field(saved, i))
		}
	}
}

// field goes by address, since reflect would not let an unexported field be copied.
func field(v reflect.Value, i int) reflect.Value {
	return reflect.NewAt(v.Type().Field(i).Type, v.Field(i).Addr().UnsafePointer()).Elem()
}

func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
