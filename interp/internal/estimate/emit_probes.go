package estimate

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
)

// This file finds the instructions that can make one iteration of a loop differ from another.

// A sampler is a probe, with the way to take its sample.
type sampler struct {
	probe    *probe
	operands []ssa.Value
	take     func(operands []reflect.Value) sample // nil for the element of a slice or an array
}

func (s sampler) observe(g *goroutine, f *rt.Frame, in []reflect.Value, last bool) {
	var taken sample
	ok := true
	if s.take != nil {
		taken = s.take(in)
	} else {
		taken, ok = g.element(f, s.probe, in[0], rt.Int(in[1]))
	}
	if ok {
		taken.last = last
		g.observe(f, s.probe, taken)
	}
}

func (e *emitter) one(k kind, take func([]reflect.Value) sample, operands ...ssa.Value) []sampler {
	return []sampler{{e.newProbe(k), operands, take}}
}

// samplersOf adds no code.
func (e *emitter) samplersOf(instruction ssa.Instruction) []sampler {
	switch in := instruction.(type) {
	case *ssa.BinOp:
		return e.sampleArithmetic(in)
	case *ssa.Call:
		return e.sampleCall(in)
	case *ssa.Convert:
		if is(in.X, types.IsFloat) && is(in, types.IsInteger) {
			return e.one(divisionProbe, rounding, in.X)
		}
	case *ssa.IndexAddr:
		isData := e.isScalar(in.Block()) && reflect.Zero(e.Layout(in).Elem()).CanFloat() // floats steer only through other probes
		if !isConstant(in.Index) && isRead(in) && !isData {
			return e.one(elementProbe, nil, in.X, in.Index)
		}
	case *ssa.Index:
		if !isConstant(in.Index) {
			return e.one(opaqueProbe, digest, in.Index)
		}
	case *ssa.Lookup:
		if !isConstant(in.Index) {
			return e.one(opaqueProbe, digest, in.Index)
		}
	case *ssa.Slice:
		return e.sampleQueue(in)
	}
	return nil
}

func isRead(address *ssa.IndexAddr) bool {
	return slices.ContainsFunc(*address.Referrers(), func(user ssa.Instruction) bool {
		store, ok := user.(*ssa.Store)
		return !ok || store.Addr != address
	})
}

func (e *emitter) sampleArithmetic(in *ssa.BinOp) []sampler {
	switch divisor := divisors[in.Op]; {
	case compares(in, types.IsInteger|types.IsFloat):
		return []sampler{{e.newComparison(in), []ssa.Value{in.X, in.Y}, difference}}
	case is(in, types.IsBoolean) && !isNil(in.X) && !isNil(in.Y) && !is(in.X, types.IsBoolean|types.IsComplex): // of strings, structs and so on
		return e.one(opaqueProbe, digest, in.X, in.Y)
	case divisor != nil && is(in, types.IsInteger):
		return e.one(divisionProbe, func(in []reflect.Value) sample {
			return sample{value: number(in[0]), divisor: min(max(divisor(number(in[1])), 1), 1<<53)}
		}, in.X, in.Y)
	}
	return nil
}

func (e *emitter) newComparison(in *ssa.BinOp) *probe {
	p := e.newProbe(comparisonProbe)
	branch, ok := lastOf(in.Block()).(*ssa.If)
	if ok && branch.Cond == in {
		w, leaves := e.wayOut(branch)
		if leaves {
			p.ends, p.exit = e.header(w.loops[len(w.loops)-1]), w.exit
		}
	}
	p.ofLength = calls(in.X, "len") || calls(in.Y, "len")
	if e.Layout(in.X) == reflect.TypeFor[time.Duration]() || isRandom(in.X) || isRandom(in.Y) { // these can seem to move evenly
		p.kind = outsideProbe
	}
	return p
}

// isRandom recognises a number that is worked out from one that package rand has just drawn.
func isRandom(v ssa.Value) bool {
	switch in := v.(type) {
	case *ssa.Convert:
		return isRandom(in.X)
	case *ssa.BinOp:
		return isConstant(in.Y) && isRandom(in.X)
	}
	return strings.HasPrefix(strings.TrimLeft(calleeName(v), "(*"), "math/rand")
}

