package check

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gokernel/interp/internal/operators"
	"gokernel/interp/internal/source"
)

// A truncation is a division of integer constants that looks like a fraction.
type truncation struct {
	text  string
	value constant.Value
	at    source.Position
}

// warnOfTruncations finds a 1/2 on its way to a parameter that could have taken 0.5.
func (c *checker) warnOfTruncations() {
	var found []string
	for node := range c.nodes() {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		signature, ok := c.Info.TypeOf(call.Fun).(*types.Signature)
		if !ok || !c.worksOnTensors(call, signature) {
			continue
		}
		for i, argument := range call.Args {
			if t := c.truncationIn(c.Info, argument); t != nil && takesFractions(signature, i) {
				found = append(found, fmt.Sprintf("%s at %v is %v", t.text, t.at, t.value))
			}
		}
	}
	if len(found) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s, since Go divides integers without a fraction. Write one side as a float, as in 1.0/2.", some(distinct(found))))
	}
}

func (c *checker) worksOnTensors(call *ast.CallExpr, signature *types.Signature) bool {
	if f := c.callee(call); f != nil && strings.HasPrefix(f.Pkg().Path(), "gokernel/") {
		return true
	}
	return slices.ContainsFunc(slices.Concat(typesIn(signature.Params()), typesIn(signature.Results())), operators.IsTensor)
}

// takesFractions is false for a size or an index, where truncating is the point.
func takesFractions(signature *types.Signature, argument int) bool {
	last := signature.Params().Len() - 1
	if last < 0 {
		return false
	}
	t := signature.Params().At(min(argument, last)).Type().Underlying()
	if slice, ok := t.(*types.Slice); ok {
		t = slice.Elem().Underlying()
	}
	basic, isBasic := t.(*types.Basic)
	return types.IsInterface(t) || isBasic && basic.Info()&(types.IsFloat|types.IsComplex) != 0
}

// truncationIn follows a number through arithmetic, conversions, literals and names.
func (c *checker) truncationIn(info *types.Info, e ast.Expr) *truncation {
	var parts []ast.Expr
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return c.factOf(info.Uses[e]).truncated
	case *ast.UnaryExpr:
		parts = []ast.Expr{e.X}
	case *ast.BinaryExpr:
		if looksLikeFraction(info, e) {
			return &truncation{strings.ReplaceAll(types.ExprString(e), " ", ""), info.Types[e].Value, c.Line(e.OpPos)}
		}
		parts = []ast.Expr{e.X, e.Y}
	case *ast.CompositeLit:
		parts = e.Elts
	case *ast.CallExpr:
		if fun := info.Types[e.Fun]; fun.IsType() && !isInteger(fun.Type) || fun.IsBuiltin() && !isInteger(info.TypeOf(e)) {
			parts = e.Args
		} else if f := c.callee(e); f != nil && strings.HasPrefix(f.Pkg().Path(), "math") && !isInteger(info.TypeOf(e)) {
			parts = e.Args
		}
	}
	for _, part := range parts {
		if t := c.truncationIn(info, part); t != nil {
			return t
		}
	}
	return nil
}

// looksLikeFraction accepts 3/2 and 1/n. It leaves n/2 alone, which is how the centre of an axis is written.
func looksLikeFraction(info *types.Info, e *ast.BinaryExpr) bool {
	x, y := info.Types[e.X], info.Types[e.Y]
	if e.Op != token.QUO || x.Value == nil || y.Value == nil || !isInteger(x.Type) || !isInteger(y.Type) {
		return false
	}
	if constant.Sign(constant.BinaryOp(x.Value, token.REM, y.Value)) == 0 {
		return false
	}
	return len(namesIn(e.X)) == 0 && len(namesIn(e.Y)) == 0 || constant.Sign(info.Types[e].Value) == 0
}

func isInteger(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}

// noteTruncatedConstants is followAssignments for the constants of the first round.
func (c *checker) noteTruncatedConstants(decl *ast.GenDecl, info *types.Info) {
	for _, spec := range decl.Specs {
		if spec, ok := spec.(*ast.ValueSpec); ok {
			for i, value := range spec.Values {
				c.facts[info.Defs[spec.Names[i]]] = fact{truncated: c.truncationIn(info, value)}
			}
		}
	}
}
