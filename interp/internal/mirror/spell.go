package mirror

import (
	"go/types"
	"reflect"
	"strconv"
	"strings"
)

// The functions here spell types as the compiler does in their descriptors,
// which is not how go/types prints them.

func (b *builder) spellNamed(t *types.Named) string {
	name := t.Obj().Pkg().Name() + "." + t.Obj().Name()
	var args []string
	for arg := range t.TypeArgs().Types() {
		args = append(args, b.identity(arg).String())
	}
	if args == nil {
		return name
	}
	return name + "[" + strings.Join(args, ",") + "]"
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
