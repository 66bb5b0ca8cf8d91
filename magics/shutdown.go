package magics

import (
	"context"
	"time"
)

const (
	// iterationPatience is how long a shutdown waits for a loop to finish its iteration. Jupyter kills a kernel after 5 s.
	iterationPatience = 2 * time.Second
	// cellPatience is how long it then waits for an interrupted cell, beyond the time that any save takes.
	cellPatience = 250 * time.Millisecond
)

// StopAtCheckpoint makes a running loop stop after its iteration, once that has been saved automatically.
// It is for a kernel that is about to end, and may be called while a cell runs.
func (s *Shell) StopAtCheckpoint() {
	if a := s.auto.Load(); a != nil {
		a.stopping.Store(true)
	}
}

// Shutdown saves the session, if that is done automatically. It may be called while a cell runs.
// It calls interrupt, which must interrupt that cell and give it a moment to end.
func (s *Shell) Shutdown(interrupt func()) {
	a := s.auto.Load()
	if a == nil || a.supervised != nil {
		interrupt()
		return
	}
	s.StopAtCheckpoint()
	if s.lockWithin(iterationPatience, a) {
		s.mu.Unlock()
	}
	interrupt()
	if !s.lockWithin(cellPatience, a) {
		return
	}
	defer s.mu.Unlock()
	if a := s.auto.Load(); a != nil {
		s.idle.End()
		a.warn(a.catchUp(context.Background()))
	}
}

// lockWithin waits for the running cell to end. The time that it spends saving does not count.
func (s *Shell) lockWithin(patience time.Duration, a *autosave) bool {
	const step = 5 * time.Millisecond
	for ; !s.mu.TryLock(); patience -= step {
		if patience <= 0 {
			return false
		}
		a.saving.Lock() // to wait for a save
		time.Sleep(step)
		a.saving.Unlock()
	}
	return true
}
