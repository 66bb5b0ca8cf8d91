package operators

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"slices"
	"strings"
)

// An Edit replaces a piece of the source.
type Edit struct {
	Pos, End token.Pos
	Text     string
}

// Edits gives the method forms of the outermost operations. The source gives the text between two
// positions, and tensor is the name of that package. The text may need formatting.
func (r *Rewriter) Edits(source func(pos, end token.Pos) string, tensor string) (edits []Edit) {
	w := newWriter(r.operations, source, tensor)
	for _, o := range w.operations {
		if len(edits) == 0 || edits[len(edits)-1].End <= o.pos {
			edits = append(edits, Edit{o.pos, o.end, w.methodForm(o)})
		}
	}
	return edits
}

// NamesPackage reports whether a method form mentions package tensor.
func (r *Rewriter) NamesPackage() bool {
	return slices.ContainsFunc(r.operations, func(o *operation) bool { return o.form == function || o.form == inOrder })
}

// A writer spells operations as calls. It works on the source, which keeps comments and line breaks.
type writer struct {
	operations []*operation // by position, and each before those inside it
	source     func(pos, end token.Pos) string
	tensor     string
}

func byExtent(o *operation, s span) int {
	return cmp.Or(cmp.Compare(o.pos, s.pos), cmp.Compare(s.end, o.end))
}

func newWriter(operations []*operation, source func(pos, end token.Pos) string, tensor string) writer {
	w := writer{source: source, tensor: tensor}
	for _, o := range operations {
		widened := *o
		if w.canDrop(o.parenthesized, o.span) {
			widened.span = o.parenthesized
		}
		w.operations = append(w.operations, &widened)
	}
	slices.SortFunc(w.operations, func(a, b *operation) int { return byExtent(a, b.span) })
	return w
}

// canDrop reports whether there are parentheses, with no comment in them and no composite literal, which may need them.
func (w writer) canDrop(outer, inner span) bool {
	return outer.pos.IsValid() && strings.Trim(w.source(outer.pos, inner.pos)+w.source(inner.end, outer.end), "() \t\r\n") == "" &&
		!strings.Contains(w.source(inner.pos, inner.end), "{")
}

// text gives a piece of the source, with the method forms of the operations in it.
func (w writer) text(s span) string {
	var text strings.Builder
	for {
		i, _ := slices.BinarySearchFunc(w.operations, s, byExtent)
		if i == len(w.operations) || w.operations[i].pos >= s.end {
			return text.String() + w.source(s.pos, s.end)
		}
		o := w.operations[i]
		text.WriteString(w.source(s.pos, o.pos) + w.methodForm(o))
		s.pos = o.end
	}
}

func (w writer) methodForm(o *operation) string {
	if !o.assigns() {
		return w.call(o)
	}
	var declarations, target string
	rest := spanOf(o.x)
	for i, call := range o.calls {
		declarations += fmt.Sprintf("%s := %s\n", o.names[i], w.text(call))
		target += w.text(span{rest.pos, call.pos}) + o.names[i]
		rest.pos = call.end
	}
	target += w.text(rest)
	receiver, argument, between := target, "1", ""
	if _, isStar := o.x.(*ast.StarExpr); isStar {
		receiver = "(" + target + ")"
	}
	if o.operator != token.INC && o.operator != token.DEC {
		argument, between = w.argument(o.y), w.between(o)
	}
	assignment := fmt.Sprintf("%s = %s.%s%s(%s)", target, receiver, between, o.method, argument)
	switch {
	case len(o.calls) == 0:
		return assignment
	case o.inHeader:
		return "func() {\n" + declarations + assignment + "\n}()"
	}
	return "{\n" + declarations + assignment + "\n}"
}

func (w writer) call(o *operation) string {
	switch {
	case o.y == nil:
		return fmt.Sprintf("%s.%s%s()", w.receiver(o.x), w.between(o), o.method)
	case o.form == onRight:
		return fmt.Sprintf("%s.%s%s(%s)", w.receiver(o.y), w.between(o), o.method, w.argument(o.x))
	case o.form == inOrder:
		return fmt.Sprintf("func(a any, t *%s.Tensor) *%[1]s.Tensor { return t.%s(a) }(%s, %s%s)", w.tensor, o.method, w.argument(o.x), w.between(o), w.argument(o.y))
	case o.form == function:
		return fmt.Sprintf("%s.%s(%s, %s%s)", w.tensor, o.method, w.argument(o.x), w.between(o), w.argument(o.y))
	}
	return fmt.Sprintf("%s.%s%s(%s)", w.receiver(o.x), w.between(o), o.method, w.argument(o.y))
}

// between gives the comments and the line break around the operator.
func (w writer) between(o *operation) string {
	after := o.at + token.Pos(len(o.operator.String()))
	if o.y == nil {
		return strings.Trim(w.source(after, o.x.Pos()), " \t")
	}
	return strings.Trim(w.source(o.x.End(), o.at)+w.source(after, o.y.Pos()), " \t")
}

func (w writer) argument(e ast.Expr) string {
	if parenthesized, ok := e.(*ast.ParenExpr); ok && !w.isOperation(e) && w.canDrop(spanOf(e), spanOf(parenthesized.X)) {
		return w.argument(parenthesized.X)
	}
	return w.text(spanOf(e))
}

func (w writer) receiver(e ast.Expr) string {
	switch e.(type) {
	case *ast.StarExpr, *ast.UnaryExpr:
		if !w.isOperation(e) {
			return "(" + w.text(spanOf(e)) + ")"
		}
	}
	return w.text(spanOf(e))
}

func (w writer) isOperation(e ast.Expr) bool {
	_, found := slices.BinarySearchFunc(w.operations, spanOf(e), byExtent)
	return found
}

// tidy gives a formatted method form.
func (w writer) tidy(o *operation) string {
	text := w.methodForm(o)
	if formatted, err := format.Source([]byte(text)); err == nil {
		return string(formatted)
	}
	return text
}
