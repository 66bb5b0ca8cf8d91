package library

import "go/types"

// Doc gives the doc comment of a bundled package, or of what one exports, as plain text. Others have none.
func Doc(object types.Object) string {
	if name, ok := object.(*types.PkgName); ok {
		return docs[name.Imported().Path()]
	}
	if object.Pkg() == nil {
		return ""
	}
	owner := object.Pkg().Path()
	if function, ok := object.(*types.Func); ok && function.Signature().Recv() != nil {
		receiver := function.Signature().Recv().Type()
		if pointer, ok := receiver.(*types.Pointer); ok {
			receiver = pointer.Elem()
		}
		owner = types.TypeString(receiver, nil)
	} else if object.Parent() != object.Pkg().Scope() {
		return "" // a field
	}
	return docs[owner+"."+object.Name()]
}
