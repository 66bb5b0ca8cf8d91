package fused

import (
	"fmt"
	"strings"
)

// String lists the program, an instruction a line. Register i is ri.
func (k *Kernel) String() string {
	var text strings.Builder
	for i, in := range k.Code {
		fmt.Fprintf(&text, "r%d = %s\n", i, in.expression())
	}
	for i, out := range k.Outputs {
		if out.Reduce == nil {
			fmt.Fprintf(&text, "out%d[position] = r%d\n", i, out.Value)
		} else {
			fmt.Fprintf(&text, "out%d[row] = %s of r%d over the row, from r%d\n", i, out.Reduce.Name, out.Value, out.Initial)
		}
	}
	return text.String()
}

func (in Instruction) expression() string {
	switch in.Kind {
	case Position:
		return "position"
	case Param:
		return fmt.Sprintf("param%d", in.Slot)
	case Load, Gather:
		return fmt.Sprintf("in%d[r%d]", in.Slot, in.Args[0])
	case Convert:
		return fmt.Sprintf("%v(r%d)", in.Type, in.Args[0])
	}
	var operands []string
	for _, r := range in.Args {
		if r != None {
			operands = append(operands, fmt.Sprintf("r%d", r))
		}
	}
	return fmt.Sprintf("%s(%s)", in.Op.Name, strings.Join(operands, ", "))
}
