package stride

import (
	"slices"
	"sync"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/interp/internal/source"
)

// A Watcher watches the loops of one estimate.
type Watcher struct {
	engine  *engine.Fork
	began   time.Time
	doubted []Cut

	mu   sync.Mutex
	cuts map[*Probe]*Cut
	all  []*Cut
}

// Thorough is how long a second estimate may run its loops in full, when cutting them has left a doubt.
const Thorough = 10 * time.Second

// NewWatcher begins to watch. It is thorough with the loops of the doubted cuts, which an earlier estimate made.
func NewWatcher(r *engine.Fork, doubted []Cut) *Watcher {
	return &Watcher{engine: r, began: time.Now(), doubted: doubted, cuts: map[*Probe]*Cut{}}
}

// allowance is the time within which a loop must end in order not to be cut.
func (w *Watcher) allowance(at source.Position) time.Duration {
	if slices.ContainsFunc(w.doubted, func(c Cut) bool { return c.At.Line == at.Line && *c.At.Cell == *at.Cell }) {
		return Thorough
	}
	return quick
}

// Enter begins a loop, which the report is to place at a line.
func (w *Watcher) Enter(header *Probe, at source.Position) *Loop {
	return &Loop{watcher: w, header: header, at: at, start: w.engine.Mark(), taped: tape.Open(), counters: map[*Probe]counter{}}
}

// A Cut tells how a loop statement was cut short.
type Cut struct {
	At source.Position
	// Iterations are accounted for, of which some were Run, the last time that it was cut.
	Iterations, Run int64
	Growth          int64   // the bytes that an iteration keeps
	Saved           float64 // seconds

	Taped     bool // a backward pass follows, which cannot be extrapolated
	Uncounted bool // it was ended, since its count is unknown
	Endless   bool // and its goroutine with it
	Unsteady  bool // and its memory had not settled
	// Unforeseen is a line that may have gone another way in the iterations that were skipped, or nil.
	Unforeseen *source.Position
	Lagged     bool // it was foreseen, but the skip did not move what it reads
}

func (l *Loop) note(change func(*Cut)) {
	w := l.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	if l.report = w.cuts[l.header]; l.report == nil {
		l.report = &Cut{At: l.at, Taped: l.taped}
		w.cuts[l.header], w.all = l.report, append(w.all, l.report)
	}
	l.report.Iterations, l.report.Run = l.iteration, l.run
	change(l.report)
}

// Cuts lists the loops that have been cut short, in the order of their lines.
func (w *Watcher) Cuts() (cuts []Cut) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.all {
		cuts = append(cuts, *c)
	}
	slices.SortStableFunc(cuts, func(a, b Cut) int { return a.At.Line - b.At.Line })
	return cuts
}
