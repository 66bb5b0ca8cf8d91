package lower

import (
	"unsafe"

	"gokernel/interp/internal/rt"
)

// This file empties the registers that a long native is done with. A tensor that has escaped the counting is
// freed by a collection, and a stale register would hide it from that for as long as the native runs.

// A phase is a run of ops with no jump and no end of a statement in it, or a whole plain loop.
type phase struct{ mentioned []operand }

// A forgetter ends each phase by emptying the registers that no other phase mentions.
type forgetter struct {
	*function
	phases map[operand]*phase // nil for a register of several
}

// forgetTemporaries gives the blocks of a native with those ops added.
func (f *function) forgetTemporaries(blocks map[int][]op, parameters []operand) map[int][]op {
	if f.isPlain {
		return blocks
	}
	t, result, ofLoop := forgetter{f, map[operand]*phase{}}, map[int][]op{}, map[*Loop]*phase{}
	t.mention(&phase{}, parameters)
	for number, ops := range blocks {
		f.heedInterrupt()
		l := f.plainLoops[f.source.Blocks[number]]
		if l == nil || ofLoop[l] == nil {
			ofLoop[l] = &phase{}
		}
		result[number] = t.divide(ops, ofLoop[l], l)
	}
	return result
}

// divide takes ops that begin in a phase, and the plain loop that they are in, or nil.
func (t forgetter) divide(ops []op, p *phase, plain *Loop) (divided []op) {
	for _, o := range ops {
		switch {
		case o.code == opBranch && plain != nil:
			o.body = t.divide(o.body, p, plain)
			divided = append(divided, o)
			continue
		case o.code == opBranch:
			o.body = append([]op{t.end(p)}, t.divide(o.body, &phase{}, nil)...)
			divided, p = append(divided, o, t.end(p)), &phase{}
			continue
		case plain == nil && (o.code == opInvoke || o.code == opJump), o.code == opJump && !plain.Blocks[t.source.Blocks[o.number]]:
			divided, p = append(divided, t.end(p)), &phase{}
		}
		walk([]op{o}, func(o *op, _ bool) {
			t.mention(p, o.args)
			t.mention(p, o.results)
		})
		divided = append(divided, o)
	}
	return divided
}

func (t forgetter) mention(p *phase, operands []operand) {
	for _, x := range operands {
		switch earlier, known := t.phases[x]; {
		case !known:
			t.phases[x], p.mentioned = p, append(p.mentioned, x)
		case earlier != p:
			t.phases[x] = nil
		}
	}
}

// end gives the op that follows a phase. It has no closure if there is nothing to empty.
func (t forgetter) end(p *phase) op {
	return op{code: opNative, bind: func(a *assembler, _ *op) closure {
		var stale references
		for _, x := range p.mentioned {
			if t.phases[x] == p && x != frame && !t.constantIn(x).IsValid() && rt.Leads(x.typ) {
				stale.add(a, x)
			}
		}
		if stale.isEmpty() {
			return nil
		}
		return stale.empty
	}}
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
