package check

import "strings"

var (
	withoutShow     = strings.NewReplacer(inArgumentTo+Show.Name(), "", inCallTo+Show.Name()+", ", "")
	operatorMethods = map[string]string{"+": "a.Add(b)", "-": "a.Sub(b) or a.Neg()", "*": "a.Mul(b)", "/": "a.Div(b)"}
)

// withHint adds the cure to a message about a mistake that people bring from NumPy.
func withHint(message string) string {
	message = withoutShow.Replace(message)
	if !strings.Contains(message, "*tensor.Tensor") {
		return message
	}
	if match := operatorError.FindStringSubmatch(message); match != nil && operatorMethods[match[1]+match[2]] != "" {
		return message + "; with tensors, write " + operatorMethods[match[1]+match[2]]
	}
	if strings.Contains(message, cannotIndex) || strings.Contains(message, cannotSlice) {
		return message + "; with tensors, write a.Slice(tensor.At(i), tensor.Span(j, k))"
	}
	return message
}
