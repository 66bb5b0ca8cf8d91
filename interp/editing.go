package interp

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"gokernel/internal/compute/cast"
	"gokernel/internal/memory"
	"gokernel/internal/units"
	"gokernel/interp/internal/assist"
	"gokernel/interp/internal/check"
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

var whereKept = map[memory.Location]string{memory.OnHost: " on the host", memory.Parked: " parked on the host"}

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
	tensor := cast.Reflected(pointer)
	status := tensor.Status()
	if status.Err != nil {
		return fmt.Sprintf("%v %v, unusable: %v", tensor.Type(), tensor.Shape(), status.Err)
	}
	return fmt.Sprintf("%v %v, %s%s", tensor.Type(), tensor.Shape(), units.Format(status.Bytes), whereKept[status.Memory])
}
