package lower

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

func (f *function) emitMakeChan(in *ssa.MakeChan) {
	t := f.layout(in.Type())
	f.setSite(f.here())
	f.compute(in, f.uses(in.Size), func(in []reflect.Value) reflect.Value {
		return mirror.Reinterpret(rt.MakeChan(t.Elem(), rt.Int(in[0])), t)
	})
}

func (f *function) emitSend(in *ssa.Send) {
	f.perform(f.uses(in.Chan, in.X), func(frame *rt.Frame, in []reflect.Value) {
		frame.Select([]reflect.SelectCase{{Dir: reflect.SelectSend, Chan: in[0], Send: in[1]}}, true)
	})
}

func (f *function) emitReceive(in *ssa.UnOp) {
	commaOK := in.CommaOk
	f.native(f.registersOf(in), withFrame(f.use(in.X)), func(in []reflect.Value) []reflect.Value {
		_, value, ok := frameIn(in).Select([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: in[1]}}, true)
		return withOK(value, ok, commaOK)
	})
}

// emitSelect gives the chosen case, whether it received, and a value for each receiving case.
func (f *function) emitSelect(in *ssa.Select) {
	args, blocks := withFrame(), in.Blocking
	var directions []reflect.SelectDir
	for _, state := range in.States {
		if state.Dir == types.SendOnly {
			directions, args = append(directions, reflect.SelectSend), append(args, f.uses(state.Chan, state.Send)...)
		} else {
			directions, args = append(directions, reflect.SelectRecv), append(args, f.use(state.Chan))
		}
	}
	f.native(f.registersOf(in), args, func(in []reflect.Value) []reflect.Value {
		cases, rest := make([]reflect.SelectCase, len(directions)), in[1:]
		for i, direction := range directions {
			cases[i], rest = reflect.SelectCase{Dir: direction, Chan: rest[0]}, rest[1:]
			if direction == reflect.SelectSend {
				cases[i].Send, rest = rest[0], rest[1:]
			}
		}
		chosen, received, ok := frameIn(in).Select(cases, blocks)
		out := []reflect.Value{reflect.ValueOf(chosen), reflect.ValueOf(ok)}
		for i, c := range cases {
			switch {
			case c.Dir == reflect.SelectSend:
			case i == chosen:
				out = append(out, received)
			default:
				out = append(out, reflect.Zero(c.Chan.Type().Elem()))
			}
		}
		return out
	})
}
