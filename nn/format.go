package nn

import (
	"fmt"
	"strings"
)

// Format writes the elements for a numeric verb such as %.3f, as a tensor does, and String for any other.
func (p *Param) Format(f fmt.State, verb rune) {
	text := p.String()
	switch {
	case strings.ContainsRune("sqxX", verb) || verb == 'v' && !f.Flag('#'):
		fmt.Fprintf(f, fmt.FormatString(f, verb), text)
	case verb == 'v' || text == new(Param).String():
		fmt.Fprint(f, text)
	default:
		temporarily(func() { p.Value().Format(f, verb) })
	}
}
