package rt

import (
	"fmt"
	"os"
	"slices"
	"time"

	"gokernel/internal/compute/engine"
)

// This file keeps older goroutines still during a Rehearsal, and its own from outliving it.

const (
	// settling is about how many milliseconds older goroutines get to come to a pause. One in compiled code never does.
	settling = 300
	// stall is how long an estimate runs before it says that older goroutines are paused.
	stall = 3 * time.Second
	// lastWords is how long a rehearsal's goroutines get to stop.
	lastWords = time.Second
)

// giveWay waits for the end of a rehearsal that the goroutine is not in.
func (g *goroutine) giveWay() {
	for r := rehearsal.Load(); r != nil && g.rehearsal == nil; r = rehearsal.Load() {
		g.idle.Store(true)
		<-r.ended
		g.idle.Store(false)
	}
}

// rest precedes a wait, which wake follows.
func (g *goroutine) rest() { g.idle.Store(true) }

func (g *goroutine) wake() {
	g.idle.Store(false)
	g.giveWay()
}

func awaitOthers() {
	for i := 0; i < settling && slices.ContainsFunc(members(nil), func(g *goroutine) bool { return !g.idle.Load() }); i++ {
		engine.Current().LiveBytes() // waits for an operation that is under way
		time.Sleep(time.Millisecond)
	}
}

func (r *Rehearsal) explainStall(to *os.File) {
	select {
	case <-r.ended:
	case <-time.After(stall):
		if len(members(nil)) > 0 {
			fmt.Fprintln(to, "Goroutines of earlier cells are paused during an estimate. If this cell waits for one, interrupt it.")
		}
	}
}

func (r *Rehearsal) resumeOthers() {
	rehearsal.Store(nil)
	close(r.ended)
}

// members lists the goroutines that go statements have started in a rehearsal, or outside any.
func members(r *Rehearsal) (all []*goroutine) {
	roster.Lock()
	defer roster.Unlock()
	for g := range roster.members {
		if g.number != 0 && g.rehearsal == r {
			all = append(all, g)
		}
	}
	return all
}

func (r *Rehearsal) stopGoroutines() {
	const lastSteps = 20 * time.Millisecond // for one that has just handed over its result
	start := time.Now()
	for left := members(r); len(left) > 0; left = members(r) {
		for _, g := range left {
			if time.Since(start) > lastWords {
				r.noteEffect(Effect{g.started, "a goroutine that is still in compiled code"})
			} else if time.Since(start) > lastSteps {
				if Halt([]int{g.number}, 2); !slices.Contains(r.seen.Stopped, g.started) {
					r.seen.Stopped = append(r.seen.Stopped, g.started)
				}
			}
		}
		if time.Since(start) > lastWords {
			return
		}
		time.Sleep(time.Millisecond)
	}
}
