package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
	"gokernel/internal/memory"
)

// A Trace is the steps that an engine has run over some time.
type Trace struct {
	// Steps are in the order of their first runs.
	Steps []*TracedStep
	// Plans and Layouts count those that were made meanwhile.
	Plans, Layouts int64

	mu      sync.Mutex
	stopped bool
	byKey   map[[3]string]*TracedStep
}

// A TracedStep sums the runs of one kernel, call or copy for one set of lines.
type TracedStep struct {
	// Lines made the values that it computes, in order.
	Lines []memory.Origin
	// Name says what it does, and Size to what. Size is empty if that varied.
	Name, Size string
	Source     string // empty unless it is a kernel of ours
	Count      int
	Time       time.Duration // on the device
	Bytes      int64         // that it must read and write
}

// StartTrace times every step until stop is called. The engine waits for each, so a GPU's queue is empty between them.
func (e *Engine) StartTrace() (stop func() *Trace, err error) {
	t := &Trace{byKey: map[[3]string]*TracedStep{}}
	if !e.trace.CompareAndSwap(nil, t) {
		return nil, errors.New("a cell is being explained already")
	}
	plans, layouts := e.plans.Made()
	return func() *Trace {
		e.trace.Store(nil)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.Plans, t.Layouts = e.plans.Made()
		t.Plans, t.Layouts, t.stopped = t.Plans-plans, t.Layouts-layouts, true
		return t
	}, nil
}

func (t *Trace) step(ctx context.Context, r *run, s *planner.Step) error {
	took, err := r.values[s.Result].device().Time(ctx, &s.Step, &r.launch)
	if err != nil {
		return err
	}
	var lines []memory.Origin
	for _, value := range s.Covers {
		lines = append(lines, r.values[value].origin)
	}
	slices.SortFunc(lines, func(a, b memory.Origin) int { return cmp.Or(a.Cell-b.Cell, a.Line-b.Line) })
	t.addStep(s.Spec, s.Source, slices.Compact(lines), took)
	return nil
}

func (t *Trace) addStep(spec device.Spec, source string, lines []memory.Origin, took time.Duration) {
	name, size, _ := strings.Cut(spec.String(), ", ")
	t.add(TracedStep{Lines: lines, Name: name, Size: size, Source: source, Time: took, Bytes: int64(spec.Cost().Bytes)})
}

// copy only calls move if t is nil.
func (t *Trace) copy(at memory.Origin, to memory.Location, bytes int64, move func() error) error {
	if t == nil {
		return move()
	}
	name, start := "copy to the host", time.Now()
	if to == memory.OnDevice {
		name = "copy to the device"
	}
	err := move()
	t.add(TracedStep{Lines: []memory.Origin{at}, Name: name, Time: time.Since(start), Bytes: bytes})
	return err
}

func (t *Trace) add(run TracedStep) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped { // and its caller is reading it
		return
	}
	key := [3]string{fmt.Sprint(run.Lines), run.Name, run.Source}
	sum := t.byKey[key]
	if sum == nil {
		sum = &TracedStep{Lines: run.Lines, Name: run.Name, Size: run.Size, Source: run.Source}
		t.byKey[key], t.Steps = sum, append(t.Steps, sum)
	}
	if sum.Size != run.Size {
		sum.Size = ""
	}
	sum.Count, sum.Time, sum.Bytes = sum.Count+1, sum.Time+run.Time, sum.Bytes+run.Bytes
}
