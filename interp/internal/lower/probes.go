package lower

import (
	"go/token"
	"go/types"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/stride"
)

// probe emits, in a twin, what precedes an instruction.
func (f *function) probe(instruction ssa.Instruction) {
	if f.twin == nil {
		return
	}
	f.probeEffects(instruction)
	if f.inScalarLoop() { // which is never cut short, and must stay fast
		return
	}
	switch in := instruction.(type) {
	case *ssa.BinOp:
		f.probeArithmetic(in)
	case *ssa.Call:
		f.probeCall(in)
	case *ssa.Convert:
		if is(in.X, types.IsFloat) && is(in, types.IsInteger) {
			f.probeRounding(in.X)
		}
	case *ssa.Store:
		f.probeCounter(in)
	case *ssa.IndexAddr:
		f.probeElement(in)
	case *ssa.Slice:
		f.probeQueue(in)
	case *ssa.Lookup:
		if _, fixed := in.Index.(*ssa.Const); !fixed && is(in.Index, types.IsInteger) {
			f.sample(f.newProbe(stride.Element), func(in []reflect.Value) stride.Sample {
				return stride.Sample{Value: stride.Number(in[0]), Unlike: true}
			}, in.Index)
		}
	}
}

// noteVariables lists, in a twin, the package-level variables that the code names.
func (f *function) noteVariables() {
	if f.twin == nil {
		return
	}
	for _, block := range f.source.Blocks {
		for _, instruction := range block.Instrs {
			for _, operand := range instruction.Operands(nil) {
				if global, ok := (*operand).(*ssa.Global); ok {
					f.twin.variables = append(f.twin.variables, f.constantIn(f.use(global)))
				}
			}
		}
	}
}

func (f *function) newProbe(kind stride.Kind) *stride.Probe {
	at := f.locate(f.pos)
	at.Column = 0
	return &stride.Probe{Kind: kind, At: at}
}

func (f *function) sample(p *stride.Probe, take func([]reflect.Value) stride.Sample, values ...ssa.Value) {
	f.perform(f.uses(values...), func(frame *rt.Frame, in []reflect.Value) { frame.Observe(p, take(in)) })
}

func is(v ssa.Value, kinds types.BasicInfo) bool {
	basic, ok := v.Type().Underlying().(*types.Basic)
	return ok && basic.Info()&kinds != 0
}

func compares(v ssa.Value, kinds types.BasicInfo) bool {
	in, ok := v.(*ssa.BinOp)
	return ok && is(in, types.IsBoolean) && is(in.X, kinds)
}

func (f *function) probeArithmetic(in *ssa.BinOp) {
	if compares(in, types.IsInteger|types.IsFloat) {
		p := f.newProbe(stride.Comparison)
		if branch, ok := f.block.Instrs[len(f.block.Instrs)-1].(*ssa.If); ok && branch.Cond == in {
			if way, leaves := f.wayOut(branch); leaves {
				p.Ends, p.Exit = f.header(way.loops[len(way.loops)-1]), way.exit
			}
		}
		p.OfLength = callsBuiltin(in.X, "len") || callsBuiltin(in.Y, "len")
		if f.layout(in.X.Type()) == reflect.TypeFor[time.Duration]() || isRandom(in.X) || isRandom(in.Y) { // these can seem to move evenly
			p.Kind = stride.Outside
		}
		f.perform(f.uses(in.X, in.Y), func(frame *rt.Frame, in []reflect.Value) {
			frame.Compare(p, stride.Number(in[0]), stride.Number(in[1]))
		})
		return
	}
	if divisor := divisors[in.Op]; divisor != nil && is(in, types.IsInteger) {
		f.sample(f.newProbe(stride.Division), func(in []reflect.Value) stride.Sample {
			return stride.Sample{Value: stride.Number(in[0]), Divisor: min(max(divisor(stride.Number(in[1])), 1), 1<<53)}
		}, in.X, in.Y)
	}
}

// isRandom recognises a number that is worked out from one that package rand has just drawn.
func isRandom(v ssa.Value) bool {
	switch in := v.(type) {
	case *ssa.Convert:
		return isRandom(in.X)
	case *ssa.BinOp:
		_, fixed := in.Y.(*ssa.Const)
		return fixed && isRandom(in.X)
	case *ssa.Call:
		return calleeOf(in.Common()) != nil && strings.HasPrefix(packageOf(calleeOf(in.Common())), "math/rand")
	}
	return false
}

