package nn

import (
	"fmt"
	"slices"
	"strings"
)

// A call is what made a layer. It is kept to print the layer, and to make it again from a session file.
type call struct {
	settings
	// Every constructor takes its other arguments in this order.
	ints   []int
	floats []float64
	kernel []int // unless it was given as an int
}

// call leaves out an argument of any other type, which the constructor goes on to refuse.
func (s settings) call(args ...any) *call {
	c := &call{settings: s}
	for _, arg := range args {
		switch arg := arg.(type) {
		case int:
			c.ints = append(c.ints, arg)
		case float64:
			c.floats = append(c.floats, arg)
		case []int:
			c.kernel = slices.Clone(arg)
		}
	}
	return c
}

func (c *call) args() (args []any) {
	for _, n := range c.ints {
		args = append(args, n)
	}
	for _, x := range c.floats {
		args = append(args, x)
	}
	if len(c.kernel) > 0 {
		args = append(args, c.kernel)
	}
	return args
}

// String is empty for a layer that was written as a literal.
func (c *call) String() string {
	if c == nil {
		return ""
	}
	return c.text(c.args()...)
}

// text writes a call with some arguments before the options.
func (s settings) text(args ...any) string {
	var texts []string
	for _, arg := range args {
		texts = append(texts, fmt.Sprint(arg))
	}
	for _, o := range s.options {
		texts = append(texts, o.String())
	}
	return s.op + "(" + strings.Join(texts, ", ") + ")"
}
