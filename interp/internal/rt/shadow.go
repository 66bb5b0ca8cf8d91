package rt

import (
	"reflect"
	"unsafe"
)

// A loop such as for { total = add(total, i) } logs its variable in each iteration, since add might fail to
// compute a tensor. It seldom does, so the old value goes in a shadow, whose memory is used again.
// Shadows become entries as soon as anything else looks at the log.

const mostShadows = 16

// A ShadowType is the type of a plain variable, with its assignment.
type ShadowType struct {
	Type reflect.Type
	Copy func(to, from unsafe.Pointer)
}

type shadow struct {
	variable, old unsafe.Pointer
	typ           reflect.Type
}

// Shadow precedes a store to a plain notebook variable. If it reports false, that must be made by Assign.
func (f *Frame) Shadow(variable unsafe.Pointer, t *ShadowType) bool {
	g := f.goroutine
	u := &g.undo
	if flushed, _ := g.pool.Flushed(); flushed || g.guarded() || paused.Load() != nil || g.coroutine != nil || u.shadowed == mostShadows {
		return false
	}
	for i := range u.shadowed {
		if u.shadows[i].variable == variable {
			return true
		}
	}
	s := &u.shadows[u.shadowed]
	if s.variable != variable {
		s.variable = variable
		if s.typ != t.Type {
			s.old, s.typ = reflect.New(t.Type).UnsafePointer(), t.Type
		}
	}
	t.Copy(s.old, variable)
	u.shadowed++
	return true
}

func (g *goroutine) logShadows() {
	u := &g.undo
	for _, s := range u.shadows[:u.shadowed] {
		if e := (entry{kind: notebookVariable, address: s.variable}); !g.hasAddress(s.variable, s.typ, false) && u.admits(e) {
			e.old = Copy(reflect.NewAt(s.typ, s.old).Elem())
			g.add(e)
		}
	}
	u.shadowed = 0
}
