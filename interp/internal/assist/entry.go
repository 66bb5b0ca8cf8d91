package assist

import (
	"go/types"
	"strings"
)

// Kind is a class of entries.
type Kind string

// The kinds, named as front ends know them.
const (
	Variable Kind = "instance"
	Field    Kind = "property"
	Function Kind = "function"
	Type     Kind = "class"
	Package  Kind = "module"
	Keyword  Kind = "keyword"
)

// Entry is something that can be typed.
type Entry struct {
	Text string
	Kind Kind
	// Variable is the notebook variable that the name stands for, or did when its cell last ran. It may be nil.
	Variable *types.Var

	object types.Object // nil for a keyword, a path, or a package that is not imported
	detail string       // the signature, if there is no object
}

func (d *draft) entries(objects []types.Object) (entries []Entry) {
	for _, object := range objects {
		entries = append(entries, d.entry(object))
	}
	return sorted(entries)
}

func (d *draft) entry(object types.Object) Entry {
	entry := Entry{Text: object.Name(), Kind: Variable, object: object}
	switch object := object.(type) {
	case *types.Func, *types.Builtin:
		entry.Kind = Function
	case *types.TypeName:
		entry.Kind = Type
	case *types.PkgName:
		entry.Kind = Package
	case *types.Var:
		if object.IsField() {
			entry.Kind = Field
		}
		old, ok := d.notebook.Lookup(object.Name()).(*types.Var)
		if ok && (old == object || d.hoisted[object] && types.Identical(old.Type(), object.Type())) {
			entry.Variable = old
		}
	}
	return entry
}

// Signature is what a list shows beside the text, such as a function's parameters and results.
func (e Entry) Signature() string {
	switch object := e.object.(type) {
	case nil, *types.Builtin, *types.TypeName, *types.Nil:
		return e.detail
	case *types.PkgName:
		return object.Imported().Path()
	case *types.Func:
		return strings.TrimPrefix(types.TypeString(object.Type(), qualifier), "func")
	}
	if e.object.Type() == types.Typ[types.Invalid] {
		return ""
	}
	return types.TypeString(e.object.Type(), qualifier)
}

// IsBoolean reports whether the entry is a variable, field or constant that ! can negate, or whose type is not known yet.
func (e Entry) IsBoolean() bool {
	if e.object == nil || e.Kind != Variable && e.Kind != Field {
		return false
	}
	basic, ok := e.object.Type().Underlying().(*types.Basic)
	return ok && (basic.Info()&types.IsBoolean != 0 || basic.Kind() == types.Invalid)
}

// qualifier spells packages as a cell does.
func qualifier(pkg *types.Package) string {
	if pkg.Path() == "main" {
		return ""
	}
	return pkg.Name()
}
