package lower

import (
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// A Hook adds to the code of one function, through its Code. Package estimate has the only implementation.
type Hook interface {
	// Before and After are called around each instruction that has code.
	Before(ssa.Instruction)
	After(ssa.Instruction)
	// Edge is called on each jump, once the phis of its target are assigned.
	Edge(from, to *ssa.BasicBlock)
	// Branch may give a function that has the last word on the branch's condition.
	Branch(*ssa.If) func(frame *rt.Frame, condition bool) bool
}

// An origin is what Again needs of a function. It keeps nothing of the unit's code.
type origin struct {
	queued
	linker *Linker
	cell   *check.Cell
	show   func(...any)
}

// Again lowers a function a second time, and its closures with it, each with the Hook that newHook gives.
func Again(function *rt.Function, newHook func(*Code) Hook) (*rt.Function, error) {
	o := function.Origin.(origin)
	again := &rt.Function{Name: function.Name, Cell: function.Cell, Wrapper: function.Wrapper, Type: function.Type}
	program, err := o.linker.compile(o.cell, func(u *unit) {
		u.newHook, u.show = newHook, o.show
		u.enter(o.within, o.within.Decl.Name.Pos())
		u.functions[o.source], u.queue = again, append(u.queue, o.queued)
	})
	if err != nil {
		return nil, err
	}
	program.Install()
	return again, nil
}

type noHook struct{}

func (noHook) Before(ssa.Instruction)                    {}
func (noHook) After(ssa.Instruction)                     {}
func (noHook) Edge(_, _ *ssa.BasicBlock)                 {}
func (noHook) Branch(*ssa.If) func(*rt.Frame, bool) bool { return nil }

func (f *function) attachHook() {
	f.hook = noHook{}
	if f.newHook != nil {
		f.hook = f.newHook(&Code{Source: f.source, Function: f.lowered, Loops: f.loops, f: f, counts: map[ssa.Instruction]operand{}})
	}
}

// condition gives the condition of a branch, as the hook leaves it.
func (f *function) condition(branch *ssa.If) operand {
	given, decide := f.use(branch.Cond), f.hook.Branch(branch)
	if decide == nil {
		return given
	}
	decided := f.temporary(reflect.TypeFor[bool]())
	f.act([]operand{decided}, []operand{given}, func(frame *rt.Frame, in []reflect.Value) reflect.Value {
		return reflect.ValueOf(decide(frame, in[0].Bool()))
	})
	return decided
}

// Code is a function that is being lowered, as its Hook sees it. What the hook adds goes at the point that
// lowering has reached. The reflect values that an added call receives are registers, so it must not keep them.
type Code struct {
	Source   *ssa.Function
	Function *rt.Function
	Loops    map[*ssa.BasicBlock][]*Loop // around each block, outermost first

	f      *function
	counts map[ssa.Instruction]operand // see Limited
}

// Callee gives the declared function that a call names, or nil.
func Callee(call *ssa.CallCommon) *types.Func { return calleeOf(call) }

// Position is the place in the source that lowering has reached.
func (c *Code) Position() source.Position { return c.f.locate(c.f.pos) }

// Layout gives the run-time type of a value.
func (c *Code) Layout(v ssa.Value) reflect.Type { return c.f.layout(v.Type()) }

// Variable gives a pointer to a package-level variable.
func (c *Code) Variable(global *ssa.Global) reflect.Value { return c.f.constantIn(c.f.use(global)) }

// Arguments gives a call's arguments as the lowered code passes them, which may be without their slice or interface.
func (c *Code) Arguments(call *ssa.CallCommon) []ssa.Value {
	args, isLent := c.f.lent[call]
	if !isLent {
		return call.Args
	}
	return args
}

// SetSite brings the frame's line up to date.
func (c *Code) SetSite() { c.f.setSite(c.f.here()) }

// Perform adds a call of do with the values.
func (c *Code) Perform(do func(*rt.Frame, []reflect.Value), values ...ssa.Value) {
	c.f.perform(c.f.uses(values...), do)
}

// Revise adds a call of do with v and the operands, whose result replaces v.
func (c *Code) Revise(v ssa.Value, do func(*rt.Frame, []reflect.Value) reflect.Value, operands ...ssa.Value) {
	c.f.act(c.f.uses(v), append(c.f.uses(v), c.f.uses(operands...)...), do)
}

// Every adds a call of do that is made only every nth time. The counting is far cheaper than a call.
func (c *Code) Every(n int, do func(*rt.Frame, []reflect.Value)) {
	count := c.f.temporary(reflect.TypeFor[int]())
	c.f.assign(count, op{code: opBinary, operator: token.ADD}, count, c.f.symbol(reflect.ValueOf(1)))
	c.f.when(whenCount(func(count int) bool { return count == n }), func() {
		c.f.move(count, c.f.zero(intType))
		c.Perform(do)
	}, count)
}

// Limited is Perform while an instruction's count is below the limit. The result of do is the new count.
func (c *Code) Limited(at ssa.Instruction, limit int, do func(frame *rt.Frame, count int, in []reflect.Value) int, values ...ssa.Value) {
	count := c.count(at)
	c.f.when(whenCount(func(count int) bool { return count < limit }), func() {
		c.f.act([]operand{count}, append([]operand{count}, c.f.uses(values...)...), func(frame *rt.Frame, in []reflect.Value) reflect.Value {
			return reflect.ValueOf(do(frame, int(in[0].Int()), in[1:]))
		})
	}, count)
}

// Restart adds the zeroing of an instruction's count.
func (c *Code) Restart(at ssa.Instruction) { c.f.move(c.count(at), c.f.zero(intType)) }

func (c *Code) count(at ssa.Instruction) operand {
	if c.counts[at].typ == nil {
		c.counts[at] = c.f.temporary(reflect.TypeFor[int]())
	}
	return c.counts[at]
}
