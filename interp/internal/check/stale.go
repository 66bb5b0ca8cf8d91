package check

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/source"
)

// A usage is what the code of a function, a method or a variable's closure refers to.
type usage struct {
	name    string
	cell    *source.Cell
	objects []types.Object
}

// noteUsage records that user's code is, among other things, root.
func (c *Cell) noteUsage(user types.Object, name string, root ast.Node) {
	u := c.usages[user]
	u.name, u.cell = name, c.Source
	for node := range ast.Preorder(root) {
		identifier, _ := node.(*ast.Ident)
		used := c.Info.Uses[identifier]
		if function, ok := used.(*types.Func); ok {
			used = function.Origin()
		}
		if used != nil && gotype.InNotebook(used) && !slices.Contains(u.objects, used) {
			u.objects = append(u.objects, used)
		}
	}
	c.usages[user] = u
}

// Stale describes the code from before the given cell that could not follow what has been redefined since the
// last call: a constant, a type or a package, or a variable, function or method whose type has changed.
func (n *Notebook) Stale(latest *source.Cell) (notes []string) {
	for _, old := range n.replaced {
		var users []string
		for user, u := range n.usages {
			if u.cell != latest && slices.Contains(u.objects, old) && n.reachable(user) {
				users = append(users, fmt.Sprintf("%s (%s)", u.name, u.cell.Name()))
			}
		}
		if slices.Sort(users); len(users) > 0 {
			notes = append(notes, fmt.Sprintf("The old %s%s is still used by %s. Run that code again to use the new one.",
				old.Name(), emptied(old), strings.Join(users, ", ")))
		}
	}
	n.replaced = nil
	slices.Sort(notes)
	return notes
}

func emptied(object types.Object) string {
	if _, isVariable := object.(*types.Var); isVariable {
		return ", which had another type and is now zero,"
	}
	return ""
}

// reachable reports whether an object, or a method's type, still has its name.
func (n *Notebook) reachable(object types.Object) bool {
	if function, ok := object.(*types.Func); ok && gotype.Receiver(function) != nil {
		object = gotype.Receiver(function).Obj()
	}
	return n.names[object.Name()] == object
}

// sameSignature compares two versions of a method, whose receivers may name their type parameters differently.
func sameSignature(a, b *types.Signature) bool {
	if a == b {
		return true
	}
	if a.RecvTypeParams().Len() == 0 {
		return types.Identical(a, b) && types.Identical(a.Recv().Type(), b.Recv().Type())
	}
	return spelling(a) == spelling(b)
}

// spelling numbers a signature's type parameters, and leaves out the other names that do not matter.
func spelling(signature *types.Signature) string {
	var text strings.Builder
	for _, tuple := range []*types.Tuple{types.NewTuple(signature.Recv()), signature.Params(), signature.Results()} {
		for variable := range tuple.Variables() {
			fmt.Fprint(&text, variable.Type(), ",")
		}
		fmt.Fprint(&text, signature.Variadic(), ";")
	}
	return word().ReplaceAllStringFunc(text.String(), func(name string) string {
		for parameter := range signature.RecvTypeParams().TypeParams() {
			if parameter.Obj().Name() == name {
				return fmt.Sprint(parameter.Index())
			}
		}
		return name
	})
}
