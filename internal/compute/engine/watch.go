package engine

import (
	"cmp"
	"slices"

	"gokernel/internal/memory/alloc"
)

// Watch returns a pending copy of v, for an onlooker that may or may not come to read it. It keeps v alive
// until the copy's Release without having anything computed, and a failure to compute it does not harm v.
func Watch(v *Value) *Value { return privateCopy(v) }

// MainDevice names the main device and gives its allocated bytes. It is quick, and reports "" if nothing has chosen one.
func MainDevice() (name string, allocated int64) {
	mu.Lock()
	defer mu.Unlock()
	if mainDevice == nil {
		return "", 0
	}
	return mainDevice.name, mainDevice.allocator.Stats().Allocated
}

// TakeScalars reads held values of one element, up to the first that is still pending, and gives up their holds.
// It computes nothing. A value that has failed reads as nil.
func TakeScalars(values []*Value) (elements [][]byte, err error) {
	mu.Lock()
	defer mu.Unlock()
	if pending := slices.IndexFunc(values, func(v *Value) bool { return v.recipe != nil }); pending >= 0 {
		values = values[:pending]
	}
	elements, err = downloadTogether(values)
	for _, v := range values {
		v.unhold()
		v.unuse()
	}
	return elements, err
}

// widestGap is about as many bytes as take the time of starting another copy from a GPU.
const widestGap = 32 << 10

// downloadTogether copies neighbours in a slab at once, with what lies between them.
func downloadTogether(values []*Value) (elements [][]byte, err error) {
	elements = make([][]byte, len(values))
	var order []int
	for i, v := range values {
		if v.storage != nil {
			order = append(order, i)
		}
	}
	blockOf := func(i int) alloc.Block { return values[i].storage.block.Block }
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(blockOf(a).Address, blockOf(b).Address) })
	for len(order) > 0 {
		first, n := blockOf(order[0]), 1
		for n < len(order) && blockOf(order[n]).Neighbours(first) && blockOf(order[n]).Address-blockOf(order[n-1]).Address <= widestGap {
			n++
		}
		span := make([]byte, int64(blockOf(order[n-1]).Address-first.Address)+values[order[n-1]].bytes())
		if err := values[order[0]].storage.device.backend.Download(span, first.Address); err != nil {
			return make([][]byte, len(values)), err
		}
		for _, i := range order[:n] {
			elements[i] = span[blockOf(i).Address-first.Address:][:values[i].bytes()]
		}
		order = order[n:]
	}
	return elements, nil
}
