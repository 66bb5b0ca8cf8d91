package mirror

import (
	"go/types"
	"reflect"
	"slices"

	"gokernel/interp/internal/mirror/internal/abi"
)

// A builder makes dynamic types. Running code sees all of them or none.
type builder struct {
	*Universe
	outdated map[*Type]bool // types whose published version is not to be used
	drafts   map[*Type]*version
	backlog  backlog
}

// build runs work, and publishes the versions that it made unless it failed.
func (u *Universe) build(outdated map[*Type]bool, work func(*builder)) error {
	b := &builder{Universe: u, outdated: outdated, drafts: map[*Type]*version{}}
	err := attempt(func() {
		work(b)
		b.backlog.finish()
	})
	if err == nil {
		b.publish()
	}
	return err
}

// publish takes two passes, because running code can reach every draft from the
// moment that a Type it holds is updated.
func (b *builder) publish() {
	for t, v := range b.drafts {
		if t.identity == nil {
			t.identity = v.dynamic
			t.current.Store(v)
		}
		b.owners.LoadOrStore(v.dynamic, t)
	}
	for t, v := range b.drafts {
		t.current.Store(v)
	}
}

// intern gives the Type for source, which may have no version yet.
func (u *Universe) intern(source types.Type) *Type {
	source = canonical(source)
	t, ok := u.types.At(source).(*Type)
	if !ok {
		t = &Type{
			universe:    u,
			layout:      must(u.Layout(source)),
			source:      source,
			mentionedBy: map[*Type]bool{},
			forwarders:  map[forwarderKey]*forwarder{},
		}
		u.types.Set(source, t)
	}
	return t
}

// resolve gives the Type for source, with a version drafted or published.
func (b *builder) resolve(source types.Type) *Type {
	t := b.intern(source)
	b.version(t)
	return t
}

func (b *builder) version(t *Type) *version {
	if v := t.current.Load(); v != nil && !b.outdated[t] {
		return v
	}
	if b.drafts[t] == nil {
		v := b.draft(t)
		if b.drafts[t] == nil { // drafting *T drafts T, which may draft *T
			b.drafts[t] = v
		}
	}
	return b.drafts[t]
}

// identity gives what is, or will be, the identity of source's Type.
func (b *builder) identity(source types.Type) reflect.Type {
	t := b.resolve(source)
	if t.identity != nil {
		return t.identity
	}
	return b.drafts[t].dynamic
}

// partsOf gives dynamic types for the descriptor of whole to refer to.
func (b *builder) partsOf(whole *Type) converter {
	return func(source types.Type) reflect.Type {
		part := b.intern(source)
		part.mentionedBy[whole] = true
		return b.version(part).dynamic
	}
}

// draft leaves to reflect whatever it can make, since reflect's types are
// identical to their compiled equals.
func (b *builder) draft(t *Type) *version {
	switch {
	case isCompiled(t.source):
		return &version{dynamic: t.layout, required: compiledRequirements(t.layout)}
	case t.isInterface():
		return b.draftInterface(t)
	}
	switch source := t.source.(type) {
	case *types.Named:
		return b.forge(t, abi.Spec{String: b.spellNamed(source), PkgPath: pathOf(source.Obj())})
	case *types.Struct:
		fields := withTypes(declaredFields(source), source, b.partsOf(t))
		if slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Anonymous || !f.IsExported() }) {
			return b.forge(t, abi.Spec{String: spellStruct(fields)})
		}
		return &version{dynamic: reflect.StructOf(fields)}
	case *types.Map:
		return &version{dynamic: hashingLike(t.layout, compose(source, b.partsOf(t)))}
	}
	return &version{dynamic: compose(t.source, b.partsOf(t))}
}

// hashingLike makes a dynamic map type find the keys that its layout stored.
// The compiler and reflect hash structs and arrays differently, and either may
// have made the layout.
func hashingLike(layout, dynamic reflect.Type) reflect.Type {
	if key := layout.Key().Kind(); dynamic == layout || key != reflect.Struct && key != reflect.Array {
		return dynamic
	}
	own := abi.New(abi.Spec{Like: dynamic, String: dynamic.String()}).Type()
	abi.ShareHasher(own, layout)
	return own
}

// forge drafts t as a relabelled copy of its layout. It drafts *t too, which
// reflect can reach from t and must find with its methods.
func (b *builder) forge(t *Type, spec abi.Spec) *version {
	pointer := b.pointerTo(t)
	t.mentionedBy[pointer], pointer.mentionedBy[t] = true, true

	spec.Like = t.layout
	spec.MaxMethods = methodsOf(pointer.source).Len()
	s, isStruct := t.source.Underlying().(*types.Struct)
	if isStruct {
		spec.Fields = declaredFields(s)
	}
	draft := abi.New(spec)
	pointerDraft := draft.NewPointer(spec.MaxMethods)
	v, pointerVersion := &version{dynamic: draft.Type()}, &version{dynamic: pointerDraft.Type()}
	b.drafts[pointer] = pointerVersion

	b.backlog.add(func() {
		switch part := b.partsOf(t); {
		case !isStruct:
			draft.Adopt(part(t.source.Underlying()))
		case compiledOrigin(s) == nil:
			draft.Adopt(compose(s, part))
		}
		v.methods, pointerVersion.methods = b.methodSets(t)
		draft.SetMethods(b.methodTable(t, v.methods))
		pointerDraft.SetMethods(b.methodTable(pointer, pointerVersion.methods))
	})
	return v
}

func (u *Universe) pointerTo(t *Type) *Type { return u.intern(types.NewPointer(t.source)) }

// draftInterface drafts a notebook's interface. It is stored as an interface{},
// so its descriptor must list no methods.
func (b *builder) draftInterface(t *Type) *version {
	iface := t.source.Underlying().(*types.Interface)
	v := &version{dynamic: t.layout}
	if named, ok := t.source.(*types.Named); ok {
		v.dynamic = abi.New(abi.Spec{Like: t.layout, String: b.spellNamed(named), PkgPath: pathOf(named.Obj())}).Type()
	} else if iface.NumMethods() > 0 {
		v.dynamic = abi.New(abi.Spec{Like: t.layout, String: b.spellInterface(iface)}).Type()
	}
	b.backlog.add(func() {
		for m := range iface.Methods() {
			v.required = append(v.required, requirement{idOf(m), b.identity(m.Type())})
		}
	})
	return v
}
