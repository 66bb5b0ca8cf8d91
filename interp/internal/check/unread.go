package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"gokernel/internal/lazy"
)

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// sentinel matches the name of an error that is made to be compared with.
var sentinel = lazy.Regexp(`^Err\p{Lu}`)

// An access is a place where an error variable is read, or given the last result of a call.
type access struct {
	call *ast.CallExpr // nil for a read
	path []ast.Node    // from the root down to the identifier or the assignment
}

// findUnreadErrors fills UnreadErrors. Where it is in doubt, it takes an error to be read.
func (c *checker) findUnreadErrors() {
	accesses := map[types.Object][]access{}
	for _, root := range c.roots() {
		c.listAccesses(root, accesses)
	}
	if len(accesses) == 0 {
		return
	}
	for user, u := range c.notebook.usages { // the cell may call them
		if c.notebook.reachable(user) {
			for _, object := range u.objects {
				delete(accesses, object)
			}
		}
	}
	for variable, all := range accesses {
		for i, a := range all {
			if a.call != nil && !c.mayBeRead(variable, all, i) {
				c.UnreadErrors[a.call.Lparen] = true
			}
		}
	}
}

// listAccesses appends them in the order in which straight code makes them.
func (c *checker) listAccesses(root *ast.FuncDecl, accesses map[types.Object][]access) {
	var path []ast.Node
	assigned := map[ast.Node]bool{}
	ast.Inspect(root, func(node ast.Node) bool {
		if node != nil {
			targets, _ := assignment(node)
			for _, target := range targets {
				assigned[target] = true
			}
			path = append(path, node)
			return true
		}
		node = path[len(path)-1]
		if name, ok := node.(*ast.Ident); ok && !assigned[name] {
			if variable, ok := c.Info.Uses[name].(*types.Var); ok && isError(variable.Type()) {
				accesses[variable] = append(accesses[variable], access{path: slices.Clone(path)})
			}
		}
		targets, values := assignment(node)
		for i, value := range values {
			target := targets[i+len(targets)-len(values)] // the last, if one call gives them all
			call, _ := ast.Unparen(value).(*ast.CallExpr)
			if variable := c.objectOf(target); variable != nil && isError(variable.Type()) && !sentinel().MatchString(variable.Name()) && c.mayFail(call) {
				accesses[variable] = append(accesses[variable], access{call, slices.Clone(path)})
			}
		}
		path = path[:len(path)-1]
		return true
	})
}

// mayFail reports whether a call's last result is an error, which is not simply what it was asked to make.
func (c *checker) mayFail(call *ast.CallExpr) bool {
	if call == nil || !c.Info.Types[call.Fun].IsValue() {
		return false
	}
	if f := c.callee(call); f != nil && (f.Pkg().Path() == "errors" || f.FullName() == "fmt.Errorf") {
		return false
	}
	t := c.Info.TypeOf(call)
	if results, ok := t.(*types.Tuple); ok {
		t = results.At(results.Len() - 1).Type()
	}
	return isError(t)
}

// mayBeRead reports whether anything could read what access i assigns.
func (c *checker) mayBeRead(variable types.Object, all []access, i int) bool {
	write := all[i]
	global := variable.Parent() == variable.Pkg().Scope()
	if variable.(*types.Var).Kind() == types.ResultVar || global && write.path[0] != c.Body {
		return true // by a caller
	}
	function := functionAround(write.path)
	if body, isLiteral := function.(*ast.FuncLit); isLiteral && (global || variable.Pos() < body.Pos()) {
		function = nil // it may run at any time
	}
	overwritten := false
	for j, other := range all {
		if other.call != nil {
			overwritten = overwritten || j > i && overwrites(other, write)
			continue
		}
		pointer, _ := other.path[len(other.path)-2].(*ast.UnaryExpr)
		if functionAround(other.path) != function || pointer != nil && pointer.Op == token.AND {
			return true
		}
		if !overwritten && (j > i || repeats(write.path, other.path) && !slices.ContainsFunc(all[i+1:], func(a access) bool { return overwrites(a, write) })) {
			return true
		}
	}
	return false
}

func functionAround(path []ast.Node) ast.Node {
	for _, node := range slices.Backward(path) {
		if _, ok := node.(*ast.FuncLit); ok {
			return node
		}
	}
	return path[0]
}

// repeats reports whether a loop or a goto could lead from one place back to an earlier one.
func repeats(from, to []ast.Node) bool {
	for _, node := range from {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			if slices.Contains(to, node) {
				return true
			}
		}
	}
	for node := range ast.Preorder(from[0]) {
		if branch, ok := node.(*ast.BranchStmt); ok && branch.Tok == token.GOTO {
			return true
		}
	}
	return false
}

// overwrites reports whether two assignments are statements of one block, with no jump between them.
func overwrites(later, earlier access) bool {
	block, ok := earlier.path[len(earlier.path)-2].(*ast.BlockStmt)
	if !ok || later.call == nil || later.path[len(later.path)-2] != block {
		return false
	}
	index := func(a access) int { return slices.Index(block.List, a.path[len(a.path)-1].(ast.Stmt)) }
	for _, statement := range block.List[index(earlier):index(later)] {
		for node := range ast.Preorder(statement) {
			if _, jumps := node.(*ast.BranchStmt); jumps {
				return false
			}
		}
	}
	return true
}
