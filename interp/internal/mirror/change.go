package mirror

import (
	"go/types"
	"maps"
)

// MethodsChanged takes note that methods of named were added, replaced or
// removed. Existing Types follow, and still accept values boxed earlier. They
// get new dynamic types only if compiled code could see the difference.
func (u *Universe) MethodsChanged(named *types.Named) error {
	var instances []*Type
	u.types.Iterate(func(source types.Type, t any) {
		if n, ok := source.(*types.Named); ok && n.Origin() == named.Origin() {
			instances = append(instances, t.(*Type))
		}
	})

	// Any type that mentions named may embed it.
	sets := map[*Type]methodSet{}
	err := u.build(nil, func(b *builder) {
		for t := range mentioning(instances) {
			if _, isPointer := t.source.(*types.Pointer); !isPointer && t.current.Load().methods != nil {
				sets[t], sets[u.pointerTo(t)] = b.methodSets(t)
			}
		}
	})
	if err != nil {
		return err
	}

	var changed []*Type
	for t, methods := range sets {
		if !maps.Equal(methods.visible(), t.current.Load().methods.visible()) {
			changed = append(changed, t)
		}
	}
	outdated := mentioning(changed)
	return u.build(outdated, func(b *builder) {
		for t, methods := range sets {
			if !outdated[t] {
				b.drafts[t] = &version{dynamic: t.current.Load().dynamic, methods: methods}
			}
		}
		for t := range outdated {
			b.version(t)
		}
	})
}

// mentioning gives roots and the types whose descriptors lead to them, leaving
// out those that were never published.
func mentioning(roots []*Type) map[*Type]bool {
	found := map[*Type]bool{}
	var visit func(*Type)
	visit = func(t *Type) {
		if found[t] || t.current.Load() == nil {
			return
		}
		found[t] = true
		for whole := range t.mentionedBy {
			visit(whole)
		}
	}
	for _, t := range roots {
		visit(t)
	}
	return found
}
