package magics

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gokernel/internal/files/archive"
	"gokernel/interp"
)

// loopPerSave is how many times as long a loop runs as a save in it took. That keeps the cost under 2%, with room to spare.
const loopPerSave = 75

// An autosave keeps a file up to date with the notebook. It is the running cell's interp.Checkpointer.
type autosave struct {
	shell      *Shell
	file       *sessionFile
	interval   time.Duration
	supervised *supervised // nil unless gokernel run decides when to save
	progress

	due      atomic.Pointer[time.Time] // when the running loop is next saved
	stopping atomic.Bool               // the running cell is to stop at its next checkpoint, and no interrupt cancels a save
	saving   sync.Mutex
}

type progress struct {
	unsaved        bool
	hadGoroutines  bool          // at the last save; they change things between cells too
	holdsLastWhole bool          // the notebook has been mixed since the last save
	loopSave       time.Duration // how long the last save in a loop took
	named          []string      // what the user has been told cannot be kept
	failure        string        // what the user has been warned of in this cell
}

func (s *Shell) newAutosave(file *sessionFile, interval time.Duration) *autosave {
	a := &autosave{shell: s, file: file, interval: interval, progress: progress{unsaved: true}}
	a.restartClock()
	return a
}

func (s *Shell) checkpointer() interp.Checkpointer {
	if a := s.auto.Load(); a != nil {
		return a
	}
	return nil
}

func (a *autosave) loopInterval() time.Duration { return max(a.interval, loopPerSave*a.loopSave) }
func (a *autosave) restartClock()               { a.due.Store(new(time.Now().Add(a.loopInterval()))) }

func (a *autosave) Due() bool { return a.stopping.Load() || time.Now().After(*a.due.Load()) }

func (a *autosave) Checkpoint(interrupt context.Context) bool {
	start := time.Now()
	err := a.save(interrupt)
	a.loopSave = time.Since(start)
	a.restartClock()
	if interrupt.Err() == nil {
		a.warn(err)
	}
	return a.stopping.Load()
}

// noteChanges catches up with what cells have done to the notebook.
func (s *Shell) noteChanges() {
	now := s.notebook.State()
	if now.Version == s.state.Version {
		return
	}
	s.state = now
	if a := s.auto.Load(); a != nil {
		a.unsaved = true
	}
}

// beforeCell and afterCell surround each cell.
func (s *Shell) beforeCell() {
	if a := s.auto.Load(); a != nil {
		a.failure = ""
		a.restartClock()
	}
}

func (s *Shell) afterCell(cell interp.Cell) {
	s.noteChanges()
	if a := s.auto.Load(); a != nil && a.supervised == nil {
		interrupt, done := untilInterrupt(cell.Interrupts)
		defer done()
		a.warn(a.catchUp(interrupt))
	}
}

// catchUp saves the notebook between cells, if it may have changed. A mixed state replaces nothing.
func (a *autosave) catchUp(interrupt context.Context) error {
	_, absent := os.Stat(a.file.Path)
	switch {
	case !a.unsaved && !a.hadGoroutines:
		return nil
	case !a.shell.state.Mixed, absent != nil:
		return a.save(interrupt)
	case !a.holdsLastWhole:
		a.holdsLastWhole = true
		fmt.Fprintf(os.Stderr, "Warning: the session was not saved, since the state may not be that of one whole iteration. "+
			"%s keeps the last one that was. Once another cell is saved, that is in %[1]s%s.\n", a.file.Path, wholeSuffix)
	}
	return nil
}

func (a *autosave) save(interrupt context.Context) error {
	a.saving.Lock()
	defer a.saving.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(interrupt, func() {
		if !a.stopping.Load() {
			cancel()
		}
	})()

	var extra []archive.Member
	if a.supervised != nil {
		extra = a.supervised.members()
		if extra == nil {
			return nil
		}
	}
	if a.shell.isForeign(a.file) {
		return fmt.Errorf("something else has written %s. %%session save replaces it", a.file.Path)
	}
	if a.holdsLastWhole {
		if err := a.file.setAside(); err != nil {
			return err
		}
		a.holdsLastWhole = false
	}
	a.file.Hurried = a.stopping.Load()
	saved, err := a.file.save(ctx, a.shell.notebook, extra...)
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("saving was interrupted")
	case err != nil:
		return err
	}
	warnOfLost(slices.DeleteFunc(slices.Clone(saved.Lost), func(lost string) bool { return slices.Contains(a.named, lost) }))
	a.noteSaved(saved)
	return nil
}

func (a *autosave) noteSaved(saved interp.Session) {
	a.unsaved, a.holdsLastWhole, a.failure, a.named = false, false, "", saved.Lost
	a.hadGoroutines = len(a.shell.notebook.Goroutines()) > 0
}

// warn tells of a failed save, but not again and again in one loop.
func (a *autosave) warn(err error) {
	if err != nil && err.Error() != a.failure {
		a.failure = err.Error()
		fmt.Fprintf(os.Stderr, "Warning: the session was not saved: %v.\n", err)
	}
}
