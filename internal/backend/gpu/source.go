package gpu

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"gokernel/internal/dtype"
	"gokernel/internal/fused"
	"gokernel/internal/op"
)

//go:embed kernel.cu.tmpl
var kernelText string

var kernelTemplate = template.Must(template.New("kernel").Parse(kernelText))

// kernelParts are the pieces of CUDA that the template puts together.
type kernelParts struct {
	Threads, PartialBytes int

	Ops        []*op.Op
	Parameters []string
	Body       []string
	Reductions []reductionParts
}

type reductionParts struct {
	Output         int
	Op             string
	Type, Stored   dtype.DType
	Value, Initial fused.Register
}

// source writes a kernel in CUDA. Register i is the variable ri.
func source(kernel *fused.Kernel) string {
	parts := kernelParts{Threads: blockThreads, PartialBytes: partialBytes}
	parts.Parameters = bufferParameters(kernel)
	for i, in := range kernel.Code {
		declaration := fmt.Sprintf("const %v r%d", op.Register(in.Type), i)
		if in.Kind == fused.Param {
			parts.Parameters = append(parts.Parameters, declaration)
		} else {
			parts.Body = append(parts.Body, declaration+" = "+expression(in)+";")
		}
		parts.need(in.Op)
	}
	for i, out := range kernel.Outputs {
		if out.Reduce == nil {
			parts.Body = append(parts.Body, fmt.Sprintf("out%d[position] = Convert<%v>::from(r%d);", i, out.Type, out.Value))
			continue
		}
		parts.need(out.Reduce)
		parts.Reductions = append(parts.Reductions, reductionParts{
			Output: i, Op: out.Reduce.Name, Type: kernel.TypeOf(out.Value), Stored: out.Type, Value: out.Value, Initial: out.Initial,
		})
	}
	var text strings.Builder
	text.WriteString(op.Prelude)
	if err := kernelTemplate.Execute(&text, parts); err != nil {
		panic(err) // the template is fixed, and a Builder takes everything
	}
	return text.String()
}

func (p *kernelParts) need(o *op.Op) {
	if o != nil && !slices.Contains(p.Ops, o) {
		p.Ops = append(p.Ops, o)
	}
}

func bufferParameters(kernel *fused.Kernel) []string {
	parameters := make([]string, kernel.Inputs)
	for _, in := range kernel.Code {
		if in.Kind == fused.Load {
			parameters[in.Slot] = fmt.Sprintf("const %v* __restrict__ in%d", in.Type, in.Slot)
		}
	}
	for i, out := range kernel.Outputs {
		parameters = append(parameters, fmt.Sprintf("%v* __restrict__ out%d", out.Type, i))
	}
	return parameters
}

func expression(in fused.Instruction) string {
	switch in.Kind {
	case fused.Position:
		return "position"
	case fused.Load:
		return fmt.Sprintf("in%d[r%d]", in.Slot, in.Args[0])
	case fused.Convert:
		return fmt.Sprintf("Convert<%v>::from(r%d)", in.Type, in.Args[0])
	}
	var operands []string
	for _, r := range in.Args {
		if r != fused.None {
			operands = append(operands, fmt.Sprintf("r%d", r))
		}
	}
	return in.Op.Name + "(" + strings.Join(operands, ", ") + ")"
}
