package stored

import "reflect"

// RegisterLike is Register for a type that another package does not export. Example is a pointer to one, as
// is what save and load get.
func RegisterLike[S any](name string, example any, save func(any) S, load func(any, S) error) {
	f := &Form{
		Name: name, Type: reflect.TypeOf(example).Elem(), Stored: reflect.TypeFor[S](),
		Save: func(value any) any { return new(save(value)) },
		Load: func(value, stored any) error { return load(value, *stored.(*S)) },
	}
	forms[f.Type], named[name] = f, f
}
