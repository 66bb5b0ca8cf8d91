package device

import (
	"fmt"

	"gokernel/internal/dtype"
)

// Scatter reads Count elements of a register type and as many Int64 offsets. It zeroes Length elements
// of Type.Wide(), and adds each element at its offset, or at the nearest end.
type Scatter struct {
	Type          dtype.DType
	Count, Length int
}

func (s Scatter) prepare(b Preparer) (Step, error) { return b.Scatter(s) }

// Result implements Call.
func (s Scatter) Result() (dtype.DType, []int) { return s.Type.Wide(), []int{s.Length} }

// Cost has each addition read and write its sum.
func (s Scatter) Cost() Cost {
	wide := s.Type.Wide().Size()
	return Cost{Bytes: float64(s.Count)*float64(s.Type.Size()+dtype.Int64.Size()+2*wide) + float64(s.Length*wide), Flops: float64(s.Count)}
}

func (s Scatter) String() string {
	return fmt.Sprintf("scatter, %d into %d %v", s.Count, s.Length, s.Type)
}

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
