package engine

import "gokernel/internal/dtype"

// mu guards all devices, pools and the mutable fields of all values.
var mu worldLock

// Origin is the place in a notebook that made a value. It is zero in a compiled program.
type Origin struct{ Cell, Line int }

// Value is a tensor. It is pending while it has a recipe, unusable once it has an error, and otherwise computed.
type Value struct {
	dtype     dtype.DType
	host      bool   // a host copy, which outlives the device
	rehearsal uint32 // the latest in which it has had a second state
	shape     []int
	origin    Origin
	serial    uint64 // inputs have smaller ones

	state
	place // in the graph of the latest flush that reached it
}

// state is all that changes in a value.
type state struct {
	recipe recipe
	inputs []*Value
	depth  int  // of the pending graph beneath it
	once   bool // see ComputeOnce
	kind   Kind

	storage *storage // nil for a value with no elements
	err     error

	holds, uses int
	awaitedBy   *Pool // the latest to list it for a flush
}

// Type is the element type.
func (v *Value) Type() dtype.DType { return v.dtype }

// Shape is the length of each axis. The caller must not change it.
func (v *Value) Shape() []int { return v.shape }

// OnHost reports whether v is a host copy.
func (v *Value) OnHost() bool { return v.host }

// DeviceName is "host" for a host copy, and otherwise the main device's name.
func (v *Value) DeviceName() string {
	mu.Lock()
	defer mu.Unlock()
	return v.device().name
}

// Origin is where v was made.
func (v *Value) Origin() Origin { return v.origin }

// Valid is false for nil and for a zero Value.
func (v *Value) Valid() bool { return v != nil && v.serial != 0 }

// Len is the number of elements.
func (v *Value) Len() int { return Elements(v.shape) }

// Elements is the number of elements in an array of that shape.
func Elements(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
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

// Memory is a kind of memory that values are kept in.
type Memory uint8

// The kinds of memory.
const (
	OnDevice Memory = iota
	OnHost          // a host copy
	Parked          // on the host until it is next used
)

// Status is what has become of a value.
type Status struct {
	Bytes  int64 // allocated to it
	Memory Memory
	Err    error // why it cannot be used
}

// Status tells what has become of v.
func (v *Value) Status() Status {
	mu.Lock()
	defer mu.Unlock()
	status := Status{Err: v.err}
	if v.storage != nil {
		status.Bytes, status.Memory = v.storage.block.Bytes, v.storage.device.memory
	}
	return status
}

// Hold counts one more place where each value is kept. Like all counting, it ignores nil.
func Hold(values ...*Value) {
	if len(values) == 0 {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	currentPool().hold(values)
}

// unhold turns one of v's holds into a use, which the caller must end.
func (v *Value) unhold() {
	v.remember()
	v.holds--
	v.uses++
}

func (v *Value) unuse() {
	v.uses--
	if v.holds <= 0 && v.uses <= 0 && v.err == nil {
		v.fail(errReleased)
	}
}

// fail makes v unusable, and lets go of all that it had.
func (v *Value) fail(err error) {
	v.err = err
	if v.storage != nil {
		v.storage.free()
		v.storage = nil
	}
	v.dropRecipe()
}

func (v *Value) dropRecipe() {
	inputs := v.inputs
	v.recipe, v.inputs, v.depth = nil, nil, 0
	for _, input := range inputs {
		input.unuse()
	}
}
