package lower

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"

	"gokernel/interp/internal/gotype"
	"gokernel/interp/internal/mirror"
)

// An instance is a function that is compiled once something needs it: a generic one for some type
// arguments, or one from an imported package. Callers reach it through a variable, as they do any function
// of the notebook, so redefining a generic function is compiling its instances again.
type instance struct {
	origin *types.Func
	args   []types.Type
	code   reflect.Value
	ready  bool
	// inMethodTable says that values in interfaces lead to it, even if the cell that wanted it is refused.
	inMethodTable bool
}

// longestTypeArgument, in bytes of its spelling, ends instantiations that feed themselves.
// The type checker cannot see those, since it gets a cell's functions one by one.
const longestTypeArgument = 1000

func compiledOnDemand(function *types.Func) bool {
	return gotype.Generic(function) || gotype.Interpreted(function) && !gotype.InNotebook(function)
}

// instance finds the instance of a function or method whose signature is given with the type arguments in place.
// Unless its code is ready, the present compilation will supply that.
func (l *Linker) instance(function *types.Func, args []types.Type, signature *types.Signature) (*instance, error) {
	if receiver := gotype.Receiver(function); receiver != nil {
		args = slices.Collect(receiver.TypeArgs().Types())
	}
	if slices.ContainsFunc(args, func(t types.Type) bool { return len(t.String()) > longestTypeArgument }) {
		return nil, fmt.Errorf("instantiation cycle: the type arguments of %s grow without end", function.Name())
	}
	layout, err := l.types.Layout(plainSignature(signature))
	if err != nil {
		return nil, err
	}
	origin := function.Origin()
	i := slices.IndexFunc(l.instances[origin], func(known *instance) bool {
		return known.code.Type() == layout && slices.EqualFunc(known.args, args, types.Identical)
	})
	if i < 0 {
		i = len(l.instances[origin])
		l.instances[origin] = append(l.instances[origin], &instance{origin: origin, args: args, code: reflect.New(layout).Elem()})
	}
	found := l.instances[origin][i]
	if !found.ready {
		l.want(found)
	}
	return found, nil
}

func (l *Linker) want(in *instance) {
	if !slices.Contains(l.wanted, in) {
		l.wanted = append(l.wanted, in)
	}
}

// instantiate queues the code of an instance.
func (u *unit) instantiate(in *instance) {
	f, ok := u.cell.Code(in.origin)
	if !ok {
		panic(refusal{fmt.Errorf("%s is generic, and is not available in cells", in.origin.FullName())})
	}
	if err := f.Fits(in.args); err != nil {
		if in.ready {
			return // its earlier callers keep the earlier code
		}
		panic(refusal{err})
	}
	f.Origin, f.Arguments = in.origin, in.args
	source := build(u.cell.Fset, f, in.args)
	if gotype.InNotebook(in.origin) && u.layout(plainSignature(source.Signature)) != in.code.Type() {
		return // the method has changed its signature, so its earlier callers keep the earlier code
	}
	code := mirror.Reinterpret(u.entry(source, f), in.code.Type()) // a stand-in's method has a receiver of its own type
	u.program.installs = append(u.program.installs, func() {
		in.code.Set(code)
		in.ready = true
	})
}

// refuse makes an instance that could not be compiled say why, should it be called.
func (in *instance) refuse(reason error) {
	in.code.Set(reflect.MakeFunc(in.code.Type(), func([]reflect.Value) []reflect.Value { panic(reason) }))
}
