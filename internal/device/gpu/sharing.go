package gpu

import (
	"slices"

	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
)

// A kernel that works out where to gather or scatter is held up by that arithmetic, and not by memory. Much of it is the same
// along some short axis, such as the channels of an image or the corners of a cell. A thread that takes its lanes along
// that axis does it once for all of them, which gains more than reading vectors would.

// An axis is count positions that are stride apart, the first of which has a coordinate that is a multiple of count.
type axis struct{ count, stride int }

// sharingAxis gives the best axis for the lanes, or false if the usual neighbouring ones are about as good.
func sharingAxis(kernel *fused.Kernel, usualLanes int) (best axis, found bool) {
	const clearGain = 0.8
	gathers := slices.ContainsFunc(kernel.Code, func(in fused.Instruction) bool { return in.Kind == fused.Gather })
	if merges(kernel) || !gathers && !kernel.Writes(fused.Scattered) {
		return best, false
	}
	least := clearGain * workEach(kernel, spreads(kernel, usualLanes, true), usualLanes)
	for _, stride := range laneStrides(kernel) {
		for _, count := range []int{2, 3, 4, 8} {
			along := axis{count, stride}
			apart := stride == 1 && (count > fused.MostLanes || kernel.Writes(fused.Scattered)) // neighbouring threads would be, in memory
			if apart || kernel.Columns%(count*stride) != 0 {
				continue
			}
			if work := workEach(kernel, along.spreads(kernel), count); work < least {
				best, found, least = along, true, work*clearGain // more lanes must gain clearly too
			}
		}
	}
	return best, found
}

// laneStrides are those at which neighbouring threads still read neighbouring memory.
func laneStrides(kernel *fused.Kernel) []int {
	strides := []int{1}
	for _, in := range kernel.Code {
		if !divides(in) {
			continue
		}
		if size, _ := kernel.IndexValue(in.Args[1]); size >= warpThreads && !slices.Contains(strides, int(size)) {
			strides = append(strides, int(size))
		}
	}
	return strides
}

// workEach is about how many instructions one position takes.
func workEach(kernel *fused.Kernel, spreads []spread, lanes int) (work float64) {
	const readWork = 4
	for i, in := range kernel.Code {
		each := 1.0
		switch {
		case in.Kind == fused.Param:
			continue
		case in.Reads():
			each = readWork
		case in.Kind == fused.Apply:
			each = float64(in.Op.Flops())
		}
		if spreads[i].uniform {
			each /= float64(lanes)
		}
		work += each
	}
	return work
}

// spreads finds the registers that are the same all along the axis.
func (a axis) spreads(kernel *fused.Kernel) []spread {
	all := make([]spread, len(kernel.Code))
	strides := make([]int64, len(kernel.Code)) // of the indices that are such an axis themselves, or else 0
	for i, in := range kernel.Code {
		all[i].uniform = in.Kind != fused.Position && !varies(in, all)
		switch {
		case in.Kind == fused.Position:
			strides[i] = int64(a.stride)
		case in.Index && in.Kind == fused.Apply && !all[i].uniform:
			all[i].uniform, strides[i] = a.follow(kernel, in, all, strides)
		}
	}
	return all
}

// follow tells what an operation makes of an index that goes along the axis.
func (a axis) follow(kernel *fused.Kernel, in fused.Instruction, all []spread, strides []int64) (uniform bool, stride int64) {
	size, isSize := kernel.IndexValue(in.Args[1])
	if !isSize || size <= 0 {
		return false, 0
	}
	stride = strides[in.Args[0]]
	if in.Op == op.MulAdd && all[in.Args[0]].uniform {
		stride = strides[in.Args[2]]
	}
	if stride == 0 {
		return false, 0
	}
	within, across := stride%size == 0, size%(stride*int64(a.count)) == 0
	switch {
	case in.Op == op.Quotient && across, in.Op == op.Remainder && within:
		return true, 0
	case in.Op == op.Quotient && within:
		return false, stride / size
	case in.Op == op.Remainder && across, in.Op == op.MulAdd && across && all[in.Args[0]].uniform:
		return false, stride
	}
	return false, 0
}
