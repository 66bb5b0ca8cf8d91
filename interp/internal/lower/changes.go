package lower

import (
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"

	"gokernel/interp/internal/check"
	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// The undo log does not see what compiled code stores. This file finds the calls that may change a
// solver's state, so that an error can name them.

// These go by a function's package and name, such as sort.Slice or gokernel/nn.Step.
var (
	// drawing functions move a random generator on.
	drawing = regexp.MustCompile(`^(math/rand(/v2)?\.([^NS].*|Norm.*|Seed)|gokernel/tensor\.(Rand.*|Poisson|Seed))$`)
	// transactional functions change a model, but only if they return.
	transactional = regexp.MustCompile(`^gokernel/nn\.(Step|StepBatches|Set|SetLRScale|Load|To)$`)
	// printing functions change no state, but cannot be taken back.
	printing = regexp.MustCompile(`^(fmt\.F?[pP]rint.*|log\.\w+)$`)
	// reading functions change no state that a solver could go on from. Any other may change what it is passed.
	reading = regexp.MustCompile(`^((gokernel/.*|errors|log|math|math/cmplx|strconv|time|context)\.\w+|fmt\.(\w?[pP]rint.*|Errorf)|strings\.Join|.*\.(String|Error|Len|At|Dims))$`)
)

// tellingChanges emits a call, and tells the undo log if that may change state behind its back.
func (f *function) tellingChanges(call *ssa.CallCommon, emitCall func()) {
	callee := calleeOf(call)
	if callee == nil || callee == check.Show || gotype.Interpreted(callee) || compiledOnDemand(callee) {
		emitCall()
		return
	}
	name, called := packageOf(callee)+"."+callee.Name(), callee.Pkg().Name()+"."+callee.Name()
	if receiver := gotype.Receiver(callee); receiver != nil {
		called = callee.Pkg().Name() + "." + receiver.Obj().Name() + "." + callee.Name()
	}
	tell, what := changesOf(name, called, slices.ContainsFunc(call.Args, func(arg ssa.Value) bool { return isWritable(arg.Type()) }))
	switch {
	case transactional.MatchString(name):
		emitCall()
		f.perform(nil, func(frame *rt.Frame, _ []reflect.Value) { frame.Changed("what " + called + " changed") })
	case tell != nil:
		f.emitTell(func(frame *rt.Frame) { frame.Called(tell, what) })
		emitCall()
	case printing.MatchString(name):
		f.invoke((*rt.Frame).FlushIfGuarded, frame)
		emitCall()
	default:
		emitCall()
	}
}

// changesOf gives what to tell the log before a call, and how. The method is nil if there is nothing to tell.
func changesOf(name, called string, getsReferences bool) (tell func(*rt.Frame, string), what string) {
	switch {
	case drawing.MatchString(name):
		return (*rt.Frame).Drew, "the random numbers that " + called + " drew"
	case transactional.MatchString(name), getsReferences && !reading.MatchString(name):
		return (*rt.Frame).Changing, "whatever " + called + " changed"
	}
	return nil, ""
}

// emitTell leaves the site as it was, since a call of package math sets none.
func (f *function) emitTell(tell func(*rt.Frame)) {
	site := f.siteNumber(f.here())
	f.when(whenLogging, func() {
		f.invoke(func(frame *rt.Frame) {
			before := frame.Site
			frame.Site = site
			tell(frame)
			frame.Site = before
		}, frame)
	})
}

// changesByMethod is for a call through an interface, whose receiver is only known as it runs.
func changesByMethod(method *types.Func) func(frame *rt.Frame, receiver any) {
	type change struct {
		tell func(*rt.Frame, string)
		what string
	}
	var changes sync.Map // by the receiver's type
	return func(frame *rt.Frame, receiver any) {
		if !frame.Logging || receiver == nil {
			return
		}
		t := reflect.TypeOf(receiver)
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		found, ok := changes.Load(t)
		if !ok {
			var c change
			if mirror.IsCompiled(t) {
				c.tell, c.what = changesOf(t.PkgPath()+"."+method.Name(), t.String()+"."+method.Name(), true)
			}
			found, _ = changes.LoadOrStore(t, c)
		}
		if c := found.(change); c.tell != nil {
			frame.Called(c.tell, c.what)
		}
	}
}

// isWritable reports whether a callee could store through a value of type t. A func's stores are logged where they happen.
func isWritable(t types.Type) bool {
	switch underlying := t.Underlying().(type) {
	case *types.Basic, *types.Signature:
		return false
	case *types.Array:
		return isWritable(underlying.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(underlying.Fields()), func(field *types.Var) bool { return isWritable(field.Type()) })
	}
	return !isTensor(t)
}
