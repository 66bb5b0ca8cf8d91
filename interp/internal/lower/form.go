package lower

import (
	"go/token"
	"reflect"

	"gokernel/interp/internal/rt"
)

// This file has the typed form: what the lowering makes of a function. yaegi's text (text.go) and the
// natives (routine.go) are both made from it, and neither knows of package ssa.

// An operand is a register or a constant.
type operand struct {
	text  string // its name
	typ   reflect.Type
	fixed bool // a symbol, on which yaegi would fold an operation while compiling
}

func (o operand) String() string { return o.text }

var (
	frameType = reflect.TypeFor[*rt.Frame]()
	frame     = operand{text: "frame", typ: frameType}
	boolType  = reflect.TypeFor[bool]()
	anyType   = reflect.TypeFor[any]()
	intType   = reflect.TypeFor[int]()
)

type opcode uint8

// In the comments, r is the result, and x and y are the arguments.
const (
	// These are one statement of Go each, for yaegi or for a closure.
	opMove    opcode = iota // r = x
	opBinary                // r = x operator y, on numbers, bools and strings
	opUnary                 // r = operator x
	opConvert               // r = T(x), between numbers
	opLoad                  // r = *x
	opSite                  // frame.Site = number
	opCall                  // results = x(y...)

	// These end a batch.
	opInvoke // opCall, which yaegi makes itself unless it is in a region
	opBranch // if x { body }, which ends with a jump
	opJump   // to the block with that number
	opReturn

	// These are always native.
	opField   // r = &x.field, whose offset is number
	opElement // r = &x[y]
	opPart    // r = the part of x whose offset is number
	opStore   // *x = y, for a plain value; its action, if it has one, logs the place
	opPoll    // if there is an interrupt { body }. One with an x adds 1 to that, and heeds a checkpoint too.
	opNative
)

// An op is one instruction.
type op struct {
	code          opcode
	results, args []operand
	operator      token.Token
	number        int
	site          int  // where its check fails
	body          []op // of a branch, or of a native that is a condition
	mayCollect    bool // it begins the code of an instruction or a back edge that may flush

	// A native has one of these, which get the arguments as reflect values, or bind, or both.
	do   action
	call func(in []reflect.Value) []reflect.Value
	bind binder
}

// An action does a native's work. It must not keep in, and gives the zero Value if there is no result.
type action func(frame *rt.Frame, in []reflect.Value) reflect.Value

// A binder makes a native's closure, once its operands have places. If the op has an action too, the
// closure can take the common case, and leave the rest to [assembler.general].
type binder func(a *assembler, o *op) closure

// onlySetsRegisters reports whether an op is known to change no memory, and never to fail.
func (o *op) onlySetsRegisters() bool {
	return o.code <= opLoad && !canFail(o.operator) || o.code == opPart || o.code == opBranch || o.code == opJump
}

// walk visits the ops and all that are nested in them.
func walk(ops []op, visit func(o *op, nested bool)) {
	for i := range ops {
		visit(&ops[i], false)
		if body := ops[i].body; body != nil {
			walk(body, func(o *op, _ bool) { visit(o, true) })
		}
	}
}
