package magics

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"strings"
)

// isNegation tells Go, such as !done or !slices.Contains(a, b), from a command, such as !ls -l.
// The first of lines starts with a !, and follows the Go in before.
func (s *Shell) isNegation(before string, lines []string) bool {
	end := 1
	for end < len(lines) && isUnfinished(strings.Join(lines[:end], "")) {
		end++
	}
	bracketed := false
	for expression := soleExpression(withPlainSpaces(strings.Join(lines[:end], ""))); expression != nil; {
		switch e := expression.(type) {
		case *ast.ParenExpr: // or a subshell, as in !(cd /tmp && make)
			expression, bracketed = e.X, true
		case *ast.BinaryExpr:
			if bracketed && e.Op.Precedence() == token.EQL.Precedence() {
				return true // a comparison
			}
			if e.Op != token.LAND && e.Op != token.LOR && e.Op != token.EQL && e.Op != token.NEQ {
				return false // no other operator takes a bool
			}
			expression = e.X
		case *ast.UnaryExpr:
			if e.Op == token.ARROW {
				return true
			}
			expression = e.X
		case *ast.Ident, *ast.SelectorExpr:
			return s.namesABoolean(before, types.ExprString(e))
		case *ast.BasicLit: // a quoted path
			return false
		default: // no command is written as a call or an index
			return true
		}
	}
	return false
}

// soleExpression is nil unless code is one expression, with or without a semicolon.
func soleExpression(code string) ast.Expr {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {"+code+"\n}", parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	if statements := file.Decls[0].(*ast.FuncDecl).Body.List; len(statements) == 1 {
		if statement, ok := statements[0].(*ast.ExprStmt); ok {
			return statement.X
		}
	}
	return nil
}

// namesABoolean judges a name, or a chain of selectors, that follows the Go in before.
func (s *Shell) namesABoolean(before, name string) bool {
	code := before + "\n" + name
	if strings.ContainsAny(name, "([{") || s.notebook != nil && s.notebook.IsBoolean(code, len(code)) {
		return true
	}
	// What the notebook's own packages export is not known until their import has run.
	_, err := exec.LookPath(name)
	return err != nil && token.IsExported(name[strings.LastIndex(name, ".")+1:])
}
