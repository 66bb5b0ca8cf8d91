package engine

import "bytes"

// poisoning is for finding bugs in the engine and in the counting of references.
var poisoning bool

// PoisonFreedMemory fills each block with NaNs as it is freed, until stop is called, so that a use
// after free gives a wrong answer at once.
func PoisonFreedMemory() (stop func()) {
	set := func(on bool) {
		mu.Lock()
		defer mu.Unlock()
		poisoning = on
	}
	set(true)
	return func() { set(false) }
}

func (d *device) poison(b block) {
	if poisoning && b.Bytes > 0 && d.tally == nil {
		_ = d.backend.Upload(b.Address, bytes.Repeat([]byte{0xff}, int(b.Bytes))) // a broken device fails the next step too
	}
}
