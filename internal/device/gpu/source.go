package gpu

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

var (
	//go:embed *.cu.tmpl
	templateFiles embed.FS
	//go:embed scatter.cu
	scatterText string
)

var kernelTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(templateFiles, "*.cu.tmpl")).Lookup("kernel.cu.tmpl")
})

// narrowExtent leaves a 32-bit index room for a wrap's sum and a grid's stride. Arithmetic on 64 bits takes several times as long.
const narrowExtent = 1 << 30

// A writer has the pieces of CUDA that the templates put together. Register i is the constant ri,
// or ri_0, ri_1… if its lanes differ. Loops over the lanes would nearly double the time that NVRTC takes.
type writer struct {
	kernel   *fused.Kernel
	spreads  []spread
	divisors []fused.Register
	written  []bool

	Threads, Lanes, PartialBytes int
	Index                        dtype.DType
	Interleaved, Tiled, Finishes bool
	Scalar, Strided              bool     // the lanes are no vector, and not neighbours
	Fourier                      *fourier // nil without a transform

	Ops        []*op.Op
	Support    []string
	Parameters []string
	Body       []string
	Reductions []reduction
}

type reduction struct {
	Output       int
	Op, Initial  string
	Type, Stored dtype.DType
	Narrow       string // the type of its terms, if add_lanes takes them
}

// source writes a kernel in CUDA, without op.Prelude. Sizes show in it only through the alignments
// and the kind of grid that they allow, and as the length of a transform.
func source(kernel *fused.Kernel, g grid) string {
	w := &writer{
		kernel: kernel, spreads: spreads(kernel, g.lanes, g.radices == nil), divisors: divisors(kernel), written: make([]bool, len(kernel.Code)),
		Threads: g.threads, Lanes: g.lanes, PartialBytes: partialBytes(kernel), Index: dtype.Int64,
		Interleaved: g.interleaved, Tiled: g.tiled, Finishes: g.rows > 1,
	}
	if g.along.count > 0 {
		w.spreads, w.Scalar, w.Strided = g.along.spreads(kernel), true, g.along.stride > 1
	}
	if kernel.Extent < narrowExtent {
		w.Index = dtype.Int32
	}
	if g.radices != nil {
		w.Fourier = newFourier(kernel.Lines.Length, g)
	}
	w.declareParameters()
	w.instructions()
	for i, out := range kernel.Outputs { // after every load, which they may write over
		w.output(i, out)
	}
	var text strings.Builder
	if err := kernelTemplate().Execute(&text, w); err != nil {
		panic(err) // the template is fixed, and a Builder takes everything
	}
	return text.String()
}

// divisors lists the sizes that 32-bit indices are divided by. Each has a parameter that turns that into a multiplication.
func divisors(kernel *fused.Kernel) (sizes []fused.Register) {
	for _, in := range kernel.Code {
		if divides(in) && kernel.Extent < narrowExtent && !slices.Contains(sizes, in.Args[1]) {
			sizes = append(sizes, in.Args[1])
		}
	}
	return sizes
}

// divides reports whether an instruction divides an index by a size, which is its second operand.
func divides(in fused.Instruction) bool {
	return in.Index && (in.Op == op.Quotient || in.Op == op.Remainder)
}

