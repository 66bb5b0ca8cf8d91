package device

import (
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/device/fused"
)

// Kernel is the Spec of a fused kernel.
type Kernel struct {
	*fused.Kernel
	// Lengths has the number of elements of each input.
	Lengths []int
}

func (k Kernel) prepare(b Preparer) (Step, error) { return b.Kernel(k) }

// Cost counts each element of an input once, since the cache serves a stencil's other reads.
func (k Kernel) Cost() (c Cost) {
	positions, unread := float64(k.Rows*k.Columns), slices.Clone(k.Lengths)
	c.Flops = positions * float64(k.Flops())
	for _, in := range k.Code {
		if in.Reads() {
			read := min(unread[in.Slot], k.Rows*k.Columns)
			unread[in.Slot] -= read
			c.Bytes += float64(read) * float64(in.Type.Size())
		}
	}
	for _, out := range k.Outputs {
		c.Bytes += float64(out.Length) * float64(out.Type.Size())
		if out.Write == fused.Scattered {
			c.Bytes += positions * float64(out.Type.Size())
		}
	}
	return c
}

// String names each operation once, in the order of first use.
func (k Kernel) String() string {
	var names []string
	add := func(name string) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, in := range k.Code {
		switch {
		case in.Kind == fused.Gather:
			add("Gather")
		case in.Kind == fused.Transform:
			add(in.TransformName())
		case in.Kind == fused.Apply && !in.Index:
			add(in.Op.Name)
		}
	}
	for _, out := range k.Outputs {
		switch out.Write {
		case fused.Reduced:
			add("Reduce" + out.Reduce.Name)
		case fused.Scattered:
			add("Scatter")
		}
	}
	if names == nil {
		add("Copy")
	}
	return fmt.Sprintf("kernel %s, %d %v", strings.Join(names, " "), k.Rows*k.Columns, k.Outputs[0].Type)
}
