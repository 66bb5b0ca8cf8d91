package estimate

import (
	"cmp"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// An Ending is how the code of a pass ended. It is zero if the code simply returned.
type Ending struct {
	Failure     error
	Interrupted bool
	Outcome     rt.Outcome // for the caller's own use
}

// A Report is what a pass has shown.
type Report struct {
	engine.Findings
	Ending
	// Refusal is why the code could not be estimated, even if it has recovered from that.
	Refusal error
	// Least is the least limit under which the code runs without spilling, if LeastIsExact. Otherwise a lower one may do.
	// Only [Report.FindLeast] sets them.
	Least        int64
	LeastIsExact bool

	variation
	cuts      []cut
	choices   []choice
	branches  []source.Position // the lines of the choices, or the notebook's lines that led to them
	effects   []effect
	misled    []effect          // calls of compiled functions that may have been given NaNs; see callbacks.go
	restarted []source.Position // where a sequence of iter.Pull, which had begun before the estimate, was begun again
	stopped   []source.Position // where the goroutines were started that were still running at the end
	cancelled []source.Position // the calls of AfterFunc that were still waiting then
	avoided   error             // how the first pass failed, if this one did not
	work      steps
	busiest   rate // in a trial of spilling
	// trafficUnknown says that such a trial has skipped iterations whose traffic it could not tell.
	trafficUnknown bool
	// concurrent says that a goroutine other than the cell's had a choice or an effect, so another pass is not safe.
	concurrent bool
	// unfinished says that some way through the code could not be followed to its end.
	unfinished bool
}

func (r *Report) final() bool { return r.Interrupted || r.Refusal != nil }
func (r *Report) peak() int64 { return r.Device.Peak + r.Host.Peak }

// partial reports whether work that may add to the peak was neither run nor extrapolated.
func (r *Report) partial() bool {
	return r.Untraced || r.ReadExtrapolated || r.unfinished || r.Emptied.Line > 0 || len(r.restarted)+len(r.stopped)+len(r.cancelled)+len(r.misled) > 0 ||
		slices.ContainsFunc(r.cuts, cut.partial)
}

// withPlace adds a line to a set, which is sorted so that it does not depend on the order in which goroutines ran.
func withPlace(places []source.Position, at source.Position) []source.Position {
	at.Column = 0
	i, found := slices.BinarySearchFunc(places, at, comparePlaces)
	if found {
		return places
	}
	return slices.Insert(slices.Clip(places), i, at)
}

func comparePlaces(a, b source.Position) int {
	return cmp.Or(a.Cell.Number-b.Cell.Number, cmp.Compare(a.Cell.File, b.Cell.File), a.Line-b.Line)
}
