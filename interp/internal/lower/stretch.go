package lower

import (
	"cmp"
	"go/token"
	"slices"

	"gokernel/interp/internal/rt"
)

// This file has the control flow of natives.

const stretchLength = 12

// A stretch is closures that run one after the other, and the way on.
type stretch struct {
	closures   [stretchLength]closure // the last count of them
	count      int
	hasEffects bool // whether those may do more than set registers
	// The commonest ends need no closure: a sum, the condition of a back edge, and a test. They come in that order.
	sum [3]uintptr // the offsets of an int and its two terms, or zeros
	poll
	less    [2]uintptr             // the offsets of two ints, or zeros
	test    func(r registers) bool // may be nil
	taken   *stretch               // follows if the test holds
	next    *stretch               // nil at a return
	results []slot
}

// A poll is an opPoll, or nothing if it is zero.
type poll struct {
	interrupted *stretch
	counter     uintptr
}

func (p *poll) isDue(r registers) bool {
	if p.counter == 0 {
		return frameOf(r).Stop.Load() == rt.Alerted
	}
	*at[int](r, p.counter)++
	return frameOf(r).Stop.Load() != 0
}

// run gives the stretch that returned. A loop over the closures would take twice as long.
func (s *stretch) run(r registers) *stretch {
	for {
		switch s.count {
		case 12:
			s.closures[0](r)
			fallthrough
		case 11:
			s.closures[1](r)
			fallthrough
		case 10:
			s.closures[2](r)
			fallthrough
		case 9:
			s.closures[3](r)
			fallthrough
		case 8:
			s.closures[4](r)
			fallthrough
		case 7:
			s.closures[5](r)
			fallthrough
		case 6:
			s.closures[6](r)
			fallthrough
		case 5:
			s.closures[7](r)
			fallthrough
		case 4:
			s.closures[8](r)
			fallthrough
		case 3:
			s.closures[9](r)
			fallthrough
		case 2:
			s.closures[10](r)
			fallthrough
		case 1:
			s.closures[11](r)
		}
		if s.sum[0] != 0 {
			*at[int](r, s.sum[0]) = *at[int](r, s.sum[1]) + *at[int](r, s.sum[2])
		}
		if s.interrupted != nil && s.isDue(r) {
			s.interrupted.run(r)
		}
		switch {
		case s.less[0] != 0 && *at[int](r, s.less[0]) < *at[int](r, s.less[1]), s.test != nil && s.test(r):
			s = s.taken
		case s.next != nil:
			s = s.next
		default:
			return s
		}
	}
}

// add gives the stretch that has got the closure, which is a new one if s is full. It ignores nil.
func (s *stretch) add(do closure) *stretch {
	if do == nil {
		return s
	}
	if s = s.dropSum(); s.count == stretchLength {
		s.next = &stretch{hasEffects: s.hasEffects}
		s = s.next
	}
	copy(s.closures[:], s.closures[1:])
	s.closures[stretchLength-1] = do
	s.count++
	return s
}

// dropSum turns the sum, if there is one, into a closure, so that more can follow it.
func (s *stretch) dropSum() *stretch {
	sum := s.sum
	if sum[0] == 0 {
		return s
	}
	s.sum = [3]uintptr{}
	return s.add(numberBinary[int64](token.ADD, sum[0], sum[1], sum[2]))
}

// absorb copies what always follows into s, as far as there is room. A short loop then is one stretch.
func (s *stretch) absorb() {
	for range stretchLength { // which ends an empty loop
		if s.taken != nil || s.next == nil || s.count+s.next.count >= stretchLength {
			return
		}
		next := *s.next
		if s.interrupted != nil && (next.hasEffects || next.interrupted != nil) {
			return
		}
		s.hasEffects, s.poll, s.less = s.hasEffects || next.hasEffects, cmp.Or(s.poll, next.poll), next.less
		for _, do := range next.closures[stretchLength-next.count:] {
			s.add(do)
		}
		if next.sum[0] != 0 {
			s.dropSum().sum = next.sum
		}
		s.test, s.taken, s.next, s.results = next.test, next.taken, next.next, next.results
	}
}

