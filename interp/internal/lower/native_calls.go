package lower

import (
	"reflect"
	"runtime"
	"unsafe"

	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
	"gokernel/tensor"
)

// This file has the closures that make calls, each in the cheapest way that its callee allows.

// A lightCall passes registers straight to a native function, and takes its results back.
type lightCall struct {
	args    []argument
	results []slot
}

// An argument is a register. A word may instead be where that points, and may have a constant added.
type argument struct {
	offset    uintptr
	shift     uint
	isPointer bool
}

func (a *assembler) lightCall(results, args []operand) *lightCall {
	c := &lightCall{results: a.slots(results)}
	for _, arg := range args {
		var passed argument
		if passed.offset, passed.isPointer = a.source(arg); !passed.isPointer {
			passed.offset, passed.shift = a.shifted(arg)
		}
		c.args = append(c.args, passed)
	}
	return c
}

// finish passes the arguments, which are the callee's last parameters, and runs it in a frame that has begun.
func (c *lightCall) finish(r registers, n *routine, inner registers) {
	parameters := n.parameters[len(n.parameters)-len(c.args):]
	for i := range c.args {
		switch arg, p := &c.args[i], &parameters[i]; {
		case arg.isPointer:
			*at[uint](inner, p.offset) = **at[*uint](r, arg.offset)
		case p.isWord:
			*at[uint](inner, p.offset) = *at[uint](r, arg.offset) + arg.shift
		default:
			p.copy(unsafe.Add(inner, p.offset), unsafe.Add(r, arg.offset))
		}
	}
	results := n.entry.run(inner).results
	for i := range c.results {
		if to, from := &c.results[i], results[i].offset; to.isWord {
			*at[uintptr](r, to.offset) = *at[uintptr](inner, from)
		} else {
			to.copy(unsafe.Add(r, to.offset), unsafe.Add(inner, from))
		}
	}
	switch {
	case n.isLeaf:
	case n.hasTensors:
		frameOf(inner).Return(gather(inner, n.valuesAt, results))
	default:
		if n.resultsRefer && !frameOf(inner).IsDirect() {
			frameOf(inner).Share(gather(inner, n.valuesAt, results))
		}
		frameOf(inner).End()
	}
	if !n.isEmpty() {
		n.empty(inner)
	}
}

func (n *routine) capture(r registers, c *rt.Closure) {
	for i, captured := range c.Captured {
		n.parameters[1+i].set(r, captured)
	}
}

// call is opCall. It sets the frame's site first, unless that is -1.
func (a *assembler) call(o *op, site int) closure {
	_, callee, _ := a.places(o)
	t, args, results, valuesAt := o.args[0].typ, a.slots(o.args), a.slots(o.results), a.routine.valuesAt
	compiled := a.callByRegisters(o)
	if compiled == nil {
		compiled = func(r registers) {
			in := gather(r, valuesAt, args)
			scatter(r, results, rt.Call{Function: in[0], Args: in[1:]}.Run())
		}
	}
	if function := a.f.constantIn(o.args[0]); function.IsValid() && !rt.IsLowered(function) {
		if site < 0 {
			return compiled
		}
		return func(r registers) {
			frameOf(r).Site = site
			compiled(r)
		}
	}
	source, isPointer := a.source(o.args[0])
	heavy := func(r registers, function unsafe.Pointer) {
		if c := rt.ClosureAt(function); c != nil && c.Function.Type == t {
			scatter(r, results, frameOf(r).Call(c, gather(r, valuesAt, args[1:])))
			return
		}
		*at[unsafe.Pointer](r, callee) = function
		compiled(r)
		if isPointer {
			*at[unsafe.Pointer](r, callee) = nil
		}
	}
	light, operands := a.lightCall(o.results, o.args[1:]), inTurn(a.leftTo(o))
	return func(r registers) {
		if site >= 0 {
			frameOf(r).Site = site
		}
		function := *at[unsafe.Pointer](r, source)
		if isPointer {
			function = *(*unsafe.Pointer)(function)
		}
		if c := rt.ClosureAt(function); c != nil {
			if inner := frameOf(r).Begin(c); inner != nil {
				n := c.Function.Light.(*routine)
				n.capture(inner, c)
				light.finish(r, n, inner)
				return
			}
		}
		operands(r)
		heavy(r, function)
	}
}

