package gpu

import (
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
)

// vectorBytes is the widest load and store. Only with those does a simple kernel reach the memory's bandwidth.
const vectorBytes = 16

// A spread says how a register varies over the neighbouring positions, or lanes, that one thread computes.
type spread uint8

const (
	scattered spread = iota
	uniform          // the same in all lanes, so it is computed once
	aligned          // an index that is a multiple of the number of lanes, plus the lane: one vector load
)

// laneCount is how many neighbouring positions a thread computes.
func laneCount(kernel *fused.Kernel) int {
	widest := vectorBytes / 4 // four lanes are enough for the narrow types too
	for _, in := range kernel.Code {
		if in.Kind == fused.Load {
			widest = max(widest, in.Type.Size())
		}
	}
	for _, out := range kernel.Outputs {
		if out.Reduce == nil {
			widest = max(widest, out.Type.Size())
		}
	}
	lanes := vectorBytes / widest
	for kernel.Columns%lanes != 0 {
		lanes /= 2
	}
	return lanes
}

func spreads(kernel *fused.Kernel, lanes int) []spread {
	all := make([]spread, len(kernel.Code))
	isMultiple := func(r fused.Register) bool {
		value, ok := kernel.IndexValue(r)
		return ok && value%int64(lanes) == 0
	}
	isOne := func(r fused.Register) bool {
		value, _ := kernel.IndexValue(r)
		return value == 1
	}
	for i, in := range kernel.Code {
		varies := false
		for _, r := range in.Args {
			varies = varies || r != fused.None && all[r] != uniform
		}
		switch a, b, c := in.Args[0], in.Args[1], in.Args[2]; {
		case in.Kind == fused.Position:
			all[i] = aligned
		case !varies:
			all[i] = uniform
		case in.Op == op.Quotient && all[a] == aligned && isMultiple(b):
			all[i] = uniform
		case (in.Op == op.Remainder || in.Op == op.Wrap) && all[a] == aligned && isMultiple(b):
			all[i] = aligned
		case in.Op == op.MulAdd && all[a] == uniform && isMultiple(b) && all[c] == aligned:
			all[i] = aligned
		case in.Op == op.MulAdd && all[a] == aligned && isOne(b) && isMultiple(c):
			all[i] = aligned
		}
	}
	return all
}