// divisors has the operators whose results move in jumps, and their period for a right operand.
var divisors = map[token.Token]func(float64) float64{
	token.QUO: math.Abs,
	token.REM: math.Abs,
	token.SHR: math.Exp2,
	token.AND: func(mask float64) float64 { return math.Exp2(math.Ceil(math.Log2(math.Abs(mask) + 1))) },
}

func (e *emitter) sampleCall(in *ssa.Call) (all []sampler) {
	switch args := in.Call.Args; {
	case calls(in, "math.Floor", "math.Ceil", "math.Trunc", "math.Mod"):
		return e.one(divisionProbe, rounding, args...)
	case calls(in, "min", "max") && is(in, types.IsInteger):
		for _, other := range args[1:] {
			all = append(all, e.one(comparisonProbe, difference, args[0], other)...)
		}
	case decidesUnseen(in):
		return e.one(opaqueProbe, digest, e.Arguments(in.Common())...)
	}
	return all
}

// decidesUnseen recognises a compiled function whose result may steer the code, as that of sort.SearchInts or
// strings.HasSuffix may. A float or a string steers only through a later instruction, which has its own probe.
func decidesUnseen(call *ssa.Call) bool {
	callee := foreignCallee(call.Common())
	if callee == nil || callee.Pkg().Path() == "math" || callee.Pkg().Path() == "time" && !is(call, types.IsBoolean) {
		return false
	}
	var steers func(ssa.Value) bool
	steers = func(result ssa.Value) bool {
		return slices.ContainsFunc(*result.Referrers(), func(user ssa.Instruction) bool {
			switch user := user.(type) {
			case *ssa.Extract:
				return steers(user)
			case *ssa.MakeInterface: // as for printing
				return false
			}
			return is(result, types.IsBoolean|types.IsInteger)
		})
	}
	return steers(call)
}

// rounding samples a float, and perhaps the divisor that it is rounded to. Both are scaled up to be like integers.
func rounding(in []reflect.Value) sample {
	const scale = 1 << 20
	s := sample{value: in[0].Float() * scale, divisor: scale}
	if len(in) > 1 {
		s.divisor *= math.Abs(in[1].Float())
	}
	if !(math.Abs(s.value) < 1<<53 && s.divisor >= 1 && s.divisor < 1<<53) { // or NaN
		return sample{divisor: 1}
	}
	return s
}

// sampleQueue finds q[1:]. The tensors that it drops are kept until an append runs out of room, and only seem to pile up.
func (e *emitter) sampleQueue(in *ssa.Slice) []sampler {
	if in.Low == nil || !isSlice(in.X) || !rt.Leads(e.Layout(in.X)) {
		return nil
	}
	room := e.one(comparisonProbe, func(in []reflect.Value) sample { return sample{value: float64(in[0].Cap() - in[0].Len())} }, in.X)
	room[0].probe.ofLength = true
	return room
}

func (e *emitter) newCounter(v ssa.Value) *probe {
	if !is(v, types.IsInteger) {
		return e.newProbe(amountProbe)
	}
	return e.newProbe(counterProbe)
}

// isRecord recognises a slice with no tensors, such as a history of residuals. A skip can lengthen that.
func (e *emitter) isRecord(v ssa.Value) bool { return isSlice(v) && !rt.Leads(e.Layout(v)) }

// probeCounter finds n++, s.t += dt, history = append(history, r) and their kin.
func (e *emitter) probeCounter(in *ssa.Store) {
	var old ssa.Value
	switch v := in.Val.(type) {
	case *ssa.BinOp:
		if (v.Op == token.ADD || v.Op == token.SUB) && is(v, types.IsInteger|types.IsFloat) {
			old = v.X
		}
	case *ssa.Call:
		if calls(v, "append") && e.isRecord(v) {
			old = v.Call.Args[0]
		}
	}
	_, isElement := in.Addr.(*ssa.IndexAddr)
	load, ok := old.(*ssa.UnOp)
	if !ok || load.Op != token.MUL || isElement {
		return
	}
	p := e.newCounter(in.Val)
	e.perform(func(g *goroutine, f *rt.Frame, in []reflect.Value) {
		if !in[0].IsNil() {
			for _, l := range g.loops(f) {
				l.counters[p] = counter{place: in[0].Elem()}
			}
		}
	}, in.Addr)
}
