package mirror

import (
	"errors"
	"reflect"
	"slices"
)

// ErrorsAs is the errors.As to give to notebooks. The real one asks reflect, to
// which every error fits a notebook's interface, and an error boxed before its
// type's methods changed fits no target of that type.
func (u *Universe) ErrorsAs(err error, target any) bool {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return errors.As(err, target)
	}
	t := u.owner(pointer.Type().Elem())
	if t == nil || !t.isInterface() && !t.current.Load().dynamic.Implements(reflect.TypeFor[error]()) {
		return errors.As(err, target)
	}

	var search func(error) bool
	search = func(err error) bool {
		if v, ok := t.Assert(err); ok {
			Reinterpret(pointer.Elem(), t.layout).Set(v)
			return true
		}
		if custom, ok := err.(interface{ As(any) bool }); ok && custom.As(target) {
			return true
		}
		switch wrapper := err.(type) { //nolint:errorlint // this is the unwrapping
		case interface{ Unwrap() error }:
			return search(wrapper.Unwrap())
		case interface{ Unwrap() []error }:
			return slices.ContainsFunc(wrapper.Unwrap(), search)
		}
		return false
	}
	return search(err)
}
