package interp

import (
	"fmt"
	"go/types"
	"os"
	"reflect"
	"slices"
	"strings"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/lower"
	"gokernel/interp/internal/rt"
)

// warnOfOldValues names the variables that still lead to an older version of a package that has been reloaded.
func (n *Notebook) warnOfOldValues(reloaded *types.Package) {
	var names []string
	for _, object := range n.names.Objects() {
		variable, ok := object.(*types.Var)
		if !ok {
			continue
		}
		memory, err := n.linker.Variable(variable)
		if err != nil {
			continue
		}
		s := oldSearch{linker: n.linker, current: reloaded, seen: map[container]bool{}}
		s.funcsAreOld = slices.ContainsFunc(n.names.MadeWith(variable), s.isOld)
		rt.Inspect(func() {
			if s.mentionsOld(variable.Type()) || s.finds(memory) {
				names = append(names, variable.Name())
			}
		})
	}
	if len(names) > 0 {
		fmt.Fprintf(os.Stderr, "Warning: the old code of %s is still used by %s. Make such values again to use the new code.\n", reloaded.Path(), strings.Join(names, ", "))
	}
}

// An oldSearch looks where a variable's type does not tell: in its interfaces and funcs.
type oldSearch struct {
	linker      *lower.Linker
	current     *types.Package
	funcsAreOld bool // a func value does not say whose code it is, so this goes by the assignment
	seen        map[container]bool
}

func (s oldSearch) isOld(pkg *types.Package) bool {
	return pkg != nil && pkg != s.current && pkg.Path() == s.current.Path()
}

func (s oldSearch) mentionsOld(t types.Type) (found bool) {
	gotype.Walk(func(named *types.Named) { found = found || s.isOld(named.Obj().Pkg()) }, t)
	return found
}

// finds goes breadth first, so that a long list needs no deep stack.
func (s oldSearch) finds(root reflect.Value) bool {
	for queue := []reflect.Value{root}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if !v.IsValid() || v.Type() == rt.TensorType || !rt.Leads(v.Type()) || !s.firstVisit(v) {
			continue
		}
		switch v.Kind() {
		case reflect.Func:
			if s.funcsAreOld && !v.IsNil() {
				return true
			}
		case reflect.Interface, reflect.Pointer:
			if v.Kind() == reflect.Interface && !v.IsNil() && s.mentionsOld(s.linker.SourceOf(v.Elem().Type())) {
				return true
			}
			queue = append(queue, v.Elem())
		case reflect.Struct:
			for _, field := range v.Fields() {
				queue = append(queue, field)
			}
		default:
			for key, element := range v.Seq2() {
				queue = append(queue, key, element)
			}
		}
	}
	return false
}

func (s oldSearch) firstVisit(v reflect.Value) bool {
	this := container{typ: v.Type()}
	switch v.Kind() {
	case reflect.Slice:
		this.address, this.length = v.Pointer(), v.Len()
	case reflect.Pointer, reflect.Map:
		this.address = v.Pointer()
	default:
		return true
	}
	defer func() { s.seen[this] = true }()
	return !s.seen[this]
}
