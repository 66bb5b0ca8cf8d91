package estimate

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gokernel/interp/internal/mirror"
	"gokernel/tensor"
)

var (
	// plainPackages, and those beneath them, have types that are nothing but memory.
	plainPackages = []string{
		"gokernel/nn", "gokernel/tensor", "gonum.org", "bytes", "strings", "math", "container", "image", "hash", "sort", "sync/atomic", "net/url",
	}
	plainTypes = []string{"sync.Once", "time.Time", "chacha8rand.State", "reflect.Value"}
	// statelessPackages have opaque types that either never change, or are back as they were after ordinary use.
	statelessPackages = []string{"sync", "time", "errors", "fmt", "reflect", "internal", "regexp", "unicode", "context", "io/fs", "gokernel"}
)

func within(path string, packages []string) bool {
	return slices.ContainsFunc(packages, func(p string) bool { return path == p || strings.HasPrefix(path, p+"/") })
}

// traits describe the bytes of a type itself, and not what those point to.
type traits struct {
	opaque       bool
	partlyOpaque bool
	refers       bool // it has a reference or an opaque part, which a snapshot must visit
}

var traitsByType sync.Map

func opaque(t reflect.Type) bool       { return traitsOf(t).opaque }
func partlyOpaque(t reflect.Type) bool { return traitsOf(t).partlyOpaque }
func refers(t reflect.Type) bool       { return traitsOf(t).refers }
func stateful(t reflect.Type) bool     { return !within(t.PkgPath(), statelessPackages) }

func traitsOf(t reflect.Type) (found traits) {
	known, ok := traitsByType.Load(t)
	if ok {
		return known.(traits)
	}
	switch t.Kind() {
	case reflect.Struct:
		found.opaque = mirror.IsCompiled(t) && !within(t.PkgPath(), plainPackages) && !slices.Contains(plainTypes, t.String()) && hasHiddenFields(t) ||
			t == reflect.TypeFor[tensor.Tensor]()
		found.partlyOpaque, found.refers = found.opaque, found.opaque
		for f := range t.Fields() {
			found.partlyOpaque, found.refers = found.partlyOpaque || partlyOpaque(f.Type), found.refers || refers(f.Type)
		}
	case reflect.Array:
		found.partlyOpaque, found.refers = partlyOpaque(t.Elem()), refers(t.Elem())
	case reflect.Pointer:
		found.refers = t.Elem() != reflect.TypeFor[tensor.Tensor]()
	case reflect.Slice, reflect.Map, reflect.Interface, reflect.Chan, reflect.Func:
		found.refers = true
	}
	traitsByType.Store(t, found)
	return found
}

// hasHiddenFields is false of a plain record, which a cell can assign to field by field.
func hasHiddenFields(t reflect.Type) bool {
	return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !f.IsExported() })
}

// hidesState reports whether a func value is a compiled closure that may have a state, as that of sync.OnceFunc has.
func hidesState(function reflect.Value) bool {
	name := runtime.FuncForPC(function.Pointer()).Name()
	return strings.Contains(name, ".func") && !strings.HasPrefix(name, "gokernel/") && !strings.HasPrefix(name, "reflect.")
}
