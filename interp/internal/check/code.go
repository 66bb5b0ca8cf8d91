package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"gokernel/interp/internal/generic"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/source"
)

// Function is the code of a function or method, and the object that callers know it by.
type Function struct {
	// Decl takes a notebook method's receiver as its first parameter, unless the receiver is generic.
	Decl   *ast.FuncDecl
	Object *types.Func
	Name   string // for tracebacks

	Source    *source.Cell
	Info      *types.Info
	GoVersion string // of the language, or "" for the latest

	// An instance has the function that cells know, which Object may stand in for, and its type arguments.
	Origin    *types.Func
	Arguments []types.Type

	calls map[*types.Func]*types.Signature // the notebook's methods that a generic function uses, as they were then
}

// Fits reports an error if a method has changed its signature since a generic function was checked, or was given these type arguments.
func (f Function) Fits(args []types.Type) error {
	for method, then := range f.calls {
		if !sameSignature(then, method.Signature()) {
			return fmt.Errorf("%s was written for an older version of the method %s, so run its cell again", f.Name, method.Name())
		}
	}
	if len(args) == 0 || !gotype.InNotebook(f.Object) {
		return nil
	}
	generic := f.Object.Type()
	if receiver := gotype.Receiver(f.Object); receiver != nil {
		generic = receiver.Origin()
	}
	gotype.Renew(args...)
	_, err := types.Instantiate(nil, generic, args, true)
	return err
}

// keep stores a generic function for the cells to come.
func (c *Cell) keep(f Function) {
	f.calls = map[*types.Func]*types.Signature{}
	for _, used := range c.usages[f.Object].objects {
		if method, ok := used.(*types.Func); ok && method.Signature().Recv() != nil {
			f.calls[method] = method.Signature()
		}
	}
	c.notebook.code[f.Object] = f
}

// Code gives the source of a function that is compiled only when it is needed: one that is generic, or
// from an imported package. For a standard generic function, that is the source of its stand-in.
func (c *Cell) Code(object *types.Func) (Function, bool) {
	for _, f := range c.Functions {
		if f.Object == object {
			return f, true
		}
	}
	if !gotype.Interpreted(object) {
		object = c.notebook.standIn(object)
	}
	f, ok := c.notebook.code[object]
	return f, ok
}

// standIn finds the function or method in package generic that stands for a standard one, or nil.
func (n *Notebook) standIn(object *types.Func) *types.Func {
	path := object.Pkg().Path()
	if _, loaded := n.standIns[path]; !loaded {
		files := generic.Files(path)
		if len(files) == 0 {
			return nil
		}
		pkg, err := n.checkPackage("generic/"+path, "", files, n.library.WithRuntime())
		if err != nil {
			panic(err) // a test checks them all
		}
		n.standIns[path] = pkg.types
	}
	pkg := n.standIns[path]
	found := pkg.Scope().Lookup(object.Name())
	if receiver := gotype.Receiver(object); receiver != nil {
		if found = pkg.Scope().Lookup(receiver.Obj().Name()); found != nil {
			found, _, _ = types.LookupFieldOrMethod(found.Type(), true, pkg, object.Name())
		}
	}
	function, _ := found.(*types.Func)
	return function
}

// Locate finds pos in the function's cell or file.
func (f Function) Locate(fset *token.FileSet, pos token.Pos) source.Position {
	return f.Source.Locate(fset.PositionFor(pos, f.Source.File == ""))
}
