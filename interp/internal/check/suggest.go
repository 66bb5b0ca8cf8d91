package check

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"gokernel/internal/typo"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/operators"
)

// suggestion gives what to add to an error about an unknown name or a count of values, or "".
func (c *checker) suggestion(file *ast.File, info *types.Info, err types.Error) string {
	if strings.HasPrefix(err.Msg, countMismatch) {
		return unpackingHint(file, info, err.Pos)
	}
	if !unknownName().MatchString(err.Msg) {
		return ""
	}
	name, around := identifierAt(file, err.Pos)
	if name == nil {
		return ""
	}
	var meant string
	switch parent := around[len(around)-1].(type) {
	case *ast.SelectorExpr:
		if parent.Sel == name {
			meant = c.meantMember(info, parent)
		} else if home, isPython := pythonModules[name.Name]; isPython {
			return c.fromPython(name, around, home)
		} else {
			meant = typo.Nearest(name.Name, slices.Concat(c.visibleAt(info, name, around), c.notebook.packageNames()))
		}
	case *ast.KeyValueExpr:
		if literal, ok := around[len(around)-2].(*ast.CompositeLit); ok && !strings.HasPrefix(err.Msg, undefinedName) {
			meant = typo.Nearest(name.Name, fieldsOf(info.TypeOf(literal)))
			break
		}
		meant = c.meantName(info, name, around)
	default:
		meant = c.meantName(info, name, around)
	}
	if meant == "" || meant == name.Name {
		return ""
	}
	return didYouMean(meant)
}

func didYouMean(name string) string {
	if method, ok := strings.CutPrefix(name, tensorMethods+"."); ok {
		name = "the tensor's method " + method
	}
	return "; did you mean " + name + "?"
}

// identifierAt also gives the nodes around it, the outermost first.
func identifierAt(file *ast.File, pos token.Pos) (name *ast.Ident, around []ast.Node) {
	ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
		// Nodes that the checker has added share the position, and come first.
		if found, ok := node.(*ast.Ident); ok && found.Pos() == pos && token.IsIdentifier(found.Name) && name == nil {
			name, around = found, slices.Clone(stack)
		}
		return name == nil
	})
	return name, around
}

func (c *checker) meantName(info *types.Info, name *ast.Ident, around []ast.Node) string {
	call, _ := around[len(around)-1].(*ast.CallExpr)
	called := call != nil && call.Fun == name
	if called && name.Name == "str" { // since string(65) is "A"
		return "fmt.Sprint"
	}
	meant := cmp.Or(pythonBuiltins[name.Name], typo.Nearest(name.Name, c.visibleAt(info, name, around)))
	if meant != "" || !called {
		return meant
	}
	if math, err := c.notebook.library.Import("math"); err == nil && len(call.Args) > 0 && !operators.IsTensor(info.TypeOf(call.Args[0])) {
		meant = sameIn([]home{{"math", exportedBy(math)}}, name.Name)
	}
	return cmp.Or(meant, counterpart(name.Name, c.notebook.homes("tensor")))
}

// meantImport knows a package's name in the place of its path, and slips in the paths of the bundled ones.
func (n *Notebook) meantImport(path string) string {
	if name, ok := strings.CutPrefix(path, "gokernel/"); ok {
		path = typo.Nearest(name, n.packageNames())
	}
	if meant, ok := n.library.PathOf(path); ok {
		return didYouMean(strconv.Quote(meant))
	}
	return ""
}

// visibleAt lists the innermost names first.
func (c *checker) visibleAt(info *types.Info, name *ast.Ident, around []ast.Node) (names []string) {
	for _, node := range slices.Backward(around) {
		switch function := node.(type) {
		case *ast.FuncDecl:
			node = function.Type
		case *ast.FuncLit:
			node = function.Type
		}
		if scope := info.Scopes[node]; scope != nil {
			for _, local := range scope.Names() {
				if _, object := scope.LookupParent(local, name.Pos()); object != nil {
					names = append(names, local)
				}
			}
		}
	}
	for _, objects := range []map[string]types.Object{c.hoisted, c.own, c.notebook.names} {
		names = append(names, slices.Sorted(maps.Keys(objects))...)
	}
	return slices.DeleteFunc(append(names, types.Universe.Names()...), func(name string) bool { return !token.IsIdentifier(name) })
}

func (n *Notebook) packageNames() []string {
	return slices.Sorted(maps.Values(maps.Collect(n.library.Packages)))
}

func (c *checker) meantMember(info *types.Info, selector *ast.SelectorExpr) string {
	typed, t := selector.Sel.Name, info.TypeOf(selector.X)
	qualifier, _ := selector.X.(*ast.Ident)
	if imported, ok := info.Uses[qualifier].(*types.PkgName); ok {
		if pkg := imported.Imported(); isBundled(pkg.Path()) {
			if ours := counterpart(typed, c.notebook.homes(pkg.Name())); ours != "" {
				return ours
			}
		}
		if nearest := typo.Nearest(typed, exportedBy(imported.Imported())); nearest != "" {
			return qualifier.Name + "." + nearest
		}
		return ""
	}
	if t == nil {
		return ""
	}
	var ours string
	if operators.IsTensor(t) || operators.IsTensor(types.NewPointer(t)) {
		ours = strings.TrimPrefix(counterpart(typed, c.notebook.homes(tensorMethods)), tensorMethods+".")
	}
	return cmp.Or(ours, typo.Nearest(typed, membersOf(t)))
}

// fromPython is for a name such as np.fft.fft2. It allows no slip, since scipy.linalg.sinm is not Sin.
func (c *checker) fromPython(module *ast.Ident, around []ast.Node, preferred string) string {
	var operand ast.Expr = module
	last := module.Name
	for _, node := range slices.Backward(around) {
		if selector, ok := node.(*ast.SelectorExpr); ok && selector.X == operand {
			if last == "nn" {
				preferred = last
			}
			operand, last = selector, selector.Sel.Name
		}
	}
	homes := c.notebook.homes(preferred)
	if ours := counterpart(last, homes); ours != "" {
		return didYouMean(ours)
	}
	if longer := typo.Extending(last, homes[0].members); longer != "" {
		return didYouMean(homes[0].name + "." + longer)
	}
	return `; for Python's names, see "From NumPy and PyTorch" in the manual`
}

// membersOf lists the methods and the own fields that a cell may select.
func membersOf(t types.Type) []string {
	names := fieldsOf(t)
	for _, method := range typeutil.IntuitiveMethodSet(t, nil) {
		if isSelectable(method.Obj()) {
			names = append(names, method.Obj().Name())
		}
	}
	return names
}

func fieldsOf(t types.Type) (names []string) {
	if t == nil {
		return nil
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if structure, ok := t.Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			if isSelectable(field) {
				names = append(names, field.Name())
			}
		}
	}
	return names
}

func isSelectable(member types.Object) bool {
	return member.Exported() || member.Pkg() != nil && member.Pkg().Path() == gotype.NotebookPath
}
