package ledger

import (
	"go/types"
	"reflect"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/rt"
)

// A Linker knows the code of methods.
type Linker interface {
	// TypeOf gives the type of the values in interfaces that have this dynamic type, or nil.
	TypeOf(dynamic reflect.Type) types.Type
	// Methods gives the variables that hold the methods of a type, which may be nil.
	Methods(types.Type) []reflect.Value
}

// Reach is all that some code could get at if it ran: through the variables that it mentions, the functions
// that it could call, and theirs. Like any walk, it does not see into channels and compiled containers.
type Reach struct {
	Tensors map[*engine.Value]bool

	targets map[visit]bool // of the pointers and slices on the way
}

// ReachOf walks from func values or other memory, and from the goroutines that cells have started.
func ReachOf(linker Linker, from ...reflect.Value) Reach {
	w := walker{seen: map[visit]bool{}}
	w.code = &codeWalker{walker: &w, linker: linker, met: map[any]bool{}}
	r := Reach{Tensors: map[*engine.Value]bool{}, targets: w.seen}
	rt.Inspect(func() {
		for _, g := range rt.Goroutines() {
			from = append(from, g.Roots...)
			for _, tensor := range g.Tensors {
				r.Tensors[tensor] = true
			}
		}
		for _, v := range from {
			w.code.enqueue(v)
		}
		w.finish()
	})
	for _, s := range w.found {
		r.Tensors[s.tensor] = true
	}
	return r
}

// Includes reports whether the code mentions a variable that could lead to tensors, or has a pointer into it.
func (r Reach) Includes(variable reflect.Value) bool {
	start := variable.UnsafeAddr()
	for target := range r.targets {
		if address := uintptr(target.address); start <= address && address < start+variable.Type().Size() {
			return true
		}
	}
	return false
}

// A codeWalker takes a walk on from functions and methods to what they mention. A nil one does not.
type codeWalker struct {
	walker *walker
	linker Linker
	met    map[any]bool // functions and types
}

func (c *codeWalker) enqueue(v reflect.Value) {
	c.walker.queue = append(c.walker.queue, place{path: &path{depth: maxDepth + 1}, value: rt.Copy(v)})
}

func (c *codeWalker) isNew(key any) bool {
	if c == nil || c.met[key] {
		return false
	}
	c.met[key] = true
	return true
}

func (c *codeWalker) function(f *rt.Function) {
	if !c.isNew(f) {
		return
	}
	for _, variable := range f.Mentions.Variables {
		c.enqueue(variable.Addr())
	}
	for _, inner := range f.Mentions.Functions {
		c.function(inner)
	}
	for _, t := range f.Mentions.Boxed {
		c.methods(t)
	}
}

func (c *codeWalker) boxed(dynamic reflect.Type) {
	if c.isNew(dynamic) {
		c.methods(c.linker.TypeOf(dynamic))
	}
}

func (c *codeWalker) methods(t types.Type) {
	if c.isNew(t) {
		for _, code := range c.linker.Methods(t) {
			c.enqueue(code)
		}
	}
}
