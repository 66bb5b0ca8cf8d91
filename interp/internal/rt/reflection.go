package rt

import (
	"fmt"
	"iter"
	"reflect"
	"unsafe"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/mirror"
)

// vacated lists the holds that the places at an address give back when they are overwritten. After an uncounted
// copy a place may have none to give, or one that another relies on, so its tensors are left to the collector.
// Package reflect cannot have reached private memory.
func (p *Private) vacated(address unsafe.Pointer, tensors []*engine.Value) []*engine.Value {
	if !p.reflecting.Load() {
		return tensors
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.at(address) == nil {
		return nil
	}
	return tensors
}

// Reflecting stands in for a function of package reflect that gives a cell its first Value.
func (p *Private) Reflecting(function any) any {
	compiled := reflect.ValueOf(function)
	return reflect.MakeFunc(compiled.Type(), func(args []reflect.Value) []reflect.Value {
		p.reflecting.Store(true)
		return compiled.Call(args)
	}).Interface()
}

// TypeOf stands in for reflect.TypeOf. It refuses the usual way to name a notebook's interface type,
// since that has no methods to reflect, and every type would be found to implement it.
func TypeOf(x any) reflect.Type {
	t := reflect.TypeOf(x)
	if t != nil && t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Interface && t.Elem().PkgPath() != "" && !mirror.IsCompiled(t.Elem()) {
		panic(fmt.Errorf("package reflect cannot see the methods of %v, which is not supported in cells; use a type assertion", t.Elem()))
	}
	return t
}

// Escaped leaves the values' tensors to the collector, and returns the values. It is for the results
// and arguments that reflection hands to a cell, where a frame cannot see them.
func Escaped(values []reflect.Value) []reflect.Value {
	Escape(values...)
	return values
}

// EscapingSeq is Escaped for what an iterator yields.
func EscapingSeq(seq iter.Seq[reflect.Value]) iter.Seq[reflect.Value] {
	return func(yield func(reflect.Value) bool) {
		seq(func(v reflect.Value) bool {
			Escape(v)
			return yield(v)
		})
	}
}

// EscapingSeq2 is EscapingSeq for pairs.
func EscapingSeq2(seq iter.Seq2[reflect.Value, reflect.Value]) iter.Seq2[reflect.Value, reflect.Value] {
	return func(yield func(k, v reflect.Value) bool) {
		seq(func(k, v reflect.Value) bool {
			Escape(k, v)
			return yield(k, v)
		})
	}
}
