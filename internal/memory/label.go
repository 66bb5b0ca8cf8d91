package memory

import "fmt"

// A Label says whose a block is.
type Label struct {
	Origin Origin
	Kind   Kind
}

// Origin is the place in a notebook that made a value. It is zero in a compiled program.
type Origin struct{ Cell, Line int }

func (o Origin) String() string { return fmt.Sprintf("In[%d]:%d", o.Cell, o.Line) }

// An originKey is an Origin in one word, which a map finds several times faster.
type originKey uint64

func (o Origin) key() originKey { return originKey(uint32(o.Cell))<<32 | originKey(uint32(o.Line)) }

func (k originKey) origin() Origin { return Origin{int(int32(k >> 32)), int(int32(k))} }

// Kind is what memory is for, in an estimate's report.
type Kind uint8

// The kinds. A value that nothing has tagged is an Activation.
const (
	Activation Kind = iota
	Parameter
	Gradient
	OptimiserState
	WorkArea
	kinds
)

// Location is where a value's elements are.
type Location uint8

// The locations.
const (
	OnDevice Location = iota
	OnHost            // a host copy
	Parked            // on the host until it is next used
)
