package interp

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"gokernel/internal/compute/cast"
	"gokernel/interp/internal/assist"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/ledger"
	"gokernel/interp/internal/rt"
)

// Completion is one way to finish a word.
type Completion struct {
	Text      string
	Kind      string // as Jupyter names it, such as "function" or "module"
	Signature string
}

// Complete lists what could replace code[start:cursor], where both count bytes. The code need not
// compile, and nothing of it runs.
func (n *Notebook) Complete(code string, cursor int) (completions []Completion, start int) {
	entries, start := assist.Complete(n.names, check.WithPlainSpaces(code), cursor)
	for _, entry := range entries {
		signature := n.tensorSummary(entry.Variable)
		if signature == "" {
			signature = entry.Signature()
		}
		completions = append(completions, Completion{entry.Text, string(entry.Kind), signature})
	}
	return completions, start
}

// Describe gives the declaration and documentation of the name or call at the cursor, or "".
func (n *Notebook) Describe(code string, cursor int) string {
	entry, found := assist.Find(n.names, check.WithPlainSpaces(code), cursor)
	if !found {
		return ""
	}
	paragraphs := []string{entry.Declaration(), n.tensorSummary(entry.Variable), entry.Doc()}
	return strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n")
}

// Plain gives a cell as formatted Go, with methods in the place of its operators on tensors. Nothing of it runs.
// The error is an *Error.
func (n *Notebook) Plain(cell Cell) (string, error) {
	checked, err := n.check(cell)
	if err != nil {
		return "", err
	}
	defer checked.Discard()
	return checked.Plain()
}

// tensorSummary describes the tensor in a variable without computing or moving it. For any other variable it is "".
func (n *Notebook) tensorSummary(variable *types.Var) string {
	if variable == nil {
		return ""
	}
	memory, err := n.linker.Variable(variable)
	if err != nil || memory.Type() != rt.TensorType {
		return ""
	}
	var pointer reflect.Value
	rt.Inspect(func() { pointer = rt.Copy(memory) })
	if pointer.IsNil() {
		return ""
	}
	return ledger.Summary(cast.Reflected(pointer))
}

// Suggestion gives what to add to the message that a name, such as tensor.zeros, is not defined. It may be "".
func (n *Notebook) Suggestion(name string) string {
	for _, code := range []string{name, name + "._"} { // the second takes it for a package
		checked, err := n.check(Cell{Code: code})
		if err == nil {
			checked.Discard()
		} else if _, advice, found := strings.Cut(err.Error(), "; "); found {
			return "; " + advice
		}
	}
	return ""
}

// OpenString gives what has been typed of the string literal that code ends in, from its quote on.
// It is "" if there is none, or if that is an import's path.
func OpenString(code string) string { return assist.OpenString(check.WithPlainSpaces(code)) }
