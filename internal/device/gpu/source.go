package gpu

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

//go:embed kernel.cu.tmpl
var kernelText string

var kernelTemplate = template.Must(template.New("kernel").Parse(kernelText))

// narrowExtent leaves a 32-bit index room for a wrap's sum and a grid's stride. Arithmetic on 64 bits takes several times as long.
const narrowExtent = 1 << 30

// A writer has the pieces of CUDA that the template puts together. Register i is the variable ri.
type writer struct {
	kernel  *fused.Kernel
	spreads []spread

	Threads, Lanes, PartialBytes int
	Index                        dtype.DType
	Interleaved                  bool

	Ops        []*op.Op
	Support    []string
	Parameters []string
	Body       []string
	Reductions []reduction
}

type reduction struct {
	Output             int
	Op, Value, Initial string
	Type, Stored       dtype.DType
}

// source writes a kernel in CUDA, without op.Prelude. Sizes show in it only through the alignments that they allow.
func source(kernel *fused.Kernel) string {
	w := &writer{kernel: kernel, Threads: blockThreads, Lanes: laneCount(kernel), PartialBytes: partialBytes, Index: dtype.Int64}
	w.spreads, w.Interleaved = spreads(kernel, w.Lanes), isInterleaved(kernel)
	if kernel.Extent < narrowExtent {
		w.Index = dtype.Int32
	}
	w.declareParameters()
	// All loads come before any arithmetic, so that they are in flight together, and before any store, which may alias them.
	for _, phase := range []func(fused.Instruction) bool{
		func(in fused.Instruction) bool { return in.Index },
		func(in fused.Instruction) bool { return in.Kind == fused.Load },
		func(in fused.Instruction) bool { return !in.Index && in.Kind != fused.Load },
	} {
		for i, in := range kernel.Code {
			if in.Kind != fused.Param && phase(in) {
				w.instruction(i, in)
			}
		}
	}
	for i, out := range kernel.Outputs {
		w.output(i, out)
	}
	var text strings.Builder
	if err := kernelTemplate.Execute(&text, w); err != nil {
		panic(err) // the template is fixed, and a Builder takes everything
	}
	return text.String()
}

func (w *writer) declareParameters() {
	w.Parameters = make([]string, w.kernel.Inputs)
	for i, out := range w.kernel.Outputs {
		w.Parameters = append(w.Parameters, fmt.Sprintf("%v* out%d", out.Type, i))
	}
	for i, in := range w.kernel.Code {
		switch in.Kind {
		case fused.Load, fused.Gather:
			w.Parameters[in.Slot] = fmt.Sprintf("const %v* in%d", in.Type, in.Slot)
		case fused.Param:
			w.Parameters = append(w.Parameters, fmt.Sprintf("const %s r%d", registerType(in), i))
		}
	}
}

func registerType(in fused.Instruction) string {
	if in.Index {
		return "Index"
	}
	return op.Register(in.Type).String()
}

func (w *writer) line(format string, args ...any) {
	w.Body = append(w.Body, fmt.Sprintf(format, args...))
}

func (w *writer) instruction(i int, in fused.Instruction) {
	switch {
	case w.spreads[i] == uniform:
		w.line("const %s r%d = %s;", registerType(in), i, w.expression(in, "0"))
	case in.Kind == fused.Load && w.spreads[in.Args[0]] == aligned:
		w.line("%s r%d[LANES]; load_vector(r%[2]d, in%d + r%d[0]);", registerType(in), i, in.Slot, in.Args[0])
	default:
		w.line("%s r%d[LANES]; EACH_LANE r%[2]d[lane] = %s;", registerType(in), i, w.expression(in, "lane"))
	}
}

func (w *writer) expression(in fused.Instruction, lane string) string {
	var operands []string
	for _, r := range in.Args {
		if r != fused.None {
			operands = append(operands, w.operand(r, lane))
		}
	}
	switch in.Kind {
	case fused.Position:
		return "position + " + lane
	case fused.Load, fused.Gather:
		return fmt.Sprintf("in%d[%s]", in.Slot, operands[0])
	case fused.Convert:
		return fmt.Sprintf("Convert<%v>::from(%s)", in.Type, operands[0])
	}
	return w.name(in.Op) + "(" + strings.Join(operands, ", ") + ")"
}

func (w *writer) operand(r fused.Register, lane string) string {
	if w.spreads[r] == uniform {
		return fmt.Sprintf("r%d", r)
	}
	return fmt.Sprintf("r%d[%s]", r, lane)
}

func (w *writer) name(o *op.Op) string {
	if !slices.Contains(w.Ops, o) {
		w.Ops = append(w.Ops, o)
	}
	if !slices.Contains(w.Support, o.Support) {
		w.Support = append(w.Support, o.Support)
	}
	return "op" + o.Name
}

func (w *writer) output(i int, out fused.Output) {
	value := w.operand(out.Value, "lane")
	if out.Reduce == nil {
		w.line("Vector<%v> v%d; EACH_LANE v%[2]d.at[lane] = Convert<%[1]v>::from(%[3]s); *(Vector<%[1]v>*)(out%[2]d + position) = v%[2]d;", out.Type, i, value)
		return
	}
	w.Reductions = append(w.Reductions, reduction{
		Output: i, Op: w.name(out.Reduce), Value: value, Initial: w.operand(out.Initial, "0"),
		Type: w.kernel.TypeOf(out.Value), Stored: out.Type,
	})
}
