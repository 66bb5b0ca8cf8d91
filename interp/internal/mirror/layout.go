package mirror

import (
	"fmt"
	"go/types"
	"reflect"

	"gokernel/interp/internal/mirror/internal/abi"
)

// Layout gives the type in which interpreted code holds values of type t.
//
// Identical types have the same layout, and a notebook's named type has that of
// its underlying type. The exception is a type that contains itself with no
// struct on the way, such as type L []L, whose layout is merely assignable to
// and from that of its underlying type.
func (u *Universe) Layout(t types.Type) (layout reflect.Type, err error) {
	b := layoutBuilder{Universe: u}
	err = attempt(func() {
		layout = b.layout(t)
		b.backlog.finish()
	})
	if err != nil {
		for _, t := range b.added {
			u.layouts.Delete(t)
		}
		return nil, err
	}
	return layout, nil
}

// A layoutBuilder serves one call of Layout.
type layoutBuilder struct {
	*Universe
	backlog backlog
	added   []types.Type // forgotten on failure, since they may refer to unfinished drafts
}

func (b *layoutBuilder) layout(t types.Type) reflect.Type {
	t = canonical(t)
	layout, ok := b.layouts.At(t).(reflect.Type)
	if !ok {
		layout = b.newLayout(t)
		b.layouts.Set(t, layout)
		b.added = append(b.added, t)
	}
	return layout
}

func (b *layoutBuilder) newLayout(t types.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Named:
		switch {
		case t == types.Universe.Lookup("error").Type():
			return reflect.TypeFor[error]()
		case isCompiled(t):
			return must(b.host.Compiled(t))
		case recursive(t):
			return b.forge(t.Underlying(), nil)
		}
		return b.layout(t.Underlying())
	case *types.Struct:
		if origin := compiledOrigin(t); origin != nil {
			return b.layout(origin)
		}
		if recursive(t) || holdsBlank(t) {
			return b.forge(t, numberedFields(t))
		}
	case *types.Map:
		layout := compose(t, b.layout)
		if holdsBlank(t.Key()) {
			// The runtime skips blank fields by their name, which a layout's have lost.
			abi.ShareHasher(layout, reflect.MapOf(b.shape(t.Key()), basics[types.Bool]))
		}
		return layout
	}
	return compose(t, b.layout)
}

// forge starts a layout that reflect cannot make. Its name is unique, because
// reflect compares types of the same name part by part, without end if they
// are recursive.
func (b *layoutBuilder) forge(t types.Type, fields []reflect.StructField) reflect.Type {
	shape := b.shape(t)
	b.forgedLayouts++
	draft := abi.New(abi.Spec{
		Like:    shape,
		String:  fmt.Sprintf("mirror.layout%d", b.forgedLayouts),
		PkgPath: layoutPath,
		Fields:  fields,
	})
	b.backlog.add(func() {
		if _, ok := t.(*types.Struct); ok {
			draft.Adopt(compose(t, b.layout))
		} else {
			draft.Adopt(b.layout(t))
		}
	})
	return draft.Type()
}

// shape gives a type that is stored, compared and hashed like t. It stops at
// every indirection, so it is finite even if t is recursive.
func (b *layoutBuilder) shape(t types.Type) reflect.Type {
	if isCompiled(t) {
		return b.layout(t)
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan:
		return compose(t, func(types.Type) reflect.Type { return reflect.TypeFor[byte]() })
	case *types.Signature: // the last parameter may have to be a slice
		return compose(t, func(types.Type) reflect.Type { return reflect.TypeFor[[]byte]() })
	case *types.Struct:
		return b.structShape(t)
	default:
		return compose(t, b.shape)
	}
}

func (b *layoutBuilder) structShape(s *types.Struct) reflect.Type {
	if origin := compiledOrigin(s); origin != nil {
		return b.layout(origin)
	}
	shape, ok := b.shapes.At(s).(reflect.Type)
	if !ok {
		shape = compose(s, b.shape)
		if holdsBlank(s) {
			shape = abi.New(abi.Spec{Like: shape, String: shape.String(), Fields: declaredFields(s)}).Type()
		}
		b.shapes.Set(s, shape)
	}
	return shape
}

// layoutPath is the package path of the layouts that need a name, because they are recursive.
const layoutPath = "mirror"

// IsCompiled reports whether t is a named type from a compiled package, and not one that this package made.
func IsCompiled(t reflect.Type) bool {
	path := t.PkgPath()
	return path != "" && !isInterpreted(path) && path != layoutPath
}
