package library

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"encoding/json"
	"go/types"
)

// otherDocs has a table like docs for each package that is not bundled. One is unpacked only when it is asked for.
//
//go:embed docs.zip
var otherDocs []byte

// Doc gives the doc comment of a compiled package, of what one exports, or of a built-in name, as plain text.
func Doc(object types.Object) string {
	path, key := "builtin", "."+object.Name()
	if name, ok := object.(*types.PkgName); ok {
		path, key = name.Imported().Path(), ""
	} else if pkg := object.Pkg(); pkg != nil {
		if path = pkg.Path(); object.Parent() != pkg.Scope() {
			key = "." + ownerOf(object) + key
		}
	}
	if _, ok := bundled[path]; ok {
		return docs[path+key]
	}
	return commentsOf(path)[key]
}

// ownerOf names the type that declares a method or a field, or gives "".
func ownerOf(member types.Object) string {
	switch member := member.(type) {
	case *types.Func:
		if receiver := member.Signature().Recv(); receiver != nil {
			t := receiver.Type()
			if pointer, ok := t.(*types.Pointer); ok {
				t = pointer.Elem()
			}
			if named, ok := t.(*types.Named); ok {
				return named.Obj().Name()
			}
		}
	case *types.Var:
		scope := member.Pkg().Scope()
		for _, name := range scope.Names() {
			owner, isType := scope.Lookup(name).(*types.TypeName)
			if !isType || owner.IsAlias() {
				continue
			}
			if found, index, _ := types.LookupFieldOrMethod(owner.Type(), true, member.Pkg(), member.Name()); found == member.Origin() && len(index) == 1 {
				return name
			}
		}
	}
	return ""
}

// commentsOf gives nil for a package that is not built in.
func commentsOf(path string) (comments map[string]string) {
	archive, err := zip.NewReader(bytes.NewReader(otherDocs), int64(len(otherDocs)))
	if err != nil {
		return nil
	}
	table, err := archive.Open(path + ".json")
	if err != nil {
		return nil
	}
	defer table.Close()
	_ = json.NewDecoder(table).Decode(&comments) // which gen has encoded
	return comments
}