func (w *writer) declareParameters() {
	w.Parameters = make([]string, w.kernel.Inputs)
	for i, out := range w.kernel.Outputs {
		w.Parameters = append(w.Parameters, fmt.Sprintf("%v* out%d", out.Type, i))
	}
	for _, size := range w.divisors {
		w.Parameters = append(w.Parameters, fmt.Sprintf("const Divisor by%d", size))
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

// lanesInFlight bounds the loads that are started ahead of their use, since each holds registers meanwhile.
const lanesInFlight = 48

// instructions starts loads early, so that they are in flight together. None is moved before a transform, which needs the registers.
func (w *writer) instructions() {
	code, ahead, inFlight := w.kernel.Code, 0, 0
	for i, in := range code {
		for ; ahead < len(code) && inFlight < lanesInFlight && (ahead < i || code[ahead].Kind != fused.Transform); ahead++ {
			if code[ahead].Kind == fused.Load {
				w.instruction(fused.Register(ahead))
				inFlight += w.Lanes
			}
		}
		if in.Kind == fused.Load {
			inFlight -= w.Lanes
		}
		w.instruction(fused.Register(i))
	}
}

// instruction writes one, and first its operands, unless that has been done.
func (w *writer) instruction(r fused.Register) {
	if r == fused.None || w.written[r] || w.kernel.Code[r].Kind == fused.Param {
		return
	}
	in := w.kernel.Code[r]
	for _, operand := range in.Args {
		w.instruction(operand)
	}
	w.written[r] = true
	if w.spreads[r].uniform {
		w.line("const %s r%d = %s;", registerType(in), r, w.expression(in, 0))
		return
	}
	value := func(lane int) string { return w.expression(in, lane) }
	switch {
	case in.Kind == fused.Load && w.spreads[in.Args[0]].rising:
		value = w.loadVectors(r)
	case in.Kind == fused.Transform:
		w.line("Complex64 z%d[] = {%s};", r, w.lanesOf(in.Args[0]))
		w.line("transform<%t>(z%d, shared, line, place);", in.Slot == 1, r)
		value = func(lane int) string { return fmt.Sprintf("z%d[%d]", r, lane) }
	}
	w.line("const %s %s;", registerType(in), w.list(func(lane int) string { return w.operand(r, lane) + " = " + value(lane) }))
}

// loadVectors reads the aligned vectors that hold a load's lanes, and tells where in them each lane is.
func (w *writer) loadVectors(r fused.Register) func(lane int) string {
	in, elements := w.kernel.Code[r], make([]string, w.Lanes)
	offset := w.spreads[in.Args[0]]
	for first, end := range offset.vectors(w.Lanes) {
		phase := (offset.phase + first) % w.Lanes
		w.line("const auto v%d_%d = vector_at(in%d + %s - %d);", r, first, in.Slot, w.operand(in.Args[0], first), phase)
		for lane := first; lane < end; lane++ {
			elements[lane] = fmt.Sprintf("v%d_%d.at[%d]", r, first, phase+lane-first)
		}
	}
	return func(lane int) string { return elements[lane] }
}

// list has an item for each lane, with commas between them.
func (w *writer) list(item func(lane int) string) string {
	items := make([]string, w.Lanes)
	for lane := range items {
		items[lane] = item(lane)
	}
	return strings.Join(items, ", ")
}

func (w *writer) lanesOf(r fused.Register) string {
	return w.list(func(lane int) string { return w.operand(r, lane) })
}

func (w *writer) expression(in fused.Instruction, lane int) string {
	var operands []string
	for _, r := range in.Args {
		if r != fused.None {
			operands = append(operands, w.operand(r, lane))
		}
	}
	switch quick := slices.Contains(w.divisors, in.Args[1]); {
	case in.Kind == fused.Position && (w.Fourier != nil || w.Strided):
		return fmt.Sprintf("position + %d * step", lane)
	case in.Kind == fused.Position:
		return fmt.Sprint("position + ", lane)
	case in.Reads():
		return fmt.Sprintf("in%d[%s]", in.Slot, operands[0])
	case in.Kind == fused.Convert:
		return fmt.Sprintf("Convert<%v>::from(%s)", in.Type, operands[0])
	case quick && in.Op == op.Quotient:
		return fmt.Sprintf("quotient(%s, by%d)", operands[0], in.Args[1])
	case quick && in.Op == op.Remainder:
		return fmt.Sprintf("%s - quotient(%[1]s, by%d) * r%[2]d", operands[0], in.Args[1])
	}
	return w.name(in.Op) + "(" + strings.Join(operands, ", ") + ")"
}

func (w *writer) operand(r fused.Register, lane int) string {
	if w.spreads[r].uniform {
		return fmt.Sprintf("r%d", r)
	}
	return fmt.Sprintf("r%d_%d", r, lane)
}

func (w *writer) name(o *op.Op) string {
	if !slices.Contains(w.Ops, o) {
		w.Ops = append(w.Ops, o)
	}
	w.support(o.Support)
	return "op" + o.Name
}

func (w *writer) support(text string) {
	if !slices.Contains(w.Support, text) {
		w.Support = append(w.Support, text)
	}
}

// Calls reports whether an operation stays a function. A copy for each of a transform's many lanes would be slow to compile.
func (w *writer) Calls(o *op.Op) bool { return w.Fourier != nil && o.Dear() }

// Alone reports whether a block is sure to have a multiprocessor to itself. The compiler should then use all the registers.
func (w *writer) Alone() bool {
	transforms := 0
	for _, in := range w.kernel.Code {
		if in.Kind == fused.Transform {
			transforms++
		}
	}
	return transforms > 1 && w.Threads > blockThreads
}

func (w *writer) output(i int, out fused.Output) {
	value := func(lane int) string {
		return fmt.Sprintf("Convert<%v>::from(%s)", out.Type, w.operand(out.Value, lane))
	}
	store := func(lane int) string { return fmt.Sprintf("out%d[position + %d * step] = %s", i, lane, value(lane)) }
	switch {
	case out.Write == fused.Reduced:
		w.reduce(i, out)
	case out.Write == fused.Scattered:
		w.support(scatterText)
		for lane := range w.Lanes {
			w.line("scatter<%t>(out%d, Index(%s), %s);", merges(w.kernel), i, w.operand(out.Offset, lane), value(lane))
		}
	case out.Write == fused.Halved:
		for lane := range w.Lanes/2 + 1 {
			w.line("if (writes && place + %d * LINE_THREADS <= LENGTH / 2) out%d[halved + %[1]d * step] = %[3]s;", lane, i, value(lane))
		}
	case w.Fourier != nil:
		w.line("if (writes) %s;", w.list(store))
	case w.Scalar:
		w.line("%s;", w.list(store))
	default:
		w.line("*(Vector<%v>*)(out%d + position) = {{%s}};", out.Type, i, w.list(value))
	}
}

func (w *writer) reduce(i int, out fused.Output) {
	r := reduction{Output: i, Op: w.name(out.Reduce), Initial: w.operand(out.Initial, 0), Type: w.kernel.TypeOf(out.Value), Stored: out.Type}
	term := w.kernel.Code[out.Value]
	if out.Reduce == op.Add && term.Kind == fused.Convert && w.Lanes > 1 && !w.spreads[out.Value].uniform {
		if from := w.kernel.TypeOf(term.Args[0]); from.Real() == dtype.Float32 && from.Wide() == r.Type {
			r.Narrow = from.String()
		}
	}
	if r.Narrow != "" {
		w.line("add_lanes(total%d, rest%[1]d, {%s});", i, w.lanesOf(term.Args[0]))
	} else {
		for lane := range w.Lanes {
			w.line("total%d = %s(total%[1]d, %[3]s);", i, r.Op, w.operand(out.Value, lane))
		}
	}
	w.Reductions = append(w.Reductions, r)
}
