package lower

import (
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

// This file decides what runs as natives. A call from yaegi into compiled code costs more than most tensor
// operations do to record, so each native does as much as it can:
//
//   - A function is one native, and is called by other natives without reflection.
//   - So are a cell's statements, if they have no branch. Otherwise each outermost loop in them is one: a region.
//   - Of the rest, consecutive ops are one if any of them has to be: a batch.
//
// A function or a loop that touches no tensor is plain, and skips most of the counting.

// maxCrossing keeps a native's parameters and results within what package reflect allows.
const maxCrossing = 100

// findPlainCode finds the plain loops, or that the whole function is plain.
func (f *function) findPlainCode() {
	if f.isPlain = !f.hasTensors && !f.isStatements(); !f.isPlain {
		f.plainLoops = f.outermostLoops(func(l *Loop) bool { return f.canBeRegion(l, true) })
	}
}

// outermostLoops gives, for each block, the outermost of its loops that qualifies.
func (f *function) outermostLoops(qualifies func(*Loop) bool) map[*ssa.BasicBlock]*Loop {
	if f.newHook != nil { // whose counts outlast a loop
		return nil
	}
	found, tried := map[*ssa.BasicBlock]*Loop{}, map[*Loop]bool{}
	isTaken := func(block *ssa.BasicBlock) bool { return found[block] != nil }
	for _, block := range f.source.Blocks {
		for _, l := range f.loops[block] {
			if !isTaken(block) && !tried[l] && !slices.ContainsFunc(slices.Collect(maps.Keys(l.Blocks)), isTaken) && qualifies(l) {
				for member := range l.Blocks {
					found[member] = l
				}
			}
			tried[l] = true
		}
	}
	return found
}

func (f *function) isStatements() bool {
	return f.declared.Decl == f.cell.Body && f.source.Parent() == nil && f.source.Syntax() != nil
}

// inPlainCode reports whether the block being lowered will be native, with no tensor in its instructions.
func (f *function) inPlainCode() bool { return f.isPlain || f.plainLoops[f.block] != nil }

// canBeRegion reports whether a loop could be one native and, if that is asked, a plain one.
func (f *function) canBeRegion(l *Loop, plain bool) bool {
	crossing := valueSet{}
	maps.Copy(crossing, f.liveIn[l.Header])
	isOutside := func(in ssa.Instruction) bool { return !l.Blocks[in.Block()] }
	for block := range l.Blocks {
		if !l.Header.Dominates(block) {
			return false
		}
		for _, next := range block.Succs {
			for _, in := range phisOn(edge{block, next}) {
				if next == l.Header || !l.Blocks[next] {
					crossing[in.phi], crossing[in.value] = true, true
				}
			}
		}
		for _, instruction := range block.Instrs {
			if plain && f.touchesTensors(instruction) {
				return false
			}
			if v, ok := instruction.(ssa.Value); ok && slices.ContainsFunc(*v.Referrers(), isOutside) {
				crossing[v] = true
			}
			for _, v := range f.operandsOf(instruction) {
				switch v := v.(type) {
				case *ssa.Parameter, *ssa.FreeVar:
					crossing[v] = true
				case ssa.Instruction:
					crossing[v.(ssa.Value)] = crossing[v.(ssa.Value)] || isOutside(v)
				}
				if plain && crossing[v] && (f.fresh[v] || f.holdsTensors(v.Type())) {
					return false
				}
			}
		}
	}
	count := 0
	for v, crosses := range crossing {
		if crosses {
			count += 2 * len(components(v.Type())) // it may go in and come out
		}
	}
	return count <= maxCrossing
}

// A piece is a part of a function that yaegi runs: one op, or a native.
type piece struct {
	op     *op     // nil for a native
	nested []piece // the body of a branch
	batch  []op
	region *Loop
	usage
}

// usage lists the registers that some ops mention, each once.
type usage struct {
	read    []operand // whose earlier values they may use
	written []operand
	state   map[operand]uint8
}

const (
	wasRead = 1 << iota
	wasWritten
)

// note adds an op. A write that is not certain to happen leaves the earlier value, so it counts as a read too.
func (f *function) note(u *usage, o *op, uncertain bool) {
	if u.state == nil {
		u.state = map[operand]uint8{}
	}
	read := func(operands []operand) {
		for _, x := range operands {
			if u.state[x] == 0 && x != frame && !f.constantIn(x).IsValid() {
				u.state[x], u.read = wasRead, append(u.read, x)
			}
		}
	}
	if read(o.args); uncertain {
		read(o.results)
	}
	for _, x := range o.results {
		if u.state[x]&wasWritten == 0 {
			u.state[x], u.written = u.state[x]|wasWritten, append(u.written, x)
		}
	}
}

// cut divides the ops of a block.
func (f *function) cut(ops []op) (pieces []piece) {
	alone := func(o *op) {
		p := piece{op: o}
		if f.note(&p.usage, o, false); o.code == opBranch {
			p.nested = f.cut(o.body)
		}
		pieces = append(pieces, p)
	}
	var run usage
	start := 0
	endRun := func(end int) {
		if batch := ops[start:end]; slices.ContainsFunc(batch, func(o op) bool { return o.code >= opField }) {
			pieces = append(pieces, piece{batch: batch, usage: run})
		} else {
			for i := range batch {
				alone(&batch[i])
			}
		}
		start, run = end, usage{}
	}
	for i := range ops {
		if o := &ops[i]; opInvoke <= o.code && o.code <= opReturn {
			endRun(i)
			alone(o)
			start++
			continue
		}
		size := len(run.read) + len(run.written)
		walk(ops[i:i+1], func(o *op, _ bool) { size += len(o.args) + 2*len(o.results) })
		if size > maxCrossing {
			endRun(i)
		}
		walk(ops[i:i+1], func(o *op, nested bool) { f.note(&run, o, nested) })
	}
	endRun(len(ops))
	return pieces
}

// blocksOf gives the code of a region by the blocks' numbers, and the blocks outside that it jumps to.
func (f *function) blocksOf(region *Loop) (blocks map[int][]op, exits []int) {
	blocks = map[int][]op{}
	for block := range region.Blocks {
		blocks[block.Index] = f.blocks[block.Index]
		for _, next := range block.Succs {
			if !region.Blocks[next] {
				exits = append(exits, next.Index)
			}
		}
	}
	slices.Sort(exits)
	return blocks, slices.Compact(exits)
}

// becomeNative gives the function its code without yaegi, unless it is statements that branch.
func (f *function) becomeNative() bool {
	if f.isStatements() && len(f.source.Blocks) > 1 {
		return false
	}
	r := f.assemble(f.forgetTemporaries(f.blocks, 0), 0, f.parameters)
	f.lowered.Code = r.call
	if !f.isStatements() && !f.outlivesCall() {
		r.resultsRefer, r.hasTensors = slices.ContainsFunc(f.resultTypes(), rt.Refers), f.hasTensors
		r.isLeaf = f.isPlain && f.isLeaf()
		f.lowered.SetLight(r, r.isLeaf)
	}
	return true
}

// isLeaf reports whether the function needs its frame only to tell where a check has failed.
func (f *function) isLeaf() bool {
	is := !f.lowered.Refers
	for _, ops := range f.blocks {
		walk(ops, func(o *op, _ bool) {
			is = is && o.do == nil && o.call == nil && o.code != opSite && o.code != opInvoke && (o.body == nil || o.code == opBranch)
		})
	}
	return is
}

// outlivesCall reports whether the function starts or defers a call, which may need its frame later.
func (f *function) outlivesCall() bool {
	return slices.ContainsFunc(f.source.Blocks, func(block *ssa.BasicBlock) bool {
		return slices.ContainsFunc(block.Instrs, func(instruction ssa.Instruction) bool {
			switch instruction.(type) {
			case *ssa.Defer, *ssa.RunDefers, *ssa.Go: // the body of a range over a function may be what defers
				return true
			}
			return false
		})
	})
}

func typesOf(operands []operand) (all []reflect.Type) {
	for _, o := range operands {
		all = append(all, o.typ)
	}
	return all
}
