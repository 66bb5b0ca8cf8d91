package check

import (
	"go/ast"
	"go/types"

	"gokernel/interp/internal/gotype"
)

// packagesIn lists the source packages that some expressions refer to, themselves or through a variable.
// It leaves function literals to Stale.
func (c *checker) packagesIn(expressions []ast.Expr) (packages []*types.Package) {
	for _, e := range expressions {
		if _, isLiteral := e.(*ast.FuncLit); isLiteral {
			continue
		}
		for node := range ast.Preorder(e) {
			name, _ := node.(*ast.Ident)
			switch used := c.Info.Uses[name]; {
			case used == nil:
			case gotype.InNotebook(used):
				packages = append(packages, c.factOf(used).madeWith...)
			case gotype.Interpreted(used):
				if _, isConstant := used.(*types.Const); !isConstant {
					packages = append(packages, used.Pkg())
				}
			}
		}
	}
	return packages
}

// MadeWith lists the source packages that the funcs in a variable may have come from.
func (n *Notebook) MadeWith(variable *types.Var) []*types.Package { return n.facts[variable].madeWith }
