package device

import (
	"fmt"
	"math"

	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

// MaxSortLength is the longest row of a Sort, which keeps positions in 32 bits while it works.
const MaxSortLength = math.MaxInt32

// Sort orders each row of a Rows×Length array of a real type. It is stable. NaNs are equal, and greater
// than any number, and −0 equals 0. Each element keeps its bits.
type Sort struct {
	Type         dtype.DType
	Rows, Length int
	Descending   bool
	// Positions asks for where each element was in its row, as an Int64, in place of the element.
	Positions bool
	// Dropped is how many of the last positions are left out. It is for one row of Bool.
	Dropped int
}

func (s Sort) prepare(b Preparer) (Step, error) { return b.Sort(s) }

// Result implements Call.
func (s Sort) Result() (dtype.DType, []int) {
	if s.Positions {
		return dtype.Int64, []int{s.Rows, s.Length - s.Dropped}
	}
	return s.Type, []int{s.Rows, s.Length}
}

// Cost is that of a radix sort, each of whose passes counts the elements and then moves them.
func (s Sort) Cost() Cost {
	const flopsPerMove = 12
	moves, bytes := float64(s.Rows*s.Length)*float64(s.Passes()), 3*s.Type.Size()
	if s.Positions {
		bytes += 2 * positionBytes
	}
	return Cost{Bytes: moves * float64(bytes), Flops: moves * flopsPerMove}
}

func (s Sort) String() string {
	name := "sort"
	if s.Positions {
		name = "argsort"
	}
	return fmt.Sprintf("%s, %s%d %v", name, times(s.Rows), s.Length, s.Type)
}

// An Order says how an element's bits become its key: the unsigned integer that sorts as the element should.
//
// An integer's key is its bits with Sign toggled. A float's is Sign plus or minus its magnitude, or all
// ones if that is above Infinity. Last, the bits of Invert are toggled.
type Order struct {
	Sign, Invert uint64
	Infinity     uint64 // 0 for integers
}

// Order is that of the sort's elements.
func (s Sort) Order() (o Order) {
	bits := 8 * s.Type.Size()
	switch s.Type {
	case dtype.Float32:
		o.Infinity = uint64(math.Float32bits(float32(math.Inf(1))))
	case dtype.Float64:
		o.Infinity = math.Float64bits(math.Inf(1))
	}
	if s.Type != dtype.Bool && s.Type != dtype.Uint8 && s.Type != dtype.Uint16 {
		o.Sign = 1 << (bits - 1)
	}
	if s.Descending {
		o.Invert = math.MaxUint64 >> (64 - bits)
	}
	return o
}

// Passes is how many a radix sort takes: one for each byte of the key, from the least.
func (s Sort) Passes() int { return s.Type.Size() }

const positionBytes = 4

// A SortStage is where the arrays lie between two passes of a radix sort. An address is 0 for what is not kept.
// Positions have 32 bits until the last stage, which is the result.
type SortStage struct{ Elements, Positions alloc.Address }

// Stage is the state after some passes. Stages lie in the result's memory and in a spare area by turns.
func (s Sort) Stage(passes int, input, result, spare alloc.Address) SortStage {
	elements, positions := s.stageBytes()
	inResult := (s.Passes()-passes)%2 == 0
	switch {
	case passes == 0:
		return SortStage{Elements: input}
	case !s.Positions && inResult:
		return SortStage{Elements: result}
	case !s.Positions:
		return SortStage{Elements: spare}
	case passes == s.Passes():
		return SortStage{Positions: result}
	case !inResult:
		return SortStage{spare, spare + elements}
	case s.Type.Size() == dtype.Int64.Size(): // the elements fill the result
		return SortStage{result, spare + elements + positions}
	}
	return SortStage{result, result + alloc.Address(s.Rows*s.Length*s.Type.Size())}
}

// SpareBytes is the size of the spare area that Stage needs, which is a multiple of 8.
func (s Sort) SpareBytes() int64 {
	elements, positions := s.stageBytes()
	switch {
	case s.Passes() == 1:
		return 0
	case !s.Positions:
		return int64(elements)
	case s.Type.Size() == dtype.Int64.Size():
		return int64(elements + 2*positions)
	}
	return int64(elements + positions)
}

func (s Sort) stageBytes() (elements, positions alloc.Address) {
	aligned := alloc.Address(s.Rows*s.Length+7) &^ 7
	return aligned * alloc.Address(s.Type.Size()), aligned * positionBytes
}