// fill gives a stretch its ops. A closure costs more to call than most do to run, so the usual sequences are fused.
func (a *assembler) fill(s *stretch, ops []op) {
	// feeds reports whether an op's result is the first argument of the next, which has that code.
	feeds := func(i int, code opcode) bool {
		return i+1 < len(ops) && ops[i+1].code == code && len(ops[i].results) == 1 && ops[i+1].args[0] == ops[i].results[0]
	}
	movesWord := func(i int) bool { return i < len(ops) && ops[i].code == opMove && isWord(ops[i].results[0].typ) }
	for _, o := range ops {
		if s.hasEffects = s.hasEffects || !o.onlySetsRegisters(); o.code == opBranch {
			break
		}
	}
	for i := 0; i < len(ops); i++ {
		if count := a.leavesOperand(ops[i:]); count > 0 {
			i += count - 1
			continue
		}
		switch o := &ops[i]; {
		case o.code == opPoll && !slices.ContainsFunc(ops[i+1:], func(o op) bool { return o.code != opMove && o.code != opJump }):
			s.poll = a.poll(o)
		case o.code == opBinary && isLoad(a.left[o.args[0]]):
			i++
			s = s.add(a.addInPlace(o, &ops[i]))
		case o.code == opJump:
			s.next = a.stretches[o.number]
		case o.code == opReturn:
			s.results = a.slots(o.args)
		case o.code == opBranch:
			if _, x, _ := a.places(o); s.test == nil && s.less[0] == 0 {
				s.test = func(r registers) bool { return *at[bool](r, x) }
			}
			s.taken, s.next = a.stretch(o.body), a.stretch(ops[i+1:])
			return
		case o.code == opBinary && feeds(i, opBranch) && o.operator == token.LSS && o.args[0].typ == intType && a.reads[o.results[0]] == 1:
			_, s.less[0], s.less[1] = a.places(o)
		case o.code == opBinary && feeds(i, opBranch) && o.operator == token.GTR && o.args[0].typ == intType && a.reads[o.results[0]] == 1:
			_, s.less[1], s.less[0] = a.places(o)
		case o.code == opBinary && o.operator == token.ADD && o.args[0].typ == intType:
			s = s.dropSum()
			s.sum[0], s.sum[1], s.sum[2] = a.places(o)
		case o.code == opBinary && feeds(i, opBranch) && a.comparison(o) != nil:
			s.test = a.comparison(o)
		case a.isAccess(ops[i:]):
			i++
			s = s.add(a.access(o, &ops[i]))
		case o.code == opSite && a.siteOfCall(ops[i+1:]) > 0:
			i += a.siteOfCall(ops[i+1:])
			s = s.add(a.call(&ops[i], o.number))
		case movesWord(i) && movesWord(i+1):
			i++
			s = s.add(a.moveTwo(o, &ops[i]))
		default:
			s = s.add(a.closure(o))
		}
	}
}

// addsInPlace reports whether three ops are *p += y.
func (a *assembler) addsInPlace(load, add, store *op) bool {
	if add.operator != token.ADD || store.code != opStore || store.args[1] != add.results[0] || a.reads[add.results[0]] != 1 {
		return false
	}
	from, to := load.args[0], store.args[0]
	return operatorsOf[sizedKind(add.results[0].typ)].addInPlace != nil &&
		(from == to || from.fixed && to.fixed && a.f.constantIn(from).Pointer() == a.f.constantIn(to).Pointer())
}

func (a *assembler) addInPlace(add, store *op) closure {
	_, _, y := a.places(add)
	var log closure
	if store.do != nil {
		log = a.general(store)
	}
	return operatorsOf[sizedKind(add.results[0].typ)].addInPlace(a.offsets[store.args[0]], y, log)
}

// siteOfCall counts the ops up to a call, if that comes next but for an op that is left to it. Otherwise it gives 0.
func (a *assembler) siteOfCall(ops []op) int {
	switch {
	case len(ops) > 0 && ops[0].code == opCall:
		return 1
	case len(ops) > 1 && ops[1].code == opCall && a.leavesOperand(ops) == 1:
		return 2
	}
	return 0
}

//go:noinline
func (a *assembler) moveTwo(first, second *op) closure {
	to, from, _ := a.places(first)
	thenTo, thenFrom, _ := a.places(second)
	return func(r registers) {
		*at[uintptr](r, to) = *at[uintptr](r, from)
		*at[uintptr](r, thenTo) = *at[uintptr](r, thenFrom)
	}
}

func (a *assembler) stretch(ops []op) *stretch {
	if len(ops) == 1 && ops[0].code == opJump {
		return a.stretches[ops[0].number]
	}
	s := &stretch{}
	a.fill(s, ops)
	a.inner = append(a.inner, s)
	return s
}

func (a *assembler) poll(o *op) poll {
	counter, _, _ := a.places(o)
	return poll{a.stretch(o.body), counter}
}

//go:noinline
func (p poll) closure() closure {
	return func(r registers) {
		if p.isDue(r) {
			p.interrupted.run(r)
		}
	}
}

// The rest are conditions, for [function.when].

func whenLogging(a *assembler, o *op) closure {
	body := a.stretch(o.body)
	return func(r registers) {
		if frameOf(r).Logging {
			body.run(r)
		}
	}
}

//go:noinline
func whenFrame(test func(*rt.Frame) bool, wanted bool) binder {
	return func(a *assembler, o *op) closure {
		body := a.stretch(o.body)
		return func(r registers) {
			if test(frameOf(r)) == wanted {
				body.run(r)
			}
		}
	}
}

// unlessQuiet sets the frame's site, and is the condition that an iteration could not end quietly.
func unlessQuiet(a *assembler, o *op) closure {
	body, site := a.stretch(o.body), o.site
	return func(r registers) {
		if frameOf(r).Site = site; !frameOf(r).EndQuietly() {
			body.run(r)
		}
	}
}

// whenCount is a condition on the op's argument, which is an int.
func whenCount(test func(int) bool) binder {
	return func(a *assembler, o *op) closure {
		_, count, _ := a.places(o)
		body := a.stretch(o.body)
		return func(r registers) {
			if test(*at[int](r, count)) {
				body.run(r)
			}
		}
	}
}
