package lower

import (
	"fmt"
	"go/token"
	"os"
	"reflect"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/rt"
)

// builtins are the built-in functions that are natives. Each gives its result, or the invalid value.
var builtins = map[string]func(frame *rt.Frame, in []reflect.Value) reflect.Value{
	"append": func(frame *rt.Frame, in []reflect.Value) reflect.Value { return frame.Append(in[0], in[1]) },
	"copy": func(frame *rt.Frame, in []reflect.Value) reflect.Value {
		return reflect.ValueOf(frame.Copy(in[0], in[1]))
	},
	"clear":   statement(func(frame *rt.Frame, in []reflect.Value) { frame.Clear(in[0]) }),
	"delete":  statement(func(frame *rt.Frame, in []reflect.Value) { frame.SetKey(in[0], in[1], reflect.Value{}, true) }),
	"close":   statement(closeChannel),
	"panic":   statement(func(_ *rt.Frame, in []reflect.Value) { panic(in[0].Interface()) }),
	"print":   statement(func(_ *rt.Frame, in []reflect.Value) { printValues(in, "", "") }),
	"println": statement(func(_ *rt.Frame, in []reflect.Value) { printValues(in, " ", "\n") }),
	"recover": func(frame *rt.Frame, _ []reflect.Value) reflect.Value {
		return reflect.ValueOf(new(frame.Recover())).Elem()
	},

	"ssa:deferstack": func(frame *rt.Frame, _ []reflect.Value) reflect.Value { return reflect.ValueOf(frame) },
	"ssa:wrapnilchk": func(_ *rt.Frame, in []reflect.Value) reflect.Value {
		if in[0].IsNil() {
			rt.NilPointer()
		}
		return in[0]
	},
}

func statement(run func(*rt.Frame, []reflect.Value)) func(*rt.Frame, []reflect.Value) reflect.Value {
	return func(frame *rt.Frame, in []reflect.Value) reflect.Value {
		run(frame, in)
		return reflect.Value{}
	}
}

func closeChannel(frame *rt.Frame, in []reflect.Value) {
	in[0].Close()
	frame.Changed(rt.ChannelOperation)
}

func (f *function) emitBuiltin(in *ssa.Call, builtin *ssa.Builtin) {
	name, results := builtin.Name(), f.registersOf(in)
	if f.emitInlineBuiltin(in, name) {
		return
	}
	run, args := builtins[name], in.Call.Args
	lent, isLent := f.lent[in.Common()]
	if isLent {
		run, args = appendElements, lent
	}
	f.setSite(f.here())
	if name == "close" {
		f.invoke((*rt.Frame).FlushIfGuarded, frame)
	}
	f.act(results, f.uses(args...), func(frame *rt.Frame, in []reflect.Value) reflect.Value {
		result := run(frame, in)
		if len(results) == 0 || result.Type() == results[0].typ {
			return result
		}
		return result.Convert(results[0].typ)
	})
	if isLent {
		f.shortcut(bindAppend, 0)
	} else if name == "append" || name == "copy" {
		f.shortcut(bindCopy, 0)
	}
}

// emitInlineBuiltin takes those that only read their arguments, and cannot be deferred. It reports whether this is one.
func (f *function) emitInlineBuiltin(in *ssa.Call, name string) bool {
	part := func(offset uintptr) {
		f.assign(f.use(in), op{code: opPart, number: int(offset)}, f.use(in.Call.Args[0]))
	}
	switch name {
	case "len", "cap":
		t, measure, offset := f.layout(in.Call.Args[0].Type()), reflect.Value.Len, wordSize
		if name == "cap" {
			measure, offset = reflect.Value.Cap, 2*wordSize
		}
		if classOf(t) == headerClass {
			part(offset)
		} else {
			f.compute(in, f.uses(in.Call.Args...), func(in []reflect.Value) reflect.Value { return reflect.ValueOf(measure(in[0])) })
		}
	case "real":
		part(0)
	case "imag":
		part(f.use(in).typ.Size())
	case "complex":
		f.assign(f.use(in), op{code: opNative, bind: bindComplex}, f.uses(in.Call.Args...)...)
	case "min", "max":
		best, operator := f.use(in.Call.Args[0]), map[string]token.Token{"min": tokenMin, "max": tokenMax}[name]
		for _, next := range f.uses(in.Call.Args[1:]...) {
			better := f.temporary(best.typ)
			f.assign(better, op{code: opNative, operator: operator, bind: (*assembler).arithmetic}, best, next)
			best = better
		}
		f.move(f.use(in), best)
	default:
		return false
	}
	return true
}

// builtinAsFunction gives a func value for go or defer, which takes the frame and then args.
func (f *function) builtinAsFunction(builtin *ssa.Builtin, args []operand) operand {
	run, parameters := builtins[builtin.Name()], []reflect.Type{frameType}
	for _, arg := range args {
		parameters = append(parameters, arg.typ)
	}
	return f.symbol(reflect.MakeFunc(reflect.FuncOf(parameters, nil, false), func(in []reflect.Value) []reflect.Value {
		run(frameIn(in).OnThisGoroutine(), in[1:])
		return nil
	}))
}

func appendElements(frame *rt.Frame, in []reflect.Value) reflect.Value {
	more := reflect.Zero(in[0].Type())
	if len(in) > 1 && in[1].Kind() == reflect.Struct { // whose layout may not be a compiled slice's element type
		more = reflect.Zero(reflect.SliceOf(in[1].Type()))
	}
	return frame.Append(in[0], reflect.Append(more, in[1:]...))
}

func printValues(values []reflect.Value, separator, end string) {
	texts := make([]string, len(values))
	for i, v := range values {
		switch {
		case v.CanInt():
			texts[i] = fmt.Sprint(v.Int()) // not by its String method
		case v.CanUint():
			texts[i] = fmt.Sprint(v.Uint())
		case v.Kind() == reflect.Slice:
			texts[i] = fmt.Sprintf("[%d/%d]%#x", v.Len(), v.Cap(), v.Pointer())
		case v.Kind() == reflect.Pointer, v.Kind() == reflect.Map, v.Kind() == reflect.Chan, v.Kind() == reflect.Func:
			texts[i] = fmt.Sprintf("%#x", v.Pointer())
		case v.Kind() == reflect.Interface && v.IsNil():
			texts[i] = "(0x0,0x0)"
		default:
			texts[i] = fmt.Sprint(v)
		}
	}
	fmt.Fprint(os.Stderr, strings.Join(texts, separator)+end)
}
