package planner

import "gokernel/internal/dtype"

// A Graph is the pending values that a flush computes or passes through, and the computed ones that they read.
type Graph struct {
	Nodes []Node // inputs first
	// FlopsPerByte is that of the main device's traits.
	FlopsPerByte int

	key   key // the latest exact one
	found found
}

// A Node describes one value.
type Node struct {
	Recipe Recipe // nil if the value is computed
	Inputs []int  // by their index in the graph
	Type   dtype.DType
	Shape  []int
	Host   bool // whether it is a host copy
	Role   Role
	// Once has arithmetic stored, rather than fused into each of its readers.
	Once bool
	// Restorable marks a computed value that is wanted again if the flush is abandoned, as a variable's old value is.
	Restorable bool
}

// A Role says what must be left of a value after a flush.
type Role uint8

// The roles.
const (
	Internal   Role = iota // nothing: only the graph refers to it
	Referenced             // the value, pending or computed
	Target                 // the value, computed
)

// Len is the number of elements.
func (n *Node) Len() int { return Elements(n.Shape) }

// Bytes is their size.
func (n *Node) Bytes() int64 { return int64(n.Len()) * int64(n.Type.Size()) }

// Elements is the number of elements in an array of that shape.
func Elements(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}