// lightly gives a callback that takes ints and returns a bool as a light call, if it can be one. The compiled
// function must call it on this goroutine, before it returns, and must not recover.
func lightly(callback reflect.Value, otherwise func(i, j int) bool) func(i, j int) bool {
	c, frame := rt.ClosureOf(callback), rt.Innermost()
	if c == nil || frame == nil || c.Function.Light == nil {
		return otherwise
	}
	n := c.Function.Light.(*routine)
	parameters := n.parameters[1+len(c.Captured):]
	return func(i, j int) (holds bool) {
		rt.CallBack(func() {
			inner := frame.Begin(c)
			if inner == nil {
				holds = otherwise(i, j)
				return
			}
			n.capture(inner, c)
			*at[int](inner, parameters[len(parameters)-1].offset) = j
			*at[int](inner, parameters[0].offset) = i
			holds = *at[bool](inner, n.entry.run(inner).results[0].offset)
			if n.hasTensors {
				frameOf(inner).Return(nil)
			} else if !n.isLeaf {
				frameOf(inner).End()
			}
			n.empty(inner)
		})
		return holds
	}
}

// callMethod is a call through the interface that is the op's first argument. Its last is the frame.
//
//go:noinline
func callMethod(site *mirror.CallSite) binder {
	return func(a *assembler, o *op) closure {
		receiver, light, general := a.slot(o.args[0]), a.lightCall(o.results, o.args[1:len(o.args)-1]), a.general(o)
		hasMethods := o.args[0].typ.NumMethod() > 0
		return func(r registers) {
			target := site.Resolve(dynamicValue(r, receiver.offset, hasMethods))
			if c := rt.ClosureAt(target.Code); c != nil {
				if inner := frameOf(r).Begin(c); inner != nil {
					n := c.Function.Light.(*routine)
					if first := &n.parameters[1]; target.ByValue {
						first.copy(unsafe.Add(inner, first.offset), target.Receiver)
					} else {
						*at[unsafe.Pointer](inner, first.offset) = target.Receiver
					}
					light.finish(r, n, inner)
					return
				}
			}
			general(r)
		}
	}
}

// unlessLowered is the condition that a call of the op's argument is not plainly direct. Otherwise it tells the
// frame that it is. The site is nil unless the argument is an interface.
//
//go:noinline
func unlessLowered(site *mirror.CallSite) binder {
	return func(a *assembler, o *op) closure {
		_, callee, _ := a.places(o)
		body, hasMethods := a.stretch(o.body), site != nil && o.args[0].typ.NumMethod() > 0
		return func(r registers) {
			code := *at[unsafe.Pointer](r, callee)
			if site != nil {
				code = site.Resolve(dynamicValue(r, callee, hasMethods)).Code
			}
			if rt.ClosureAt(code) == nil {
				body.run(r)
			} else {
				frameOf(r).CallDirectly(nil)
			}
		}
	}
}

// dynamicValue gives what is in an interface. All that have methods are laid out alike.
func dynamicValue(r registers, offset uintptr, hasMethods bool) any {
	if hasMethods {
		return *at[error](r, offset)
	}
	return *at[any](r, offset)
}

// On amd64 a function takes the words of its arguments in one row of the processor's registers, and its
// floats in another, whatever their types. So one signature can stand for most, and no reflection is
// needed. The arguments stay alive in the native's registers. Only a result has to be known as a pointer.

const (
	mostWords        = 6
	mostFloats       = 4
	mostResultWords  = 3
	mostResultFloats = 2
)

// A row lists where the words and the floats of some operands are.
type row struct {
	words, floats []uintptr
	pointers      []int // among the words
}

func (a *assembler) row(operands []operand) (all row, ok bool) {
	for _, o := range operands {
		offset := a.offsets[o]
		switch c := classOf(o.typ); o.typ.Kind() {
		case reflect.Struct, reflect.Array, reflect.Complex64:
			return all, false
		case reflect.Complex128:
			all.floats = append(all.floats, offset, offset+wordSize)
		case reflect.Float32, reflect.Float64:
			all.floats = append(all.floats, offset)
		default:
			if c == interfaceClass {
				all.pointers = append(all.pointers, len(all.words)+1)
			} else if c != plainClass {
				all.pointers = append(all.pointers, len(all.words))
			}
			for i := uintptr(0); i < o.typ.Size(); i += wordSize {
				all.words = append(all.words, offset+i)
			}
		}
	}
	return all, true
}