func callsBuiltin(v ssa.Value, name string) bool {
	call, ok := v.(*ssa.Call)
	return ok && calleeOf(call.Common()) == nil && call.Call.Value.Name() == name
}

// divisors has the operators whose results move in steps, and their period for a right operand.
var divisors = map[token.Token]func(float64) float64{
	token.QUO: math.Abs,
	token.REM: math.Abs,
	token.SHR: math.Exp2,
	token.AND: func(mask float64) float64 { return math.Exp2(math.Ceil(math.Log2(math.Abs(mask) + 1))) },
}

func (f *function) probeCall(in *ssa.Call) {
	name, args := in.Call.Value.Name(), in.Call.Args
	if _, isBuiltin := in.Call.Value.(*ssa.Builtin); !isBuiltin {
		if name = ""; calleeOf(in.Common()) != nil {
			name = calleeOf(in.Common()).FullName()
		}
	}
	switch name {
	case "math.Floor", "math.Ceil", "math.Trunc", "math.Mod":
		f.probeRounding(args...)
	case "min", "max":
		for i := 1; i < len(args) && is(in, types.IsInteger); i++ {
			f.sample(f.newProbe(stride.Comparison), func(in []reflect.Value) stride.Sample {
				return stride.Sample{Value: stride.Number(in[0]) - stride.Number(in[1])}
			}, args[0], args[i])
		}
	}
}

// probeRounding takes a float, and perhaps the divisor that it is rounded to. Both are scaled up to be like integers.
func (f *function) probeRounding(values ...ssa.Value) {
	const scale = 1 << 20
	f.sample(f.newProbe(stride.Division), func(in []reflect.Value) (s stride.Sample) {
		if s.Value, s.Divisor = in[0].Float()*scale, scale; len(in) > 1 {
			s.Divisor *= math.Abs(in[1].Float())
		}
		if !(math.Abs(s.Value) < 1<<53 && s.Divisor >= 1 && s.Divisor < 1<<53) { // or NaN
			return stride.Sample{Divisor: 1}
		}
		return s
	}, values...)
}

func (f *function) newCounter(v ssa.Value) *stride.Probe {
	if !is(v, types.IsInteger) {
		return f.newProbe(stride.Amount)
	}
	return f.newProbe(stride.Counter)
}

// isRecord recognises a slice with no tensors, such as a history of residuals. A skip can lengthen that.
func (f *function) isRecord(v ssa.Value) bool {
	_, isSlice := v.Type().Underlying().(*types.Slice)
	return isSlice && !rt.Leads(f.layout(v.Type()))
}

// probeCounter finds n++, s.t += dt, history = append(history, r) and their kin.
func (f *function) probeCounter(in *ssa.Store) {
	var old ssa.Value
	switch v := in.Val.(type) {
	case *ssa.BinOp:
		if (v.Op == token.ADD || v.Op == token.SUB) && is(v, types.IsInteger|types.IsFloat) {
			old = v.X
		}
	case *ssa.Call:
		if callsBuiltin(v, "append") && f.isRecord(v) {
			old = v.Call.Args[0]
		}
	}
	_, isElement := in.Addr.(*ssa.IndexAddr)
	if load, ok := old.(*ssa.UnOp); ok && load.Op == token.MUL && !isElement {
		p := f.newCounter(in.Val)
		f.perform(f.uses(in.Addr), func(frame *rt.Frame, in []reflect.Value) {
			if !in[0].IsNil() {
				frame.Count(p, in[0].Elem())
			}
		})
	}
}

func (f *function) probeElement(in *ssa.IndexAddr) {
	isRead := func(user ssa.Instruction) bool {
		store, ok := user.(*ssa.Store)
		return !ok || store.Addr != in
	}
	if _, fixed := in.Index.(*ssa.Const); !fixed && slices.ContainsFunc(*in.Referrers(), isRead) {
		p := f.newProbe(stride.Element)
		f.perform(f.uses(in.X, in.Index), func(frame *rt.Frame, in []reflect.Value) { frame.Element(p, in[0], rt.Int(in[1])) })
	}
}

// probeQueue finds q[1:]. What that drops is kept until an append runs out of room, and only seems to pile up.
func (f *function) probeQueue(in *ssa.Slice) {
	if t := f.layout(in.X.Type()); in.Low != nil && t.Kind() == reflect.Slice && rt.Leads(t) {
		p := f.newProbe(stride.Comparison)
		p.OfLength = true
		f.sample(p, func(in []reflect.Value) stride.Sample {
			return stride.Sample{Value: float64(in[0].Cap() - in[0].Len())}
		}, in.X)
	}
}
