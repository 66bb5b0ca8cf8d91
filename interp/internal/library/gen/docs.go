package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// docsSource is the Go for a table of the bundled packages' doc comments, as plain text.
func docsSource() ([]byte, error) {
	loaded, err := bundled.load(packages.NeedFiles)
	if err != nil {
		return nil, err
	}
	var entries strings.Builder
	for _, pkg := range loaded {
		comments, err := plainComments(pkg)
		if err != nil {
			return nil, err
		}
		for _, key := range slices.Sorted(maps.Keys(comments)) {
			fmt.Fprintf(&entries, "%q: %q,\n", pkg.PkgPath+key, comments[key])
		}
	}
	return goSource("", fmt.Sprintf("var docs = map[string]string{\n%s}\n", &entries))
}

// docsArchive is a zip with the doc comments of each of the other packages, and of the built-in names.
func docsArchive() ([]byte, error) {
	others := group{patterns: []string{"builtin"}}
	for _, g := range groups {
		if g.name != bundled.name {
			others.patterns = append(others.patterns, g.patterns...)
		}
	}
	loaded, err := others.load(packages.NeedFiles)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, pkg := range loaded {
		comments, err := plainComments(pkg)
		if err != nil {
			return nil, err
		}
		entry, err := archive.Create(pkg.PkgPath + ".json")
		if err != nil {
			return nil, err
		}
		if err := json.NewEncoder(entry).Encode(comments); err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return data.Bytes(), err
}

// plainComments is commentsOf as plain text, without those that are empty.
func plainComments(pkg *packages.Package) (map[string]string, error) {
	fset := token.NewFileSet()
	var files []*ast.File
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(fset, name, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	var mode doc.Mode
	if pkg.PkgPath == "builtin" { // whose names are not capitalised
		mode = doc.AllDecls
	}
	documented, err := doc.NewFromFiles(fset, files, pkg.PkgPath, mode)
	if err != nil {
		return nil, err
	}
	comments := map[string]string{}
	for key, comment := range commentsOf(documented) {
		if text := strings.TrimSpace(string(documented.Text(comment))); text != "" {
			comments[key] = text
		}
	}
	return comments, nil
}

// commentsOf keys each comment by what follows the package's path in a name such as tensor.Tensor.Add.
func commentsOf(pkg *doc.Package) map[string]string {
	comments := map[string]string{"": pkg.Doc}
	values, functions := slices.Concat(pkg.Consts, pkg.Vars), pkg.Funcs
	for _, t := range pkg.Types {
		comments["."+t.Name] = t.Doc
		values, functions = slices.Concat(values, t.Consts, t.Vars), slices.Concat(functions, t.Funcs)
		for _, method := range t.Methods {
			comments["."+t.Name+"."+method.Name] = method.Doc
		}
		for _, member := range membersOf(t) {
			for _, name := range member.Names {
				comments["."+t.Name+"."+name.Name] = cmp.Or(member.Doc.Text(), member.Comment.Text())
			}
		}
	}
	for _, function := range functions {
		comments["."+function.Name] = function.Doc
	}
	for _, group := range values {
		for _, spec := range group.Decl.Specs {
			spec := spec.(*ast.ValueSpec)
			for _, name := range spec.Names {
				comments["."+name.Name] = cmp.Or(spec.Doc.Text(), group.Doc+"\n"+spec.Comment.Text())
			}
		}
	}
	return comments
}

// membersOf lists a struct's fields, or an interface's methods.
func membersOf(t *doc.Type) []*ast.Field {
	switch definition := t.Decl.Specs[0].(*ast.TypeSpec).Type.(type) {
	case *ast.StructType:
		return definition.Fields.List
	case *ast.InterfaceType:
		return definition.Methods.List
	}
	return nil
}
