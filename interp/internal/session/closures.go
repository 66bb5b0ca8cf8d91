package session

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"unsafe"

	"gokernel/internal/stored"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/rt"
)

func (e *encoder) closure(v reflect.Value, at *trail) (any, error) {
	if method, receiver := stored.MethodAt(addressOf(v)); method != nil {
		return e.identify(receiver.UnsafePointer(), object{Kind: closureObject, Function: &function{Receiver: method.Name}}, func() any {
			return e.value(slotType{layout: method.Type}, receiver.UnsafePointer(), at.across(""))
		}), nil
	}
	c := rt.ClosureOf(v)
	if c == nil {
		declared := e.Linker.BuiltIn(v)
		if declared == nil {
			return nil, unkeepable("a function that compiled code has made")
		}
		n, err := e.name(declared)
		if err != nil {
			return nil, err
		}
		return e.identify(unsafe.Pointer(declared), object{Kind: closureObject, Function: &function{Declared: n}}, func() any { return nil }), nil
	}
	f, err := e.function(c.Function)
	if err != nil {
		return nil, err
	}
	return e.identify(unsafe.Pointer(c), object{Kind: closureObject, Function: f}, func() any {
		captured := map[string]any{}
		for i, name := range captureNames(c.Function) {
			variable := c.Function.Captures[i]
			captured[name] = e.value(slotType{c.Captured[i].Type(), variable.Type()}, addressOf(c.Captured[i]), at.across(" → "+variable.Name()))
		}
		return captured
	}), nil
}

// captureNames numbers the names that recur.
func captureNames(f *rt.Function) (names []string) {
	seen := map[string]int{}
	for _, variable := range f.Captures {
		name := variable.Name()
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, seen[name])
		}
		names = append(names, name)
	}
	return names
}

func (e *encoder) function(f *rt.Function) (described *function, err error) {
	if f.Hook != nil {
		return nil, unkeepable("a function that an estimate has made")
	}
	literal, in := lower.Literal(f)
	if entry := e.Journal.entries[f.Cell]; in.Origin == nil && entry != nil {
		e.cells[entry] = true
		return &function{Cell: entry.ID, Literal: literal}, nil
	}
	if !e.Names.IsCurrent(in) {
		return nil, unkeepable("code from an older version of a generic function")
	}
	described = &function{Literal: literal}
	for _, t := range in.Arguments {
		index, err := e.declared(t)
		if err != nil {
			return nil, err
		}
		described.Arguments = append(described.Arguments, index)
	}
	described.Declared, err = e.name(in.Origin)
	return described, err
}

// within lists some functions, and the literals and wrappers inside them.
func within(functions ...*rt.Function) []*rt.Function {
	seen := map[*rt.Function]bool{}
	for i := 0; i < len(functions); i++ {
		for _, inner := range functions[i].Mentions.Functions {
			if !seen[inner] {
				seen[inner], functions = true, append(functions, inner)
			}
		}
	}
	return functions
}

func byLiteral(functions ...*rt.Function) map[string]*rt.Function {
	table := map[string]*rt.Function{}
	for _, f := range within(functions...) {
		literal, _ := lower.Literal(f)
		table[literal] = f
	}
	return table
}

// newClosure gives the func value for a function. The closure, which is nil for a built-in function, has still to get its captured variables.
func (r *resolver) newClosure(f *function, latest *check.Cell) (reflect.Value, *rt.Closure, error) {
	var table map[string]*rt.Function
	if r.cells[f.Cell] != nil {
		table = r.cells[f.Cell].functions
	} else if f.Declared != nil {
		object, err := r.object(*f.Declared)
		if err != nil {
			return reflect.Value{}, nil, err
		}
		if f.Literal == "" {
			value, err := r.Linker.BuiltInValue(object.(*types.Func))
			return value, nil, err
		}
		if table, err = r.instance(object.(*types.Func), f.Arguments, latest); err != nil {
			return reflect.Value{}, nil, err
		}
	}
	c := &rt.Closure{Function: table[f.Literal]}
	if c.Function == nil {
		return reflect.Value{}, nil, damaged("it has no function %s", cmp.Or(f.Literal, "at all"))
	}
	return c.Value(), c, nil
}

// newMethod gives a bundled function's result, and its receiver, which is still empty.
func newMethod(name string) (function, receiver reflect.Value) {
	method := stored.MethodNamed(name)
	if method == nil {
		panic(damaged("it has a function of the unknown kind %s", name))
	}
	receiver = reflect.New(method.Type)
	return reflect.ValueOf(method.Bind(receiver.Interface())), receiver
}

func (r *resolver) instance(declared *types.Func, indices []int, latest *check.Cell) (map[string]*rt.Function, error) {
	var arguments []types.Type
	for _, index := range indices {
		t, err := r.typeAt(index)
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, t.declared)
	}
	f, err := r.Linker.Instantiate(latest, declared, arguments)
	if err != nil {
		return nil, err
	}
	return byLiteral(f), nil
}

// builtInVariable finds an imported package's variable that points to an address, such as os.Stdout or io.EOF.
func (e *encoder) builtInVariable(address unsafe.Pointer) *name {
	if e.builtIn != nil {
		return e.builtIn[address]
	}
	e.builtIn = map[unsafe.Pointer]*name{}
	for _, object := range e.Names.Objects() {
		imported, ok := object.(*types.PkgName)
		if !ok {
			continue
		}
		scope := imported.Imported().Scope()
		for _, member := range scope.Names() {
			if pointer := e.pointerIn(scope.Lookup(member)); pointer.IsValid() {
				e.builtIn[pointer.UnsafePointer()] = &name{Import: imported.Imported().Path(), Name: member}
			}
		}
	}
	return e.builtIn[address]
}

// pointerIn gives the pointer that a compiled variable holds, or else the zero Value.
func (n *Notebook) pointerIn(object types.Object) reflect.Value {
	_, isVariable := object.(*types.Var)
	variable, ok := n.Library.Value(object)
	if !isVariable || !ok {
		return reflect.Value{}
	}
	if v := reflect.ValueOf(variable.Elem().Interface()); v.Kind() == reflect.Pointer {
		return v
	}
	return reflect.Value{}
}
