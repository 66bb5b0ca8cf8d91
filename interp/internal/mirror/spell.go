package mirror

import (
	"go/types"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"gokernel/interp/internal/gotype"
)

// The functions here spell types as the compiler does in their descriptors,
// which is not how go/types prints them.

func (b *builder) spellNamed(t *types.Named) string {
	name := t.Obj().Pkg().Name() + "." + t.Obj().Name()
	var args []string
	for arg := range t.TypeArgs().Types() {
		args = append(args, withPaths(b.identity(arg).String(), arg))
	}
	if args == nil {
		return name
	}
	return name + "[" + strings.Join(args, ",") + "]"
}

// withPaths qualifies the names in the spelling of a type argument by their packages' whole paths.
func withPaths(spelled string, arg types.Type) string {
	gotype.Walk(func(named *types.Named) {
		if pkg := named.Obj().Pkg(); pkg != nil && !gotype.InNotebook(named.Obj()) && pkg.Path() != pkg.Name() {
			short := regexp.MustCompile(`(^|[^/\w])` + pkg.Name() + `(\.` + named.Obj().Name() + `\b)`)
			spelled = short.ReplaceAllString(spelled, "${1}"+pkg.Path()+"${2}")
		}
	}, arg)
	return spelled
}

func (b *builder) spellInterface(t *types.Interface) string {
	var methods []string
	for m := range t.Methods() {
		method := m.Name() + strings.TrimPrefix(b.identity(m.Type()).String(), "func")
		if !m.Exported() {
			method = m.Pkg().Name() + "." + method
		}
		methods = append(methods, method)
	}
	return "interface { " + strings.Join(methods, "; ") + " }"
}

func spellStruct(fields []reflect.StructField) string {
	spelled := make([]string, len(fields))
	for i, f := range fields {
		spelled[i] = f.Type.String()
		if !f.Anonymous {
			spelled[i] = f.Name + " " + spelled[i]
		}
		if f.Tag != "" {
			spelled[i] += " " + strconv.Quote(string(f.Tag))
		}
	}
	return "struct { " + strings.Join(spelled, "; ") + " }"
}
