package check

import "strings"

var withoutShow = strings.NewReplacer(inArgumentTo+Show.Name(), "", inCallTo+Show.Name()+", ", "")

// withHint adds the cure to a message about a mistake that people bring from NumPy.
func withHint(message string) string {
	message = withoutShow.Replace(message)
	if strings.Contains(message, "*tensor.Tensor") && (strings.Contains(message, cannotIndex) || strings.Contains(message, cannotSlice)) {
		return message + "; with tensors, write a.Slice(tensor.At(i), tensor.Span(j, k))"
	}
	return message
}
