package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/rt"
)

// This file lets a session name functions and dynamic types, and find them again in another notebook.

// Literal tells a function from the others in its cell or, if it lies within an instance, in that. It is a stored format.
func Literal(f *rt.Function) (literal string, within check.Function) {
	o := f.Origin.(origin)
	switch source := o.source; {
	case source.Syntax() == nil && len(source.FreeVars) > 0:
		return fmt.Sprintf("method value (%v).%s", source.FreeVars[0].Type(), source.Object().Name()), o.within
	case source.Syntax() == nil:
		return fmt.Sprintf("method expression (%v).%s", source.Params[0].Type(), source.Object().Name()), o.within
	case o.within.Origin != nil: // whose lines may move
		_, numbers, _ := strings.Cut(source.Name(), "$")
		return "literal " + numbers, o.within
	case source.Parent() == nil && o.within.Object == nil:
		return "statements", o.within
	default:
		at := o.cell.Fset.Position(source.Pos())
		return fmt.Sprintf("%d:%d", at.Line, at.Column), o.within
	}
}

// Instantiate compiles an instance unless that has been done. The cell is the latest that was committed.
func (l *Linker) Instantiate(cell *check.Cell, declared *types.Func, arguments []types.Type) (*rt.Function, error) {
	generic, signature := declared.Type(), declared.Signature()
	receiver := gotype.Receiver(declared)
	if receiver != nil {
		generic = receiver.Origin()
	}
	if len(arguments) > 0 {
		t, err := types.Instantiate(nil, generic, arguments, false)
		if err != nil {
			return nil, err
		}
		if receiver != nil {
			method, _, _ := types.LookupFieldOrMethod(t, true, declared.Pkg(), declared.Name())
			declared, t = method.(*types.Func), method.Type()
		}
		signature = t.(*types.Signature)
	}
	in, err := l.instance(declared, arguments, signature)
	if err == nil {
		err = l.CompileWanted(cell)
	}
	if err != nil {
		return nil, err
	}
	return rt.ClosureOf(in.code).Function, nil
}

// CompileWanted supplies the instances that have been asked for outside a compilation, such as the methods of a type that Box has met.
func (l *Linker) CompileWanted(cell *check.Cell) error {
	program, err := l.compile(cell, func(*unit) {})
	if err == nil {
		program.Install()
	}
	return err
}

// BuiltInValue gives the func value that cells get for a compiled function.
func (l *Linker) BuiltInValue(function *types.Func) (reflect.Value, error) {
	if !l.builtIn[function].IsValid() {
		code, err := l.compiled(function)
		if err != nil {
			return reflect.Value{}, err
		}
		l.builtIn[function] = printingReadably(function, code)
	}
	return l.builtIn[function], nil
}

// BuiltIn undoes BuiltInValue, for an addressable func value. It gives nil for any other.
func (l *Linker) BuiltIn(value reflect.Value) *types.Func {
	for function, code := range l.builtIn {
		if rt.SameFunc(value, rt.Copy(code)) {
			return function
		}
	}
	return nil
}

// Layout gives the type in which cells hold values of type t.
func (l *Linker) Layout(t types.Type) (reflect.Type, error) { return l.types.Layout(t) }

// Box puts a value with t's layout in an interface.
func (l *Linker) Box(t types.Type, v reflect.Value) (any, error) {
	dynamic, err := l.types.Type(t)
	if err != nil {
		return nil, err
	}
	return dynamic.Box(v), nil
}

// Unbox undoes Box.
func (l *Linker) Unbox(t types.Type, x any) (reflect.Value, error) {
	dynamic, err := l.types.Type(t)
	if err != nil {
		return reflect.Value{}, err
	}
	v, _ := dynamic.Assert(x)
	return v, nil
}
