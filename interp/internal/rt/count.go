package rt

import (
	"reflect"
	"sync"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

// TensorType is the type of a reference to a tensor.
var TensorType = reflect.TypeFor[*tensor.Tensor]()

var containsTensors sync.Map // reflect.Type to bool

// Contains reports whether a value of type t has tensor references within its own bytes.
func Contains(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && Contains(t.Elem())
	case reflect.Struct:
		if known, ok := containsTensors.Load(t); ok {
			return known.(bool)
		}
		contains := false
		for field := range t.Fields() {
			contains = contains || Contains(field.Type)
		}
		containsTensors.Store(t, contains)
		return contains
	}
	return t == TensorType
}

// tensorsIn lists the tensors that copying the values would copy references to.
func tensorsIn(values ...reflect.Value) []*engine.Value {
	return appendEach(make([]*engine.Value, 0, 8), values) // inlined, so that this is on the caller's stack
}

// appendEach keeps tensors from appendTensors, whose recursion would move them to the heap.
func appendEach(tensors []*engine.Value, values []reflect.Value) []*engine.Value {
	for _, v := range values {
		if v.Type() != TensorType {
			tensors = append(tensors, appendTensors(nil, v)...)
		} else if !v.IsNil() {
			tensors = append(tensors, cast.Reflected(v))
		}
	}
	return tensors
}

func appendTensors(tensors []*engine.Value, v reflect.Value) []*engine.Value {
	switch {
	case !Contains(v.Type()):
	case v.Kind() == reflect.Array:
		tensors = appendElements(tensors, v)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			tensors = appendTensors(tensors, v.Field(i))
		}
	case !v.IsNil():
		tensors = append(tensors, cast.Reflected(v))
	}
	return tensors
}

// appendElements is appendTensors for each element of an array or slice.
func appendElements(tensors []*engine.Value, v reflect.Value) []*engine.Value {
	if Contains(v.Type().Elem()) {
		for i := range v.Len() {
			tensors = appendTensors(tensors, v.Index(i))
		}
	}
	return tensors
}

// Escape leaves the values' tensors to the collector, because their references can no longer be followed.
func Escape(values ...reflect.Value) { engine.Hold(tensorsIn(values...)...) }

// Store is *place = value, counted.
func (f *Frame) Store(place, value reflect.Value) {
	f.goroutine.giveWay()
	if f.goroutine.number != 0 {
		f.goroutine.noteStored(tensorsIn(value))
	}
	f.function.Private.storingValue(addressOf(place), value)
	f.function.Private.store(f.goroutine.pool, place, value)
}

func (p *Private) store(pool *engine.Pool, place, value reflect.Value) {
	if Contains(place.Type()) {
		pool.Exchange(tensorsIn(value), p.vacated(addressOf(place), tensorsIn(place)))
	}
	inspection.RLock()
	defer inspection.RUnlock()
	place.Set(value)
}

// Zero empties a notebook variable from outside any cell.
func (p *Private) Zero(variable reflect.Value) {
	pool, made := engine.OpenPool(nil)
	if made {
		defer pool.Close()
	}
	mark := pool.Mark()
	zero := reflect.Zero(variable.Type())
	p.storingValue(addressOf(variable), zero)
	p.store(pool, variable, zero)
	pool.Drain(mark)
	p.sweepIfIdle(pool)
}

// Copy returns v's value in memory of its own. A value from lowered code is one of its registers.
func Copy(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
