package lower

import (
	"fmt"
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
	"real": func(_ *rt.Frame, in []reflect.Value) reflect.Value { return reflect.ValueOf(real(in[0].Complex())) },
	"imag": func(_ *rt.Frame, in []reflect.Value) reflect.Value { return reflect.ValueOf(imag(in[0].Complex())) },
	"complex": func(_ *rt.Frame, in []reflect.Value) reflect.Value {
		return reflect.ValueOf(complex(in[0].Float(), in[1].Float()))
	},
	"min": func(_ *rt.Frame, in []reflect.Value) reflect.Value { return extreme(in, false) },
	"max": func(_ *rt.Frame, in []reflect.Value) reflect.Value { return extreme(in, true) },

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
	if name == "len" || name == "cap" {
		f.printf("%s = %s(%s)", results[0], name, f.inRegister(f.use(in.Call.Args[0])))
		return
	}
	run, args := builtins[name], in.Call.Args
	if lent, ok := f.lent[in.Common()]; ok {
		run, args = appendElements, lent
	}
	f.setSite(f.here())
	if name == "close" {
		f.invoke((*rt.Frame).FlushIfGuarded, frame)
	}
	f.native(results, withFrame(f.uses(args...)...), func(in []reflect.Value) []reflect.Value {
		result := run(frameIn(in), in[1:])
		if len(results) == 0 {
			return nil
		}
		return []reflect.Value{result.Convert(results[0].typ)}
	})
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

func extreme(in []reflect.Value, largest bool) reflect.Value {
	best := in[0]
	for _, v := range in[1:] {
		switch {
		case v.CanInt():
			best = pick(best.Int(), v.Int(), largest)
		case v.CanUint():
			best = pick(best.Uint(), v.Uint(), largest)
		case v.CanFloat():
			best = pick(best.Float(), v.Float(), largest)
		default:
			best = pick(best.String(), v.String(), largest)
		}
	}
	return best
}

func pick[T int64 | uint64 | float64 | string](a, b T, largest bool) reflect.Value {
	if largest {
		return reflect.ValueOf(max(a, b))
	}
	return reflect.ValueOf(min(a, b))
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
