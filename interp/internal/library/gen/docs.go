package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/doc"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// docsSource is the Go for a table of the bundled packages' doc comments, as plain text.
func docsSource() ([]byte, error) {
	loaded, err := bundled.load(packages.NeedSyntax | packages.NeedFiles)
	if err != nil {
		return nil, err
	}
	var entries strings.Builder
	for _, pkg := range loaded {
		documented, err := doc.NewFromFiles(pkg.Fset, pkg.Syntax, pkg.PkgPath)
		if err != nil {
			return nil, err
		}
		comments := commentsOf(documented)
		for _, key := range slices.Sorted(maps.Keys(comments)) {
			if text := strings.TrimSpace(string(documented.Text(comments[key]))); text != "" {
				fmt.Fprintf(&entries, "%q: %q,\n", pkg.PkgPath+key, text)
			}
		}
	}
	return goSource("", fmt.Sprintf("var docs = map[string]string{\n%s}\n", &entries))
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
