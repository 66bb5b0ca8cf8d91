// Package stored lets compiled types with private state be kept in a session file.
//
// A type registers a form: a plain struct whose exported fields say all that its values are. The form's
// name and fields are a stored format, so later releases may only add fields, which older files leave zero.
// The type itself is then free to change.
//
// A form's fields may be numbers, strings, tensors, slices, maps, plain structs, interfaces, and pointers
// to other types with forms. What they point to keeps its sharing with the rest of the notebook.
package stored

import "reflect"

// A Form is how one struct type is kept.
type Form struct {
	// Name is the type's package path and name when it was first stored, such as gokernel/nn.Param.
	Name         string
	Type, Stored reflect.Type
	// Save and Load take a pointer to a Type, and give or take a pointer to a Stored.
	Save func(value any) any
	Load func(value, stored any) error
}

var (
	forms    = map[reflect.Type]*Form{}
	named    = map[string]*Form{}
	settings = map[string]Setting{}
)

// Register gives T a form. It is for init functions.
//
// Load fills a zero T, which may then be copied if it is handled by value. The file may be damaged, so it
// must check what could crash later. It may look at the form's slices and tensors, but not through its other
// pointers, whose targets may be empty yet. Each tensor in the form has been held once for it.
func Register[T, S any](name string, save func(*T) S, load func(*T, S) error) {
	f := &Form{
		Name: name, Type: reflect.TypeFor[T](), Stored: reflect.TypeFor[S](),
		Save: func(value any) any { return new(save(value.(*T))) },
		Load: func(value, stored any) error { return load(value.(*T), *stored.(*S)) },
	}
	forms[f.Type], named[name] = f, f
}

// Of gives a type's form, or nil.
func Of(t reflect.Type) *Form { return forms[t] }

// Named gives the form with that name, or nil.
func Named(name string) *Form { return named[name] }

// A Setting is state of a package that decides results, such as the random seed.
type Setting struct {
	Get func() string
	// Parse checks what Get has given. Calling apply then makes it so, and cannot fail.
	Parse func(string) (apply func(), err error)
}

// RegisterSetting is for init functions.
func RegisterSetting(name string, s Setting) { settings[name] = s }

// Settings gives them all by name. The caller must not change the map.
func Settings() map[string]Setting { return settings }
