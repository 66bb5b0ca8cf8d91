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
	s, err := a.unusedSegment(reserved)
	if err != nil {
		return Block{}, err
	}
	s.shared = false
	block, _ := s.take(bytes * count)
	a.count(block)
	return block, nil
}
