package assist

import (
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

// keysOf lists the fields that a literal of the type may name.
func (d *draft) keysOf(typeText string) (keys []types.Object) {
	value, _ := d.resolve(typeText)
	if !value.IsType() {
		return nil
	}
	if structure, ok := value.Type.Underlying().(*types.Struct); ok {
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
