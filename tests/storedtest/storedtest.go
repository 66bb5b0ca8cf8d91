// Package storedtest checks forms without a session file.
package storedtest

import (
	"go/types"
	"reflect"
	"testing"

	"golang.org/x/tools/go/packages"

	"gokernel/internal/compute/cast"
	"gokernel/internal/compute/engine"
	"gokernel/internal/stored"
	"gokernel/tensor"
)

// Copy takes a value through the forms of its types. It gives a Load no more than is promised:
// what a form points to is still empty. Pointers keep their sharing, and tensors are held and not copied.
func Copy[T any](t *testing.T, value T) (copied T) {
	t.Helper()
	c := copier{t: t, pointers: map[any]reflect.Value{}}
	c.copy(reflect.ValueOf(&copied).Elem(), reflect.ValueOf(&value).Elem())
	for i := 0; i < len(c.later); i++ {
		c.copy(c.later[i][0], c.later[i][1])
	}
	return copied
}

type copier struct {
	t        *testing.T
	pointers map[any]reflect.Value
	later    [][2]reflect.Value
}

func (c *copier) copy(to, from reflect.Value) {
	switch kind := from.Kind(); {
	case kind == reflect.Struct:
		c.copyStruct(to, from)
	case from.IsZero():
	case from.Type() == reflect.TypeFor[*tensor.Tensor]():
		engine.Hold(cast.Value(from.Interface().(*tensor.Tensor)))
		to.Set(from)
	case kind == reflect.Pointer:
		if _, seen := c.pointers[from.Interface()]; !seen {
			made := reflect.New(from.Type().Elem())
			c.pointers[from.Interface()], c.later = made, append(c.later, [2]reflect.Value{made.Elem(), from.Elem()})
		}
		to.Set(c.pointers[from.Interface()])
	case kind == reflect.Interface:
		boxed := reflect.New(from.Elem().Type()).Elem()
		boxed.Set(from.Elem())
		made := reflect.New(boxed.Type()).Elem()
		c.copy(made, boxed)
		to.Set(made)
	case kind == reflect.Slice:
		to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			c.copy(to.Index(i), from.Index(i))
		}
	case kind <= reflect.Complex128 || kind == reflect.String:
		to.Set(from)
	default:
		c.t.Fatalf("cannot copy a %v", from.Type())
	}
}

func (c *copier) copyStruct(to, from reflect.Value) {
	if form := stored.Of(from.Type()); form != nil {
		saved, loaded, moved := form.Save(from.Addr().Interface()), reflect.New(form.Stored), reflect.New(form.Type)
		c.copy(loaded.Elem(), reflect.ValueOf(saved).Elem())
		if err := form.Load(moved.Interface(), loaded.Interface()); err != nil {
			c.t.Fatalf("%s: %v", form.Name, err)
		}
		to.Set(moved.Elem())
		return
	}
	for i := range from.NumField() {
		if !from.Type().Field(i).IsExported() {
			c.t.Fatalf("%v has private fields and no form", from.Type())
		}
		c.copy(to.Field(i), from.Field(i))
	}
}

// Declarations gives what a package declares, exported or not.
func Declarations(t *testing.T, path string) (objects []types.Object) {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes | packages.NeedSyntax | packages.NeedImports}, path)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load %s: %v", path, err)
	}
	scope := loaded[0].Types.Scope()
	for _, name := range scope.Names() {
		objects = append(objects, scope.Lookup(name))
	}
	return objects
}

// Formless lists the structs with private fields that have no form, and that a notebook can hold:
// those that are exported, or that implement an exported interface of their package.
func Formless(objects []types.Object) (names []string) {
	for _, object := range objects {
		s, isStruct := object.Type().Underlying().(*types.Struct)
		if _, isType := object.(*types.TypeName); !isType || !isStruct {
			continue
		}
		held, private := object.Exported(), false
		for _, other := range objects {
			if face, ok := other.Type().Underlying().(*types.Interface); ok && other.Exported() {
				held = held || types.Implements(types.NewPointer(object.Type()), face)
			}
		}
		for field := range s.Fields() {
			private = private || !field.Exported()
		}
		if held && private && stored.Named(object.Pkg().Path()+"."+object.Name()) == nil {
			names = append(names, object.Name())
		}
	}
	return names
}
