package main

import (
	"archive/zip"
	"bytes"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
)

// breaks lists the changes between two results of export that could stop outside code from compiling.
func breaks(t *testing.T, before, after []byte) (messages []string) {
	t.Helper()
	for _, change := range apidiff.Changes(asOnePackage(t, before), asOnePackage(t, after)).Changes {
		if !change.Compatible {
			messages = append(messages, strings.NewReplacer(public, "", hidden, "").Replace(change.Message))
		}
	}
	return messages
}

// These begin the names in asOnePackage, to make them exported or not.
const public, hidden = "Public·", "hidden·"

// asOnePackage moves the module's declarations into one package. Apidiff knows another package's
// types only by name: it would object to a move of an internal type, and miss the loss of its fields.
// An unexported type of the package itself is compared as outside code sees it, by its fields and methods.
func asOnePackage(t *testing.T, exported []byte) *types.Package {
	t.Helper()
	merged := types.NewPackage("gokernel", "gokernel")
	for path, pkg := range read(t, exported) {
		path, isOurs := strings.CutPrefix(path, "gokernel/")
		if !isOurs {
			continue
		}
		for _, name := range pkg.Scope().Names() {
			prefix := hidden
			if token.IsExported(name) && !isInternal(path) {
				prefix = public
			}
			merged.Scope().Insert(moved(pkg.Scope().Lookup(name), merged, prefix+path+"."+name))
		}
	}
	return merged
}

func moved(object types.Object, pkg *types.Package, name string) types.Object {
	switch object := object.(type) {
	case *types.Const:
		return types.NewConst(token.NoPos, pkg, name, object.Type(), object.Val())
	case *types.Func:
		return types.NewFunc(token.NoPos, pkg, name, object.Signature())
	case *types.TypeName:
		*object = *types.NewTypeName(token.NoPos, pkg, name, object.Type()) // in place, since the type points to it
		return object
	}
	return types.NewVar(token.NoPos, pkg, name, object.Type())
}

// read gives the public packages, and the parts of others that they mention.
func read(t *testing.T, exported []byte) map[string]*types.Package {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(exported), int64(len(exported)))
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]*types.Package{}
	for _, entry := range archive.File {
		data, err := entry.Open()
		if err == nil {
			_, err = gcexportdata.Read(data, token.NewFileSet(), all, entry.Name)
		}
		if err != nil {
			t.Fatalf("%s: %v; if x/tools has dropped this format, run scripts/freeze-release.sh", entry.Name, err)
		}
	}
	return all
}
