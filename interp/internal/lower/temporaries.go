package lower

import (
	"go/types"
	"maps"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

// This file empties the registers that a long native is done with. A tensor that has escaped the counting is
// freed by a collection, and a stale register would hide it from that for as long as the native runs.

type registerSet map[operand]bool

// A forgetter empties the dead registers before each op that may collect, and at each jump. An inert loop does so only as it ends.
type forgetter struct {
	*function
	liveAtBlock map[int]registerSet
	liveAtOp    map[*op]registerSet // of those that may collect
}

// findInertCode finds the loops, or the whole function, that get no new tensor and so need not pay for emptying.
func (f *function) findInertCode() {
	if f.isInert = !slices.ContainsFunc(f.source.Blocks, f.mayGetTensors); !f.isInert {
		f.inertLoops = f.outermostLoops(func(l *Loop) bool {
			return !slices.ContainsFunc(slices.Collect(maps.Keys(l.Blocks)), f.mayGetTensors)
		})
	}
}

// mayGetTensors counts those in a container too, if a call or a channel gives that.
func (f *function) mayGetTensors(block *ssa.BasicBlock) bool {
	leads := func(t types.Type) bool { return t != nil && rt.Leads(f.layout(t)) }
	return slices.ContainsFunc(block.Instrs, func(in ssa.Instruction) bool {
		v, ok := in.(ssa.Value)
		return f.touchesTensors(in) || ok && f.isSafepoint(in) && len(*v.Referrers()) > 0 && slices.ContainsFunc(components(v.Type()), leads)
	})
}

// mayCollectFrom marks the first op since there were that many.
func (f *function) mayCollectFrom(start int) {
	if start < len(f.ops) {
		f.ops[start].mayCollect = true
	}
}

// forgetTemporaries gives the blocks of a native with the ops added that empty registers.
func (f *function) forgetTemporaries(blocks map[int][]op, entry int) map[int][]op {
	if f.isInert {
		return blocks
	}
	t := forgetter{f, map[int]registerSet{}, map[*op]registerSet{}}
	t.findLive(blocks, entry)
	result, ofLoop := map[int][]op{}, map[*Loop]registerSet{}
	for number, ops := range blocks {
		f.heedInterrupt()
		l := f.inertLoops[f.source.Blocks[number]]
		if l == nil {
			result[number] = t.forget(ops, t.copyOfLive(number))
			continue
		}
		if ofLoop[l] == nil {
			ofLoop[l] = t.copyOfLive(l.Header.Index)
			for block := range l.Blocks {
				t.addMentioned(ofLoop[l], blocks[block.Index])
			}
		}
		result[number] = t.forgetAtExits(ops, l, ofLoop[l])
	}
	return result
}

func (t forgetter) copyOfLive(block int) registerSet {
	live := registerSet{}
	maps.Copy(live, t.liveAtBlock[block])
	return live
}

// findLive takes each block after those that it leads to, so that only a loop needs another round.
func (t forgetter) findLive(blocks map[int][]op, entry int) {
	var seen map[int]bool
	var visit func(number int)
	changed := true
	visit = func(number int) {
		t.heedInterrupt()
		seen[number] = true
		walk(blocks[number], func(o *op, _ bool) {
			if o.code == opJump && !seen[o.number] {
				visit(o.number)
			}
		})
		if live := t.liveBefore(blocks[number], registerSet{}); len(live) > len(t.liveAtBlock[number]) {
			t.liveAtBlock[number], changed = live, true
		}
	}
	for changed {
		seen, changed = map[int]bool{}, false
		visit(entry)
	}
}

// liveBefore takes the registers that are live after some ops, and changes that set.
func (t forgetter) liveBefore(ops []op, live registerSet) registerSet {
	for i := len(ops) - 1; i >= 0; i-- {
		o := &ops[i]
		if o.code == opJump {
			live = t.copyOfLive(o.number)
		} else if o.body != nil { // which may not run
			maps.Copy(live, t.liveBefore(o.body, registerSet{}))
		}
		for _, x := range o.results {
			delete(live, x)
		}
		t.add(live, o.args)
		if o.mayCollect {
			t.liveAtOp[o] = maps.Clone(live)
		}
	}
	return live
}

// add passes over the operands from which no tensor can be reached.
func (t forgetter) add(set registerSet, operands []operand) {
	for _, x := range operands {
		if x != frame && rt.Leads(x.typ) && !t.constantIn(x).IsValid() {
			set[x] = true
		}
	}
}

func (t forgetter) addMentioned(set registerSet, ops []op) {
	walk(ops, func(o *op, _ bool) {
		t.add(set, o.args)
		t.add(set, o.results)
	})
}

// forget takes the registers that may be filled as some ops begin, and changes that set.
func (t forgetter) forget(ops []op, filled registerSet) (result []op) {
	for i, o := range ops {
		live, empties := t.liveAtOp[&ops[i]]
		if o.code == opJump {
			live, empties = t.liveAtBlock[o.number], true
		}
		if empties {
			result = appendEmptying(result, filled, live)
			maps.DeleteFunc(filled, func(x operand, _ bool) bool { return !live[x] })
		}
		if o.code == opBranch {
			o.body = t.forget(o.body, maps.Clone(filled))
		} else {
			t.addMentioned(filled, ops[i:i+1])
		}
		result = append(result, o)
	}
	return result
}

// forgetAtExits is forget for the ops of an inert loop.
func (t forgetter) forgetAtExits(ops []op, l *Loop, filled registerSet) (result []op) {
	for _, o := range ops {
		if o.code == opBranch {
			o.body = t.forgetAtExits(o.body, l, filled)
		} else if o.code == opJump && !l.Blocks[t.source.Blocks[o.number]] {
			result = appendEmptying(result, filled, t.liveAtBlock[o.number])
		}
		result = append(result, o)
	}
	return result
}

// appendEmptying adds an op for the registers that are filled and not live, if there are any.
func appendEmptying(ops []op, filled, live registerSet) []op {
	var dead []operand
	for x := range filled {
		if !live[x] {
			dead = append(dead, x)
		}
	}
	if len(dead) == 0 {
		return ops
	}
	return append(ops, op{code: opNative, bind: func(a *assembler, _ *op) closure {
		var stale references
		for _, x := range dead {
			stale.add(a, x)
		}
		return stale.empty
	}})
}

// references lists registers that refer to memory.
type references struct {
	pointers []uintptr
	others   []slot
}

func (l *references) add(a *assembler, o operand) {
	switch offset := a.offsets[o]; classOf(o.typ) {
	case plainClass:
	case otherClass:
		l.others = append(l.others, a.slot(o))
	case interfaceClass:
		l.pointers = append(l.pointers, offset+wordSize)
	default:
		l.pointers = append(l.pointers, offset)
	}
}

func (l *references) isEmpty() bool { return len(l.pointers)+len(l.others) == 0 }

// empty lets go of what the registers refer to. They must be assigned before they are next read.
func (l *references) empty(r registers) {
	for _, offset := range l.pointers {
		*at[unsafe.Pointer](r, offset) = nil
	}
	for i := range l.others {
		l.others[i].value(r).SetZero()
	}
}
