package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/stride"
)

// These go by the full names of compiled functions. Any other can have an effect only through its arguments.
var (
	printing = regexp.MustCompile(`^(fmt\.Print.*|log\.(Print|Fatal|Panic).*|log/slog\.(Debug|Info|Warn|Error|Log).*)$`)
	acting   = regexp.MustCompile(`^(os\.(Ch.*|Clearenv|CopyFS|Create.*|Lchown|Link|Mkdir.*|OpenFile|Remove.*|Rename|Setenv|StartProcess|Symlink|Truncate|Unsetenv|WriteFile)` +
		`|io/ioutil\.(Temp.*|WriteFile)|os/exec\.Command.*|(os/signal|syscall)\..*|net\.(Dial|Listen).*|net/http\.(Get|Head|Post|Listen|Serve|Handle).*` +
		`|\(\*net/http\.Client\)\..*|time\.AfterFunc|fmt\.Scan.*|(log|log/slog|runtime/debug)\.Set.*|math/rand\.Seed|\(\*gonum.org/v1/plot\.Plot\)\.Save)$`)
	hearing = regexp.MustCompile(`^(gokernel/tensor\.Load.*|\(?\*?(os|io|bufio|net|encoding)[./].*)$`)
)

// probeEffects finds what an estimate cannot take back, and what makes its loops unforeseeable.
func (f *function) probeEffects(instruction ssa.Instruction) {
	const channel = "the use of an older channel"
	switch in := instruction.(type) {
	case *ssa.Send:
		f.probeUse(channel, in.Chan)
	case *ssa.UnOp:
		if in.Op != token.ARROW {
			return
		}
		f.probeUse(channel, in.X)
	case *ssa.Select:
		for _, state := range in.States {
			f.probeUse(channel, state.Chan)
		}
		if !in.Blocking { // it only looks for a request to stop
			return
		}
	case ssa.CallInstruction:
		if builtin, ok := in.Common().Value.(*ssa.Builtin); ok && builtin.Name() == "close" {
			f.probeUse(channel, in.Common().Args...)
		} else if ok && strings.HasPrefix(builtin.Name(), "print") {
			f.probeCause(rt.Printing)
		}
		if !f.probeCompiledCall(in) {
			return
		}
	default:
		return
	}
	f.sample(f.newProbe(stride.Outside), func([]reflect.Value) stride.Sample { return stride.Sample{} })
}

// probeCompiledCall reports whether the callee brings news from outside.
func (f *function) probeCompiledCall(in ssa.CallInstruction) (hears bool) {
	call := in.Common()
	args, isLent := f.lent[call]
	if !isLent {
		args = call.Args
	}
	if call.IsInvoke() {
		f.probeUse("the method "+call.Method.Name(), call.Value)
		return false
	}
	callee := calleeOf(call)
	switch call.Value.(type) {
	case *ssa.Function, *ssa.Builtin, *ssa.MakeClosure:
	default:
		f.probeUse("a closure from a compiled package", call.Value)
		f.probeFunctionValue(call.Value)
	}
	if callee == nil || gotype.Interpreted(callee) {
		return false
	}
	switch name, short := callee.FullName(), shortName(callee); {
	case printing.MatchString(name):
		f.probeCause(rt.Printing)
	case acting.MatchString(name):
		f.probeCause(short)
	case !strings.HasPrefix(packageOf(callee), "gokernel/"):
		f.probeUse(short, args...)
	}
	return hearing.MatchString(callee.FullName())
}

// probeFunctionValue looks, as the call is made, for a compiled function that acts behind a variable.
func (f *function) probeFunctionValue(callee ssa.Value) {
	f.setSite(f.here())
	f.perform(f.uses(callee), func(frame *rt.Frame, in []reflect.Value) {
		if name := runtime.FuncForPC(in[0].Pointer()).Name(); acting.MatchString(name) {
			frame.Cause(name)
		}
	})
}

func shortName(function *types.Func) string {
	if receiver := gotype.Receiver(function); receiver != nil {
		return function.Pkg().Name() + "." + receiver.Obj().Name() + "." + function.Name()
	}
	return function.Pkg().Name() + "." + function.Name()
}

func (f *function) probeCause(what string) {
	f.setSite(f.here())
	f.perform(nil, func(frame *rt.Frame, _ []reflect.Value) { frame.Cause(what) })
}

func (f *function) probeUse(what string, values ...ssa.Value) {
	references := slices.DeleteFunc(f.uses(values...), func(o operand) bool {
		return o.typ == rt.TensorType || !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Chan, reflect.Func}, o.typ.Kind())
	})
	if len(references) > 0 {
		f.setSite(f.here())
		f.perform(references, func(frame *rt.Frame, in []reflect.Value) { frame.Use(what, in) })
	}
}
