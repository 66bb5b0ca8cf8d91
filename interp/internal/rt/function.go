package rt

import (
	"go/types"
	"reflect"
	"sync/atomic"

	"gokernel/interp/internal/source"
)

// Function is a lowered function.
type Function struct {
	Name string // empty for a cell's statements
	Cell *source.Cell
	// Wrapper marks a function that the compiler made up. Tracebacks and recover look through it.
	Wrapper bool
	Sites   []Site
	// Captures describes the variables that its closures capture. Each but a bound receiver is captured by pointer.
	Captures []*types.Var
	// Recovers says whether it calls recover, or is a wrapper of a method that does. Nil means no.
	Recovers *atomic.Bool
	// Mentions is what its code can get at by name.
	Mentions Mentions
	// Private is its notebook's.
	Private *Private
	// Refers says that some of its registers could refer to containers.
	Refers bool
	// Keeps says that it calls Keep, and so can release an argument before it returns.
	Keeps bool
	// Type is the function's type as its callers see it.
	Type reflect.Type
	// Code takes a *Frame, the captured variables and the arguments. It is never variadic, and may have
	// more results than Type, which are ignored.
	Code func(args []reflect.Value) []reflect.Value
	// Light is the same code, if it can be called lightly; see light.go.
	Light  Routine
	isLeaf bool
	way    uint32
	// Origin is what package lower needs to lower the function again.
	Origin any
	// Hook is set if the code calls its goroutine's hook, and so can only run on a child of this one.
	Hook Hook
}

// Mentions are the ways from a function's code to memory and to other code.
type Mentions struct {
	// Variables has the memory of package-level variables, and of those that hold declared functions.
	Variables []reflect.Value
	// Functions are its function literals and wrappers.
	Functions []*Function
	// Boxed are the types that it puts in interfaces, through which anything may call their methods.
	Boxed []types.Type
}

// Site is a place where a frame can be found.
type Site struct {
	Line int
	// Loop is the line of the function's outermost loop that is mid-iteration there, or 0.
	Loop int
	// Intermediate marks a tensor operation whose result only other such operations read.
	Intermediate bool
	// Timed marks the back edge of the loop that repeats a timed cell. It always flushes, or else a repeat's
	// results would be replaced before they were computed.
	Timed bool
}

// Closure is a function with its captured variables.
type Closure struct {
	Function *Function
	Captured []reflect.Value
}

// Value returns a func value that runs the closure.
func (c *Closure) Value() reflect.Value { return reflect.MakeFunc(c.Function.Type, c.call) }

func (c *Closure) call(args []reflect.Value) []reflect.Value {
	if g := current(); g != nil {
		return g.call(c, args)
	}
	var results []reflect.Value
	started := source.Position{Cell: c.Function.Cell, Line: c.Function.Sites[0].Line}
	if !callBack(nil, hookFor(c.Function), started, func(g *goroutine) { results = g.call(c, args) }) {
		return zeroResults(c.Function.Type)
	}
	return results
}

func zeroResults(function reflect.Type) (results []reflect.Value) {
	for t := range function.Outs() {
		results = append(results, reflect.Zero(t))
	}
	return results
}
