package lower

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/rt"
)

// This file notes what each function mentions, from which package ledger finds the tensors that a cell can reach.

// mention notes the memory of a variable or of a declared function, and returns it.
func (f *function) mention(memory reflect.Value) reflect.Value {
	m := &f.lowered.Mentions
	if rt.Leads(memory.Type()) && !f.mentioned[memory] {
		f.mentioned[memory], m.Variables = true, append(m.Variables, memory)
	}
	return memory
}

// literal is unit.function for a function literal or a wrapper that this function uses.
func (f *function) literal(source *ssa.Function) *rt.Function {
	m, function := &f.lowered.Mentions, f.function(source)
	m.Functions = append(m.Functions, function)
	return function
}

func (f *function) mentionBoxed(t types.Type) {
	m := &f.lowered.Mentions
	if _, isBasic := t.(*types.Basic); !isBasic && !slices.Contains(m.Boxed, t) {
		m.Boxed = append(m.Boxed, t)
	}
}

// Methods gives the variables that hold the interpreted methods of a type, or of a pointer to it. The type may be nil.
func (l *Linker) Methods(t types.Type) (code []reflect.Value) {
	if t == nil {
		return nil
	}
	if _, isPointer := t.Underlying().(*types.Pointer); !isPointer {
		t = types.NewPointer(t)
	}
	gotype.Renew(t)
	methods := map[types.Object]bool{}
	for selection := range types.NewMethodSet(t).Methods() {
		method := selection.Obj().(*types.Func).Origin()
		methods[method] = true
		for _, in := range l.instances[method] {
			code = append(code, in.code)
		}
	}
	for key, memory := range l.storage {
		if methods[key.object] {
			code = append(code, memory)
		}
	}
	return code
}

// TypeOf gives the type of the values in interfaces that have this dynamic type, or nil if only compiled code knows it.
func (l *Linker) TypeOf(dynamic reflect.Type) types.Type { return l.types.Source(dynamic) }

// Existing is Variable for memory that has been made already. A generic function has none.
func (l *Linker) Existing(object types.Object) (memory reflect.Value, found bool) {
	for key, memory := range l.storage {
		if key.object == object {
			return memory, true
		}
	}
	return memory, false
}
