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
		switch out.Write {
		case Everywhere:
			fmt.Fprintf(&text, "out%d[position] = r%d\n", i, out.Value)
		case Reduced:
			fmt.Fprintf(&text, "out%d[row] = %s of r%d over the row, from r%d\n", i, out.Reduce.Name, out.Value, out.Initial)
		case Scattered:
			fmt.Fprintf(&text, "out%d[r%d] += r%d\n", i, out.Offset, out.Value)
		case Halved:
			fmt.Fprintf(&text, "out%d[position in the line's first half] = r%d\n", i, out.Value)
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
	case Transform:
		return fmt.Sprintf("%s(r%d)", in.TransformName(), in.Args[0])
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

// TransformName tells a Transform from its inverse.
func (in Instruction) TransformName() string { return [...]string{"FFT", "IFFT"}[in.Slot] }
