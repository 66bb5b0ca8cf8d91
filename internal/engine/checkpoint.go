package engine

import "sync/atomic"

// A Checkpoint keeps values that have been replaced by pending ones until the next flush, so that
// they can be put back if it fails.
type Checkpoint struct {
	saved   []*Value
	failed  bool
	flushed atomic.Bool
}

// checkpoints lists those that wait for a flush.
var checkpoints []*Checkpoint

// NewCheckpoint returns a checkpoint for the next flush.
func NewCheckpoint() *Checkpoint {
	mu.Lock()
	defer mu.Unlock()
	c := &Checkpoint{}
	checkpoints = append(checkpoints, c)
	return c
}

// Save keeps values alive until the flush succeeds, or until Release.
func (c *Checkpoint) Save(values []*Value) {
	if len(values) == 0 {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	for _, v := range values {
		if v.uses++; !c.flushed.Load() {
			v.saves++
		}
	}
	c.saved = append(c.saved, values...)
}

// Outcome reports whether the flush has happened, and whether it failed.
func (c *Checkpoint) Outcome() (flushed, failed bool) {
	if !c.flushed.Load() {
		return false, false
	}
	return true, c.failed
}

// Release lets go of the saved values, once the flush has happened.
func (c *Checkpoint) Release() {
	mu.Lock()
	defer mu.Unlock()
	c.release()
}

func (c *Checkpoint) release() {
	for _, v := range c.saved {
		v.unuse()
	}
	c.saved = nil
}

func settleCheckpoints(failed bool) {
	for _, c := range checkpoints {
		for _, v := range c.saved {
			v.saves--
		}
		if c.failed = failed; !failed {
			c.release()
		}
		c.flushed.Store(true)
	}
	clear(checkpoints)
	checkpoints = checkpoints[:0]
}
