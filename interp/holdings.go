package interp

import (
	"cmp"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/interp/internal/ledger"
)

// Holding is tensors that the notebook reaches by one name, and that are all in one kind of memory.
type Holding struct {
	// Name is a variable, a path from one such as solver.x or history[0:200], or a goroutine.
	Name    string
	Sharers []string // other names for some of the same tensors
	Memory  memory.Location
	Tensors int
	Bytes   int64
	// The type, shape and origin of the largest tensor.
	Type       string
	Shape      []int
	Cell, Line int
}

// Holdings says who holds memory, the largest first. Each tensor counts once.
func (n *Notebook) Holdings() []Holding { return holdings(n.ledger()) }

func (n *Notebook) ledger() ledger.Ledger { return ledger.Take(append(n.roots(), callbackRoots()...)) }

func (n *Notebook) roots() []ledger.Root {
	roots := n.ownRoots()
	for _, variable := range n.names.PackageVariables() {
		roots = n.appendRoot(roots, variable.Pkg().Name()+"."+variable.Name(), variable)
	}
	return roots
}

// ownRoots are the variables that cells have declared, in alphabetical order.
func (n *Notebook) ownRoots() (roots []ledger.Root) {
	for _, object := range n.names.Objects() {
		if variable, ok := object.(*types.Var); ok {
			roots = n.appendRoot(roots, variable.Name(), variable)
		}
	}
	return roots
}

func (n *Notebook) appendRoot(roots []ledger.Root, name string, variable *types.Var) []ledger.Root {
	memory, err := n.linker.Variable(variable)
	if err != nil {
		return roots
	}
	return append(roots, ledger.Root{Variable: types.NewVar(token.NoPos, nil, name, variable.Type()), Memory: memory})
}

func (n *Notebook) variables() (memories []reflect.Value) {
	for object := range n.names.Unordered() {
		if variable, ok := object.(*types.Var); ok && !isBasic(variable.Type()) {
			if memory, err := n.linker.Variable(variable); err == nil {
				memories = append(memories, memory)
			}
		}
	}
	return memories
}

// isBasic reports whether a type is a number, a bool or a string, none of which leads to a tensor.
func isBasic(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Kind() != types.UnsafePointer
}

func holdings(l ledger.Ledger) (all []Holding) {
	for _, entry := range l.Entries {
		for _, location := range []memory.Location{memory.OnDevice, memory.OnHost, memory.Parked} {
			h, largest := Holding{Name: entry.Path, Sharers: entry.Sharers, Memory: location}, int64(0)
			for _, v := range entry.Tensors {
				status := v.Status()
				if status.Bytes == 0 || status.Memory != location {
					continue
				}
				h.Tensors, h.Bytes = h.Tensors+1, h.Bytes+status.Bytes
				if status.Bytes >= largest {
					largest, h.Type, h.Shape, h.Cell, h.Line = status.Bytes, v.Type().String(), v.Shape(), v.Origin().Cell, v.Origin().Line
				}
			}
			if h.Tensors > 0 {
				all = append(all, h)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Holding) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name)) })
	return all
}

// Name is something that cells have declared.
type Name struct {
	Name string
	Kind string // "var", "func", "const" or "type"
	Type string
	// Bytes is the device memory that a variable leads to, whether or not others share it.
	Bytes int64
}

// Names lists what cells have declared, but for imports, in alphabetical order.
func (n *Notebook) Names() (names []Name) {
	bytes := map[string]int64{}
	for tensor, variables := range n.ledger().Holders {
		for _, variable := range variables {
			bytes[variable] += deviceBytes(tensor)
		}
	}
	for _, object := range n.names.Objects() {
		name, t := Name{Name: object.Name(), Bytes: bytes[object.Name()]}, object.Type()
		switch object.(type) {
		case *types.Var:
			name.Kind = "var"
		case *types.Func:
			name.Kind = "func"
		case *types.Const:
			name.Kind = "const"
		case *types.TypeName:
			name.Kind, t = "type", t.Underlying()
		default:
			continue
		}
		name.Type = types.TypeString(t, func(pkg *types.Package) string {
			if pkg.Path() == "main" {
				return ""
			}
			return pkg.Name()
		})
		names = append(names, name)
	}
	return names
}

func deviceBytes(v *engine.Value) int64 {
	if status := v.Status(); status.Memory == memory.OnDevice {
		return status.Bytes
	}
	return 0
}
