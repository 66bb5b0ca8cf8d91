package gpu

import (
	"iter"
	"slices"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
)

// vectorBytes is the widest load and store. Only with those does a simple kernel reach the memory's bandwidth.
const vectorBytes = 16

// laneCount is how many neighbouring positions a thread computes, in rows of some length.
func laneCount(kernel *fused.Kernel, columns int) int {
	if kernel.Writes(fused.Scattered) { // additions by neighbouring threads to one part of memory go together
		return 1
	}
	widest := vectorBytes / fused.MostLanes
	for _, in := range kernel.Code {
		if in.Kind == fused.Load {
			widest = max(widest, in.Type.Size())
		}
	}
	for _, out := range kernel.Outputs {
		if out.Write == fused.Everywhere {
			widest = max(widest, out.Type.Size())
		}
	}
	lanes := vectorBytes / widest
	for columns%lanes != 0 {
		lanes /= 2
	}
	return lanes
}

// A spread says how a register varies over the positions, or lanes, that one thread computes. The zero spread promises nothing.
type spread struct {
	uniform bool // the same in all lanes, so it is computed once
	// A rising index goes up by one from lane to lane, except that it may jump by a multiple of the
	// number of lanes before those that have a bit in jumps. Its first lane is phase above such a multiple.
	rising       bool
	phase, jumps int
}

// spreads takes lanes that are neighbours, or else only finds what is uniform.
func spreads(kernel *fused.Kernel, lanes int, neighbours bool) []spread {
	all := make([]spread, len(kernel.Code))
	isMultiple := func(r fused.Register) bool {
		size, ok := kernel.IndexValue(r)
		return ok && size%int64(lanes) == 0
	}
	isOne := func(r fused.Register) bool {
		size, _ := kernel.IndexValue(r)
		return size == 1
	}
	for i, in := range kernel.Code {
		switch a, b, c := in.Args[0], in.Args[1], in.Args[2]; {
		case in.Kind == fused.Position:
			all[i].rising = neighbours
		case in.Kind == fused.Transform:
		case !varies(in, all):
			all[i].uniform = true
		case !in.Index:
		case in.Op == op.Quotient && all[a] == spread{rising: true} && isMultiple(b):
			all[i].uniform = true
		case (in.Op == op.Remainder || in.Op == op.Wrap) && all[a].rising && isMultiple(b):
			all[i] = all[a]
			all[i].jumps |= 1 << ((lanes - all[a].phase) % lanes) &^ 1
		case in.Op == op.MulAdd && all[a].uniform && isMultiple(b) && all[c].rising:
			all[i] = all[c]
		case in.Op == op.MulAdd && all[a].rising && isOne(b):
			if offset, ok := kernel.IndexValue(c); ok && offset != fused.Unaligned {
				all[i] = all[a]
				all[i].phase = (all[a].phase + int(offset)) % lanes
			}
		}
	}
	return all
}

// varies reports whether any operand differs between the lanes.
func varies(in fused.Instruction, all []spread) bool {
	return slices.ContainsFunc(in.Args[:], func(r fused.Register) bool { return r != fused.None && !all[r].uniform })
}

// vectors yields the first lane and the end of each run of a rising index that lies in one aligned vector.
func (s spread) vectors(lanes int) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		first := 0
		for end := 1; end <= lanes; end++ {
			if end < lanes && s.jumps&(1<<end) == 0 && (s.phase+end)%lanes != 0 {
				continue
			}
			if !yield(first, end) {
				return
			}
			first = end
		}
	}
}
