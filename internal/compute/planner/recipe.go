package planner

import (
	"reflect"

	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// A Recipe says how a pending value follows from its inputs. The tensor package has checked the shapes and types.
//
// Each of its fields must be in the key, or be tagged as a parameter. A test checks that.
type Recipe interface {
	// describe adds the recipe of a node to a key.
	describe(k *key, g *Graph, n *Node)
}

// The recipes that can be fused into any kernel.
type (
	// Constant has one value everywhere.
	Constant struct {
		Value fused.Scalar `plan:"parameter"`
	}
	// Positions is the Int64 array 0, 1, 2…
	Positions struct{}
	// Apply applies an operation to operands of one shape.
	Apply struct{ Op *op.Op }
	// Convert changes the element type.
	Convert struct{}
	// Reshape keeps the elements and their order.
	Reshape struct{}
	// View rearranges its input, with one Axis for each of the input's. Slices, pads, rolls and broadcasts are all views.
	View struct{ Axes []Axis }
	// Gather reads its first input at the Int64 offsets in its second. An offset outside reads the nearest end.
	Gather struct{}
)

func (Constant) describe(k *key, _ *Graph, _ *Node)  { k.put('c') }
func (Positions) describe(k *key, _ *Graph, _ *Node) { k.put('p') }
func (Convert) describe(k *key, _ *Graph, _ *Node)   { k.put('t') }
func (Reshape) describe(k *key, _ *Graph, _ *Node)   { k.put('s') }
func (Gather) describe(k *key, _ *Graph, _ *Node)    { k.put('g') }

func (a Apply) describe(k *key, _ *Graph, _ *Node) { k.operation('a', a.Op) }

// Reduction combines equal runs of consecutive elements. Nothing in the same kernel can read its result.
type Reduction struct {
	Op      *op.Op
	In      dtype.DType // the type that is accumulated
	Initial fused.Scalar
	// Interleaved says that the input is a view in which the runs lie side by side in memory.
	Interleaved bool
}

func (r Reduction) describe(k *key, _ *Graph, _ *Node) {
	k.put('r', int(r.In), bit(r.Interleaved))
	k.name(r.Op.Name)
	k.bytes = append(k.bytes, r.Initial[:]...)
}

// Scatter adds each element of its first input to zeros of its own type, at the Int64 offset in its second.
// An offset outside goes to the nearest end. Nothing in the same kernel can read its result.
type Scatter struct{}

func (Scatter) describe(k *key, _ *Graph, _ *Node) { k.put('x') }

// Transform is an unnormalised Fourier transform along one axis, in single precision, inside a kernel.
// The back end must have those, for the signal's length, which is even if the signal is real.
type Transform struct {
	Kind device.Transform
	Axis int
}

func (t Transform) describe(k *key, _ *Graph, _ *Node) { k.put('f', int(t.Kind), t.Axis) }

// Call is a step of its own, which reads its inputs from memory. So all that a plan needs to know is that it is one.
type Call struct{ Spec device.Call }

func (c Call) describe(k *key, _ *Graph, _ *Node) {
	if _, isPaste := c.Spec.(device.Paste); isPaste { // see pastePatches
		k.put('j')
	} else {
		k.put('l')
	}
	if k.exact() {
		spec := reflect.ValueOf(c.Spec)
		k.name(spec.Type().Name())
		k.fields(spec)
	}
}

// Axis says where a view reads along one axis of its input: at Start + Step × the position on the view's axis From.
type Axis struct {
	From  int // or Fixed
	Start int `plan:"parameter"`
	Step  int
	Edge  Edge
}

// Fixed as an Axis's From reads at Start alone.
const Fixed = -1

// Edge says what a view finds beyond the ends of an axis.
type Edge uint8

// The edges.
const (
	Inside Edge = iota // it never gets there
	Zero
	Wrap // with a Step of 1
	Clamp
	Reflect
)

func (v View) describe(k *key, g *Graph, n *Node) {
	k.put('v')
	input := g.Nodes[n.Inputs[0]].Shape
	for i, axis := range v.Axes {
		k.put(axis.From-Fixed, int(axis.Edge), bit(axis.laps(input[i], n.Shape)))
		k.size(axis.Step)
		if k.exact() {
			k.put(v.phase(i, input) - fused.Unaligned)
		}
	}
}

// offset is Start, brought onto the axis if the view wraps round it.
func (a Axis) offset(length int) int {
	if a.Edge == Wrap && (a.Start < 0 || a.Start >= length) {
		return (a.Start%length + length) % length
	}
	return a.Start
}

// laps reports whether a view of some shape goes round an axis more than once, which takes a division.
func (a Axis) laps(length int, shape []int) bool {
	return a.Edge == Wrap && shape[a.From] > length && a.offset(length)+shape[a.From] > 2*length
}

// phase is the remainder of the offset on an axis by fused.MostLanes. A GPU reads neighbours together if it can rely
// on that. It only matters on the axis that is contiguous, so it is fused.Unaligned on the others.
func (v View) phase(axis int, input []int) int {
	if Elements(input[axis+1:]) > 1 {
		return fused.Unaligned
	}
	return v.Axes[axis].offset(input[axis]) & (fused.MostLanes - 1)
}
