package estimate

import (
	"go/token"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gokernel/internal/lazy"
	"gokernel/interp/internal/rt"
)

// These match the full names of compiled functions. Any other function can have an effect only through its arguments.
var (
	printing = lazy.Regexp(`^(fmt\.Print.*|log\.(Print|Fatal|Panic).*|log/slog\.(Debug|Info|Warn|Error|Log).*)$`)
	acting   = lazy.Regexp(`^(os\.(Ch.*|Clearenv|CopyFS|Create.*|Lchown|Link|Mkdir.*|OpenFile|Remove.*|Rename|Setenv|StartProcess|Symlink|Truncate|Unsetenv|WriteFile)` +
		`|io/ioutil\.(Temp.*|WriteFile)|os/exec\.Command.*|(os/signal|syscall)\..*|net\.(Dial|Listen).*|net/http\.(Get|Head|Post|Listen|Serve|Handle).*` +
		`|\(\*net/http\.Client\)\..*|fmt\.Scan.*|(log|log/slog|runtime/debug)\.Set.*|math/rand\.Seed|\(\*gonum.org/v1/plot\.Plot\)\.Save)$`)
	hearing = lazy.Regexp(`^(gokernel/tensor\.Load.*|.*/rt\.Resume|\(?\*?(os|io|bufio|net|encoding)[./].*)$`)
)

// probeEffects finds what an estimate cannot take back, and what makes its loops unforeseeable.
func (e *emitter) probeEffects(instruction ssa.Instruction) {
	const channel = "the use of an older channel"
	switch in := instruction.(type) {
	case *ssa.Send:
		e.probeUse(channel, in.Chan)
	case *ssa.UnOp:
		if in.Op != token.ARROW {
			return
		}
		e.probeUse(channel, in.X)
	case *ssa.Select:
		for _, state := range in.States {
			e.probeUse(channel, state.Chan)
		}
		if !in.Blocking { // it only looks for a request to stop
			return
		}
	case ssa.CallInstruction:
		builtin, ok := in.Common().Value.(*ssa.Builtin)
		if ok && builtin.Name() == "close" {
			e.probeUse(channel, in.Common().Args...)
		} else if ok && strings.HasPrefix(builtin.Name(), "print") {
			e.probeCause(printedOutput)
		}
		if !e.probeCallee(in.Common()) {
			return
		}
	default:
		return
	}
	p := e.newProbe(outsideProbe)
	e.perform(func(g *goroutine, f *rt.Frame, _ []reflect.Value) {
		g.spend(outsideSteps)
		g.observe(f, p, sample{})
	})
}

// probeCallee finds the effects of a call, and reports whether the callee brings news from outside.
func (e *emitter) probeCallee(call *ssa.CallCommon) (hears bool) {
	switch callee := compiledCallee(call); {
	case call.IsInvoke():
		e.probeUse("the method "+call.Method.Name(), call.Value)
	case callsValue(call):
		e.probeUse("a closure from a compiled package", call.Value)
		e.probeFunctionValue(call.Value)
	case callee == nil:
	default:
		if printing().MatchString(callee.FullName()) {
			e.probeCause(printedOutput)
		} else if acting().MatchString(callee.FullName()) {
			e.probeCause(shortName(callee))
		} else if foreignCallee(call) != nil {
			e.probeUse(shortName(callee), e.Arguments(call)...)
		}
		return hearing().MatchString(callee.FullName())
	}
	return false
}

// probeFunctionValue looks, as the call is made, for an acting function behind a variable, as in remove := os.Remove.
func (e *emitter) probeFunctionValue(callee ssa.Value) {
	e.SetSite()
	e.perform(func(g *goroutine, f *rt.Frame, in []reflect.Value) {
		name := runtimeName(in[0])
		if acting().MatchString(name) {
			g.cause(f, name)
		}
	}, callee)
}

func (e *emitter) probeCause(what string) {
	e.SetSite()
	e.perform(func(g *goroutine, f *rt.Frame, _ []reflect.Value) { g.cause(f, what) })
}

func (e *emitter) probeUse(what string, values ...ssa.Value) {
	references := slices.DeleteFunc(slices.Clone(values), func(v ssa.Value) bool {
		t := e.Layout(v)
		return t == rt.TensorType || !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Chan, reflect.Func}, t.Kind())
	})
	if len(references) > 0 {
		e.SetSite()
		e.perform(func(g *goroutine, f *rt.Frame, in []reflect.Value) { g.use(f, what, in) }, references...)
	}
}
