package engine

import (
	"slices"
	"sync/atomic"

	"gokernel/internal/compute/planner"
	"gokernel/internal/dtype"
	"gokernel/internal/memory"
)

// Value is a tensor. It is pending while it has a recipe, unusable once it has an error, and otherwise computed.
type Value struct {
	engine *Engine
	dtype  dtype.DType
	host   bool // a host copy, which outlives the device
	// intermediate says that only recipes refer to it; see recycle.go. The engine's lock guards this and the next.
	intermediate bool
	// examined is the latest accumulation to have looked at it.
	examined uint32
	shape    []int
	origin   memory.Origin
	serial   uint64 // inputs have smaller ones

	state
	visit
	fewInputs [2]*Value // the usual room for inputs, which spares each operation an allocation
	claim     *run      // the flush that is computing it, or that may write over it
	awaitedBy *Pool     // the latest to list it for a flush
	// forked is its copy in an estimate, whose lock guards this field. A map there would keep the value reachable.
	forked *Value
}

// state is what a fork copies of a value. The engine's lock guards it.
type state struct {
	recipe planner.Recipe
	inputs []*Value
	depth  int32 // of the pending graph beneath it
	once   bool  // see ComputeOnce
	kind   memory.Kind
	// retained is set by Retain, and cleared by any Release.
	retained bool

	storage *storage // nil for a value with no elements
	err     error
	bounds  *[2]float64 // see Bounds

	holds, uses int
}

var lastSerial atomic.Uint64

// Type is the element type.
func (v *Value) Type() dtype.DType { return v.dtype }

// Shape is the length of each axis. The caller must not change it.
func (v *Value) Shape() []int { return v.shape }

// OnHost reports whether v is a host copy.
func (v *Value) OnHost() bool { return v.host }

// Origin is where v was made.
func (v *Value) Origin() memory.Origin { return v.origin }

// ID tells v from every other value, without keeping it reachable.
func (v *Value) ID() uint64 { return v.serial }

// Valid is false for nil and for a zero Value.
func (v *Value) Valid() bool { return v != nil && v.serial != 0 }

// Len is the number of elements.
func (v *Value) Len() int { return Elements(v.shape) }

// Elements is the number of elements in an array of that shape.
func Elements(shape []int) int { return planner.Elements(shape) }

// SameShape is slices.Equal, and quicker where one shape is shared, as it mostly is.
func SameShape(a, b []int) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

// MaxElements is far beyond any memory, and keeps sizes in bytes from overflowing.
const MaxElements = 1 << 56

// TooLarge reports whether a shape has more than MaxElements, even if it is empty along some axis.
func TooLarge(shape []int) bool {
	elements := 1.0
	for _, length := range shape {
		elements *= float64(max(length, 1))
	}
	return elements > MaxElements
}

func (v *Value) bytes() int64 { return int64(v.Len()) * int64(v.dtype.Size()) }

func (v *Value) label() memory.Label { return memory.Label{Origin: v.origin, Kind: v.kind} }

// device is where v lives when it is not parked. A value cannot be made before its device has been chosen.
func (v *Value) device() *deviceState {
	if v.host {
		return v.engine.host
	}
	return v.engine.main
}

// locked locks the caller's engine, and gives that engine's version of v. The caller unlocks e.mu.
func (v *Value) locked() (e *Engine, own *Value) {
	e = Current()
	e.mu.Lock()
	return e, e.own(v)
}

// own gives the engine's version of a value. Every function that is handed one starts with it.
func (e *Engine) own(v *Value) *Value {
	if v == nil || v.engine == e {
		return v
	}
	return e.foreign(v)
}

func (e *Engine) foreign(v *Value) *Value {
	if f := e.fork; f != nil && v.engine == f.parent && !f.ended {
		return f.copyOf(v)
	}
	unusable := &Value{engine: e, dtype: v.dtype, host: v.host, shape: v.shape, origin: v.origin, serial: v.serial}
	unusable.err = errForeign
	if v.engine == nil || v.engine.fork != nil || e.fork != nil {
		unusable.err = ErrEstimated
	}
	return unusable
}

// DeviceName is "host" for a host copy, and otherwise the main device's name.
func (v *Value) DeviceName() string {
	if v.host {
		return "host"
	}
	name, _ := Current().MainDevice()
	return name
}

// Status is what has become of a value.
type Status struct {
	Bytes  int64 // allocated to it
	Memory memory.Location
	Err    error // why it cannot be used
}

// Status tells what has become of v.
func (v *Value) Status() Status {
	e, v := v.locked()
	defer e.mu.Unlock()
	status := Status{Err: v.err}
	if s := v.storage; s != nil {
		status.Bytes, status.Memory = s.block.Bytes, s.device.heap.Location()
	}
	return status
}

// A Moment is when a value was made, and how.
type Moment struct {
	// Flushes counts the graphs that had been computed.
	Flushes uint64
	// Library is true of the result of a step that is not fused.
	Library bool
}

// Made describes a value that has just been made.
func (v *Value) Made() Moment {
	e, v := v.locked()
	defer e.mu.Unlock()
	return Moment{e.graphs, isCall(v.recipe)}
}

// Bounds gives the least and the greatest element, from find. Values never change, so it is called only the first time.
func (v *Value) Bounds(find func() [2]float64) [2]float64 {
	e, v := v.locked()
	defer e.mu.Unlock()
	if v.bounds == nil {
		var found [2]float64
		e.unlocked(func() { found = find() })
		v.bounds = &found
	}
	return *v.bounds
}

// ComputeOnce has the arithmetic behind v stored rather than fused into each reader. Two kernels may
// round it differently, which matters where one looks for the value that the other found.
func ComputeOnce(v *Value) {
	e, v := v.locked()
	defer e.mu.Unlock()
	for {
		switch v.recipe.(type) {
		case planner.View, planner.Reshape, planner.Convert, alias:
			v = v.inputs[0]
		default:
			v.once = true
			return
		}
	}
}

// Tag says what values are for, in an estimate's report. It ignores nil.
func Tag(kind memory.Kind, values ...*Value) {
	Current().each(values, func(v *Value) {
		v.kind = kind
		if s := v.storage; s != nil && s.device.tally != nil && s.block.Bytes > 0 {
			s.device.tally.Tag(s.block, kind)
		}
	})
}
