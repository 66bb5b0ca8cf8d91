package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"gokernel/internal/memory"
	"gokernel/interp/internal/library"
	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// Linker gives the objects and types of one notebook their run-time counterparts.
type Linker struct {
	// Private has the notebook's variables, and the containers that only its cells can reach.
	Private rt.Private

	library  *library.Library
	types    *mirror.Universe
	storage  map[storageKey]reflect.Value
	standIns map[string]any
	builtIn  map[*types.Func]reflect.Value // see BuiltInValue
	// recovering is by a method's name; see methodRecovers.
	recovering map[string]*atomic.Bool

	instances map[*types.Func][]*instance
	wanted    []*instance // those that the present compilation has to supply
}

// A storageKey tells where a notebook variable, or the code of a function, is kept. A method can change its
// signature and remain the same object, and then its earlier callers keep the earlier code.
type storageKey struct {
	object types.Object
	layout reflect.Type
}

// NewLinker returns a linker for a new notebook.
func NewLinker(lib *library.Library) (*Linker, error) {
	l := &Linker{library: lib, storage: map[storageKey]reflect.Value{}, builtIn: map[*types.Func]reflect.Value{}, recovering: map[string]*atomic.Bool{}, instances: map[*types.Func][]*instance{}}
	var err error
	if l.types, err = mirror.New(host{l}); err != nil {
		return nil, err
	}
	l.standIns = standIns(l.types, &l.Private)
	for name, standIn := range l.standIns {
		if _, method, ok := strings.Cut(name, ")."); ok {
			l.types.Replace(method, reflect.ValueOf(standIn))
		}
	}
	return l, nil
}

// Close ends the notebook's code.
func (l *Linker) Close() { l.types.Close() }

// Variable returns the memory of a notebook variable or function.
func (l *Linker) Variable(object types.Object) (reflect.Value, error) {
	t := object.Type()
	if signature, ok := t.(*types.Signature); ok {
		t = plainSignature(signature)
	}
	layout, err := l.types.Layout(t)
	if err != nil {
		return reflect.Value{}, err
	}
	key := storageKey{object, layout}
	if _, ok := l.storage[key]; !ok {
		if err := memory.CheckHeapRoom(int64(layout.Size())); err != nil {
			return reflect.Value{}, err
		}
		l.storage[key] = reflect.New(layout).Elem()
		if _, isVariable := object.(*types.Var); isVariable {
			l.Private.Declare(l.storage[key])
		}
	}
	return l.storage[key], nil
}

// SourceOf gives the type of what an interface holds, or nil if no cell has used that type.
func (l *Linker) SourceOf(dynamic reflect.Type) types.Type { return l.types.Source(dynamic) }

// plainSignature makes a receiver the first parameter.
func plainSignature(signature *types.Signature) *types.Signature {
	if signature.Recv() == nil {
		return signature
	}
	parameters := slices.AppendSeq([]*types.Var{signature.Recv()}, signature.Params().Variables())
	return types.NewSignatureType(nil, nil, nil, types.NewTuple(parameters...), signature.Results(), signature.Variadic())
}

// compiled returns a compiled function or method, or a pointer to a compiled variable.
func (l *Linker) compiled(object types.Object) (reflect.Value, error) {
	if function, ok := object.(*types.Func); ok {
		if standIn, ok := l.standIns[function.FullName()]; ok {
			return reflect.ValueOf(standIn), nil
		}
		if receiver := function.Signature().Recv(); receiver != nil {
			return l.compiledMethod(receiver.Type(), function)
		}
	}
	if value, ok := l.library.Value(object); ok {
		return rt.ReadingKeyboard(value), nil
	}
	return reflect.Value{}, fmt.Errorf("%s.%s is not available in cells", object.Pkg().Name(), object.Name())
}

func (l *Linker) compiledMethod(receiver types.Type, function *types.Func) (reflect.Value, error) {
	layout, err := l.types.Layout(receiver)
	if err != nil {
		return reflect.Value{}, err
	}
	method, ok := layout.MethodByName(function.Name())
	if !ok {
		return reflect.Value{}, fmt.Errorf("%s is not available in cells", function.FullName())
	}
	return rt.ReadingKeyboard(method.Func), nil
}

// host answers package mirror's questions.
type host struct{ *Linker }

// ssaTypes are the opaque types that package ssa makes up.
var ssaTypes = map[string]reflect.Type{"rangeIter": reflect.TypeFor[*rt.Iterator](), "deferStack": frameType}

func (h host) Compiled(named *types.Named) (reflect.Type, error) {
	if named.Obj().Pkg().Path() == "$ssa" {
		return ssaTypes[named.Obj().Name()], nil
	}
	if t, ok := h.library.Type(named); ok {
		return t, nil
	}
	return nil, fmt.Errorf("the type %s is not available in cells", types.TypeString(named, (*types.Package).Name))
}

func (h host) Method(method *types.Func) reflect.Value {
	if !compiledOnDemand(method) {
		code, _ := h.Variable(method) // its signature was laid out when the method was compiled
		return code
	}
	in, err := h.instance(method, nil, method.Signature())
	if err != nil {
		return reflect.Value{} // which package mirror reports
	}
	in.inMethodTable = true
	return in.code
}
