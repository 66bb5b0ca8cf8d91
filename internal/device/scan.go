package device

import (
	"fmt"

	"gokernel/internal/dtype"
)

// Scan gives running totals along the middle axis of an Outer×Length×Inner array of a register type. It adds in Type.Wide().
type Scan struct {
	Type                 dtype.DType
	Outer, Length, Inner int
}

func (s Scan) prepare(b Preparer) (Step, error) { return b.Scan(s) }

// Result implements Call.
func (s Scan) Result() (dtype.DType, []int) { return s.Type, []int{s.Outer, s.Length, s.Inner} }

// Cost has the input read twice, as a GPU does.
func (s Scan) Cost() Cost {
	elements := float64(s.Outer * s.Length * s.Inner)
	return Cost{Bytes: 3 * elements * float64(s.Type.Size()), Flops: 2 * elements}
}

func (s Scan) String() string {
	return fmt.Sprintf("running sum, %s%d %v", times(s.Outer*s.Inner), s.Length, s.Type)
}
