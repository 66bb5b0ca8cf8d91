package magics

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
)

// isNegation tells Go, such as !done or !slices.Contains(a, b), from a command, such as !ls -l.
// The first of lines starts with a !, and follows the Go in before.
func (s *Shell) isNegation(before string, lines []string) bool {
	end := 1
	for end < len(lines) && isUnfinished(strings.Join(lines[:end], "")) {
		end++
	}
	expression, err := parser.ParseExpr(withPlainSpaces(strings.Join(lines[:end], "")))
	if err != nil {
		return false
	}
	for {
		switch e := expression.(type) {
		case *ast.BinaryExpr:
			if e.Op != token.LAND && e.Op != token.LOR && e.Op != token.EQL && e.Op != token.NEQ {
				return false // no other operator takes a bool
			}
			expression = e.X
		case *ast.UnaryExpr:
			expression = e.X
		case *ast.Ident, *ast.SelectorExpr:
			code := before + "\n" + types.ExprString(e)
			return strings.ContainsAny(types.ExprString(e), "([") || s.notebook != nil && s.notebook.IsBoolean(code, len(code))
		case *ast.BasicLit: // a quoted path
			return false
		default: // no command is written as a call or an index
			return true
		}
	}
}
