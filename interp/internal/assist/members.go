package assist

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// membersOf lists what may follow the operand and a dot.
func (d *draft) membersOf(operand string) (members []types.Object) {
	value, object := d.resolve(operand)
	if imported, ok := object.(*types.PkgName); ok {
		return slices.DeleteFunc(objectsIn(imported.Imported().Scope()), func(member types.Object) bool { return !member.Exported() })
	}
	if value.Type == nil {
		return nil
	}
	members = methodsOf(value.Type)
	if !value.IsType() {
		for _, field := range fieldsOf(value.Type, map[types.Type]bool{}) {
			// One that is embedded may be hidden or ambiguous.
			if found, _, _ := types.LookupFieldOrMethod(value.Type, true, field.Pkg(), field.Name()); found == field {
				members = append(members, field)
			}
		}
	}
	return slices.DeleteFunc(members, isHidden)
}

func methodsOf(t types.Type) (methods []types.Object) {
	for _, method := range typeutil.IntuitiveMethodSet(t, nil) {
		methods = append(methods, method.Obj())
	}
	return methods
}

// fieldsOf lists the fields of a struct, or of one that t points to, and those of what it embeds.
func fieldsOf(t types.Type, seen map[types.Type]bool) (fields []types.Object) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	structure, ok := t.Underlying().(*types.Struct)
	if !ok || seen[t] {
		return nil
	}
	seen[t] = true
	for field := range structure.Fields() {
		if fields = append(fields, field); field.Embedded() {
			fields = append(fields, fieldsOf(field.Type(), seen)...)
		}
	}
	return fields
}

// literalType gives the underlying type of the literal whose brace is token open, or nil if there is none.
func (d *draft) literalType(l lead, open int) types.Type {
	previous, outer := l.at(open-1), l.enclosing(open)
	if l.at(outer) != token.LBRACE || previous != token.LBRACE && previous != token.COMMA && previous != token.COLON {
		if value, _ := d.resolve(l.operandBefore(open)); value.IsType() {
			return value.Type.Underlying()
		}
		return nil
	}
	// The type is elided, and comes from the literal around this one.
	container, ok := d.literalType(l, outer).(interface{ Elem() types.Type })
	if !ok {
		return nil
	}
	t := container.Elem()
	if m, ok := container.(*types.Map); ok && previous != token.COLON {
		t = m.Key()
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return t.Underlying()
}

// keysOf lists the fields that a literal of the underlying type t may name.
func keysOf(t types.Type) (keys []types.Object) {
	if structure, ok := t.(*types.Struct); ok {
		for field := range structure.Fields() {
			keys = append(keys, field)
		}
	}
	return slices.DeleteFunc(keys, isHidden)
}

func isHidden(member types.Object) bool {
	return !member.Exported() && (member.Pkg() == nil || member.Pkg().Path() != "main")
}

func objectsIn(scope *types.Scope) (objects []types.Object) {
	for _, name := range scope.Names() {
		objects = append(objects, scope.Lookup(name))
	}
	return objects
}
