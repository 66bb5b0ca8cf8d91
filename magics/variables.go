package magics

import (
	"sync/atomic"
	"time"

	"gokernel/interp"
)

// freshFor bounds the work for a front end that asks again at each line that a goroutine prints.
const freshFor = time.Second

// A watch keeps a description of the variables, so that a panel has an answer while a cell runs.
type watch struct {
	on     atomic.Bool
	latest atomic.Pointer[[]*interp.Variable]
	taken  time.Time // guarded by the shell's lock
}

// WatchVariables says whether a front end is showing the variables. Only then are they described after each cell.
func (s *Shell) WatchVariables(on bool) {
	s.watch.on.Store(on)
	s.watch.latest.Store(nil)
}

// Variables describes the variables or, while a cell runs, gives the last description. It waits for no cell.
func (s *Shell) Variables() (variables []*interp.Variable, known bool) {
	if s.mu.TryLock() {
		if s.watch.latest.Load() == nil || !s.watch.on.Load() || time.Since(s.watch.taken) > freshFor {
			s.describeVariables()
		}
		s.mu.Unlock()
	}
	if latest := s.watch.latest.Load(); latest != nil {
		return *latest, true
	}
	return nil, false
}

func (s *Shell) describeVariables() {
	s.watch.latest.Store(new(s.notebook.Variables(true)))
	s.watch.taken = time.Now()
}