// callByRegisters gives nil if the callee's signature does not fit.
func (a *assembler) callByRegisters(o *op) closure {
	z, callee, x := a.places(o)
	switch o.args[0].typ {
	case reflect.TypeFor[func(float64) float64](): // most of package math
		return func(r registers) { *at[float64](r, z) = (*at[func(float64) float64](r, callee))(*at[float64](r, x)) }
	case reflect.TypeFor[func(int) tensor.Index]():
		return func(r registers) { *at[tensor.Index](r, z) = (*at[func(int) tensor.Index](r, callee))(*at[int](r, x)) }
	case reflect.TypeFor[func(int, int) tensor.Index]():
		y := a.offsets[o.args[2]]
		return func(r registers) {
			*at[tensor.Index](r, z) = (*at[func(int, int) tensor.Index](r, callee))(*at[int](r, x), *at[int](r, y))
		}
	}
	in, fits := a.row(o.args[1:])
	out, fitsToo := a.row(o.results)
	switch {
	case runtime.GOARCH != "amd64", !fits, !fitsToo, len(in.words) > mostWords, len(in.floats) > mostFloats,
		len(out.words) > mostResultWords, len(out.floats) > mostResultFloats, len(out.pointers) > 1:
		return nil
	case len(in.floats) == 0 && len(o.results) == 1 && classOf(o.results[0].typ) == pointerClass:
		return callForPointer(callee, in, z)
	case len(out.pointers) == 0:
		return callAs[uintptr, uintptr, uintptr](callee, in, out)
	case out.pointers[0] == 0:
		return callAs[unsafe.Pointer, uintptr, uintptr](callee, in, out)
	case out.pointers[0] == 1:
		return callAs[uintptr, unsafe.Pointer, uintptr](callee, in, out)
	}
	return callAs[uintptr, uintptr, unsafe.Pointer](callee, in, out)
}

// callForPointer is callAs for the usual signatures of package tensor.
//
//go:noinline
func callForPointer(callee uintptr, in row, result uintptr) closure {
	var w [mostWords]uintptr
	copy(w[:], in.words)
	return func(r registers) {
		*at[unsafe.Pointer](r, result) = (*at[func(_, _, _, _, _, _ uintptr) unsafe.Pointer](r, callee))(
			*at[uintptr](r, w[0]), *at[uintptr](r, w[1]), *at[uintptr](r, w[2]), *at[uintptr](r, w[3]), *at[uintptr](r, w[4]), *at[uintptr](r, w[5]))
	}
}

//go:noinline
func callAs[A, B, C uintptr | unsafe.Pointer](callee uintptr, in, out row) closure {
	type signature = func(_, _, _, _, _, _ uintptr, _, _, _, _ float64) (A, B, C, float64, float64)
	var w [mostWords]uintptr // an offset of 0 passes the frame, which the callee ignores
	var f [mostFloats]uintptr
	var words [mostResultWords]uintptr
	var floats [mostResultFloats]uintptr
	copy(w[:], in.words)
	copy(f[:], in.floats)
	copy(words[:], out.words)
	copy(floats[:], out.floats)
	return func(r registers) {
		a, b, c, x, y := (*at[signature](r, callee))(
			*at[uintptr](r, w[0]), *at[uintptr](r, w[1]), *at[uintptr](r, w[2]), *at[uintptr](r, w[3]), *at[uintptr](r, w[4]), *at[uintptr](r, w[5]),
			*at[float64](r, f[0]), *at[float64](r, f[1]), *at[float64](r, f[2]), *at[float64](r, f[3]))
		setIfWanted(r, words[0], a)
		setIfWanted(r, words[1], b)
		setIfWanted(r, words[2], c)
		setIfWanted(r, floats[0], x)
		setIfWanted(r, floats[1], y)
	}
}

func setIfWanted[T any](r registers, offset uintptr, value T) {
	if offset != 0 {
		*at[T](r, offset) = value
	}
}
