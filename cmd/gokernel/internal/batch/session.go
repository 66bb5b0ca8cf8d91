package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gokernel/internal/frontend/ipynb"
	"gokernel/magics"
)

const (
	// iterationTime is how much of cleanUpTime a resumable cell gets to finish its iteration, before it is interrupted.
	iterationTime = 10 * time.Second
	// lastSaveTime replaces cleanUpTime for a save, which may have many gigabytes to write.
	lastSaveTime = 5 * time.Minute
)

// A session is the file that a run is saved in as it goes.
type session struct {
	magics.Supervision
	name     string // as the user knows it
	finished int    // of the cells that run
	failure  string // of the last save
}

// findSession checks an earlier run's progress against the notebook, and restores its outputs.
func (r *runner) findSession(job Job, origin string) error {
	s := &session{name: job.Session}
	s.Path, s.Interval = resolve(origin, job.Session), job.SaveEvery
	p, err := readProgress(s.Path)
	if err != nil {
		return fmt.Errorf("cannot resume from %s: %w", s.name, err)
	}
	r.session = s
	cells := runnable(r.notebook.Cells)
	for i, cell := range cells {
		if cell.HasTag(resumableTag) && loopStartsOver(cell.Source()) {
			r.console.note("Warning: cell %d is tagged %s, but its loop would start over and repeat iterations. "+
				"Declare the counter in an earlier cell, and write for ; k < n; k++", i+1, resumableTag)
		}
	}
	if p == nil {
		folder, _ := filepath.Split(s.Path)
		return os.MkdirAll(folder, 0o777)
	}
	if err := p.check(cells, r.record.Parameters); err != nil {
		return fmt.Errorf("cannot resume from %s: %w. Undo that, or remove the file to start again", s.name, err)
	}
	p.restore(r.notebook, cells)
	s.Resume, s.finished = true, len(p.Finished)
	r.console.note("Resuming from %s, with %d of %d cells finished", s.name, s.finished, len(cells))
	if p.Stopped != nil && p.Stopped.Digest != digest(cells[s.finished]) {
		r.console.note("Warning: cell %d has changed, and goes on from the state that its old code reached", s.finished+1)
	}
	return nil
}

// openSession has the kernel load the session, or else make it, so that a bad path fails before any work is done.
func (r *runner) openSession() error {
	reply, err := r.sessionRequest(openRequest, opening{r.session.Supervision, r.session.finished})
	for _, warning := range reply.content.Warnings {
		r.console.note("%s", warning)
	}
	if err == nil && !r.session.Resume {
		_, err = r.sessionRequest(saveRequest, struct{}{})
	}
	return err
}

// finishCell only warns of a failed save, so that a long run survives a disk that is full for a while.
func (r *runner) finishCell() error {
	if r.session == nil {
		return nil
	}
	r.session.finished++
	_, err := r.sessionRequest(saveRequest, struct{}{})
	switch {
	case err == nil:
		r.session.failure = ""
	case errors.Is(err, errKernelGone):
		return err
	case err.Error() != r.session.failure:
		r.session.failure = err.Error()
		r.console.note("Warning: the session was not saved: %v", err)
	}
	return nil
}

func (r *runner) sessionRequest(messageType string, content any) (message, error) {
	reply, err := r.request(messageType, content, nil)
	switch {
	case err != nil:
		return reply, fmt.Errorf("%w while it read or wrote %s: %s", err, r.session.name, r.kernel.exitReport())
	case reply.content.Status != "ok":
		return reply, errors.New(reply.content.ErrorValue)
	}
	return reply, nil
}

// canResume reports whether a cell, which may be nil, is saved in the middle.
func (r *runner) canResume(cell *ipynb.Cell) bool {
	return r.session != nil && cell != nil && cell.HasTag(resumableTag) && !errors.Is(r.stopper.stopped, errGoroutineFailed)
}

// sendRecord answers a kernel that is about to save. The running cell is nil between cells.
func (r *runner) sendRecord(running *ipynb.Cell) {
	var record []byte
	if running == nil || r.canResume(running) {
		p := progress{Version: progressVersion, Parameters: r.record.Parameters}
		for _, cell := range runnable(r.notebook.Cells)[:r.session.finished] {
			p.Finished = append(p.Finished, saveCell(cell))
		}
		if running != nil {
			p.Stopped = new(saveCell(running))
		}
		record, _ = json.Marshal(p) // all of it came from JSON
		if r.stopper.stopped != nil {
			r.stopper.overdue = time.After(lastSaveTime)
		}
	}
	for last := false; !last; {
		size := min(len(record), pieceSize)
		last = size == len(record)
		_, _ = r.kernel.control.send(recordRequest, piece{record[:size], last}) // if that fails, the messages end too
		record = record[size:]
	}
}
