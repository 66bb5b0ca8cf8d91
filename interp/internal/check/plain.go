package check

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"gokernel/interp/internal/operators"
)

// Plain gives the cell as formatted Go, with a method form for each operator on tensors. A cell of
// declarations gets the imports that it needs, so that it compiles after a package clause.
func (c *Cell) Plain() (string, error) {
	tensor := c.nameOfTensor()
	edits := c.operators.Edits(func(pos, end token.Pos) string { return c.Source.Text[c.offset(pos):c.offset(end)] }, tensor)
	slices.SortFunc(edits, func(a, b operators.Edit) int { return c.offset(a.Pos) - c.offset(b.Pos) })
	var text strings.Builder
	done := 0
	for _, edit := range edits {
		text.WriteString(c.Source.Text[done:c.offset(edit.Pos)] + edit.Text)
		done = c.offset(edit.End)
	}
	runs := runsOf(text.String() + c.Source.Text[done:])

	needed := map[string]string{}
	declaresOnly := !slices.ContainsFunc(runs, func(r run) bool { return r.kind == statementRun })
	if declaresOnly {
		needed = c.usedImports()
	}
	if c.operators.NamesPackage() && (declaresOnly || tensor != "tensor") {
		needed[tensor] = operators.TensorPath
	}
	runs = append(runs, run{importRun, c.importDeclaration(needed)})
	slices.SortStableFunc(runs, func(a, b run) int { return int(min(a.kind, declarationRun) - min(b.kind, declarationRun)) })

	var formatted []string
	for _, r := range runs {
		source, err := format.Source([]byte(strings.TrimSpace(r.text)))
		if err != nil {
			return "", err
		}
		if source := strings.TrimSpace(string(source)); source != "" {
			formatted = append(formatted, source)
		}
	}
	return strings.Join(formatted, "\n\n"), nil
}

// offset gives the place in the cell's text of a position in either of its files.
func (c *Cell) offset(pos token.Pos) int { return int(pos - c.starts[c.Fset.File(pos)]) }

// nameOfTensor gives a name for package tensor that nothing else in the cell has.
func (c *Cell) nameOfTensor() string {
	taken := map[string]bool{}
	for _, object := range slices.Concat(slices.Collect(maps.Values(c.Info.Defs)), slices.Collect(maps.Values(c.own)), []types.Object{c.notebook.names["tensor"]}) {
		if imported, ok := object.(*types.PkgName); object != nil && (!ok || imported.Imported().Path() != operators.TensorPath) {
			taken[object.Name()] = true
		}
	}
	name := "tensor"
	for i := 2; taken[name] || name != "tensor" && c.names[name]; i++ {
		name = "tensor" + strconv.Itoa(i)
	}
	return name
}

// usedImports gives the path for each name of a package that the cell's text uses.
func (c *Cell) usedImports() map[string]string {
	paths := map[string]string{}
	for _, info := range []*types.Info{c.declarations, c.Info} {
		for _, object := range info.Uses {
			if imported, ok := object.(*types.PkgName); ok && c.names[imported.Name()] {
				paths[imported.Name()] = imported.Imported().Path()
			}
		}
	}
	for name := range c.definedNames { // one that is declared again unchanged is not checked again
		if d := c.notebook.definitions[c.notebook.names[name]]; d != nil && c.own[name] == nil {
			for _, used := range d.uses {
				if imported, ok := used.(*types.PkgName); ok {
					paths[imported.Name()] = imported.Imported().Path()
				}
			}
		}
	}
	return paths
}

// importDeclaration imports those of the packages that the cell does not import itself.
func (c *Cell) importDeclaration(paths map[string]string) string {
	var specs []string
	for _, name := range slices.SortedFunc(maps.Keys(paths), func(a, b string) int { return strings.Compare(paths[a]+" "+a, paths[b]+" "+b) }) {
		imported := paths[name]
		isIt := func(spec *ast.ImportSpec) bool {
			return importPath(spec) == imported && (spec.Name == nil && c.own[name] != nil || spec.Name != nil && spec.Name.Name == name)
		}
		if slices.ContainsFunc(c.imports, isIt) {
			continue
		}
		if name == path.Base(imported) {
			name = ""
		}
		specs = append(specs, fmt.Sprintf("%s %q\n", name, imported))
	}
	switch len(specs) {
	case 0:
		return ""
	case 1:
		return "import " + specs[0]
	}
	return "import (\n" + strings.Join(specs, "") + ")"
}

// A run is consecutive code of one kind, with the comments before it. Package go/format takes no mixture.
type run struct {
	kind runKind
	text string
}

type runKind int

const (
	packageRun runKind = iota
	importRun
	declarationRun
	statementRun
)

func runsOf(text string) (runs []run) {
	for item := range items(text) {
		kind := statementRun
		switch first := item.lexemes[0].token; {
		case first == token.PACKAGE:
			kind = packageRun
		case first == token.IMPORT:
			kind = importRun
		case (first == token.EOF || first == token.SEMICOLON) && len(runs) > 0:
			kind = runs[len(runs)-1].kind
		case first == token.VAR && len(runs) > 0 && runs[len(runs)-1].kind == statementRun:
		case first == token.VAR, first == token.EOF, isDeclaration(item.lexemes):
			kind = declarationRun
		}
		if len(runs) == 0 || runs[len(runs)-1].kind != kind {
			runs = append(runs, run{kind: kind})
		}
		runs[len(runs)-1].text += text[item.from:item.to]
	}
	return runs
}
