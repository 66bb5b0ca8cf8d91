package alloc

// AllocateMany returns one block that counts, in every figure, for as much as count requests would.
// It is for estimates, whose source has no memory: nothing can be stored in it.
func (a *Allocator) AllocateMany(bytes, count int64) (Block, error) {
	bytes = Rounded(bytes)
	return a.grow(Footprint(count*Packed(bytes)), bytes*count, false, Terms{})
}

// Packed is what each of many equal blocks reserves, with its part of what is left over in a slab.
func Packed(bytes int64) int64 {
	if bytes <= largestShared {
		return pageSize / (pageSize / bytes)
	}
	return Footprint(bytes)
}
