package rt

import (
	"reflect"
	"slices"
	"sync"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/interp/internal/mirror"
)

// inspection lets Inspect read memory while goroutines run. Inspect locks it, and each write that Inspect
// could see takes the shared lock, so writers wait for Inspect but not for each other.
var inspection sync.RWMutex

// Inspect runs f while no lowered code writes to memory that could lead to a tensor.
func Inspect(f func()) {
	inspection.Lock()
	defer inspection.Unlock()
	f()
}

func (f *Frame) tensors() []*engine.Value {
	tensors := append([]*engine.Value{}, f.held...)
	for _, local := range f.locals {
		tensors = appendTensors(tensors, local)
	}
	return tensors
}

// Local is where a tensor came from that a function's frame held.
type Local struct {
	Function string // empty for a cell's statements
	Origin   memory.Origin
}

// allLocals lists the outermost frame's first, since a callee may only have borrowed what it holds.
func (f *Frame) allLocals() (locals []Local) {
	for ; f != nil; f = f.caller {
		for _, v := range f.tensors() {
			locals = append(locals, Local{f.function.Name, v.Origin()})
		}
	}
	slices.Reverse(locals)
	return locals
}

var leadsToTensors sync.Map // reflect.Type to bool

// Leads reports whether a tensor could be reached from a value of type t. Compiled types other than
// interfaces are opaque, since their own code writes to them at any time.
func Leads(t reflect.Type) bool {
	known, ok := leadsToTensors.Load(t)
	if !ok {
		known = leads(t, map[reflect.Type]bool{})
		leadsToTensors.Store(t, known)
	}
	return known.(bool)
}

// IsModel reports whether t is a type of package nn. Those are not opaque: it counts the tensors in them,
// and once they are made it only replaces one tensor by another.
func IsModel(t reflect.Type) bool { return t.PkgPath() == "gokernel/nn" }

func leads(t reflect.Type, seen map[reflect.Type]bool) bool {
	switch kind := t.Kind(); {
	case t == TensorType, kind == reflect.Interface, kind == reflect.Func:
		return true
	case seen[t], mirror.IsCompiled(t) && !IsModel(t):
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Map:
		return leads(t.Key(), seen) || leads(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return leads(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if leads(field.Type, seen) {
				return true
			}
		}
	}
	return false
}
