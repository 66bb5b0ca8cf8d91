package alloc

// AllocateMany returns one block that counts, in every figure, for as much as count requests would.
// It is for estimates, whose source has no memory: nothing can be stored in it.
func (a *Allocator) AllocateMany(bytes, count int64) (Block, error) {
	bytes = Rounded(bytes)
	reserved := count * Footprint(bytes)
	if bytes <= largestShared {
		perSlab := pageSize / bytes
		reserved = roundUp(count, perSlab) / perSlab * pageSize
	}
	return a.grow(reserved, bytes*count, false, Terms{})
}
