package batch

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"gokernel/internal/frontend/ipynb"
)

// saveInterval is the time between saves during a long cell, and so the output that a SIGKILL can lose.
const saveInterval = 2 * time.Second

var errKernelGone = errors.New("the kernel died")

func (r *runner) runCells(binary string) (err error) {
	r.kernel, err = startKernel(binary)
	if err != nil {
		return err
	}
	defer r.shutDown()

	info, err := r.request("kernel_info_request", struct{}{}, nil)
	if err != nil {
		return errors.New(r.kernel.exitReport())
	}
	r.notebook.Metadata["language_info"] = info.content.Language

	cells := runnable(r.notebook.Cells)
	first := 0
	if r.session != nil {
		first = r.session.finished
		if err := r.openSession(); err != nil {
			return err
		}
	}
	for i := first; i < len(cells); i++ {
		if err := r.stopper.poll(); err != nil {
			return err
		}
		cell := cells[i]
		r.console.note("[%d/%d] %v  %s", i+1, len(cells), elapsed(r.started), headline(cell.Source()))
		if err := r.runCell(cell); err != nil {
			return fmt.Errorf("cell %d of %d: %w", i+1, len(cells), err)
		}
		r.saveOrWarn()
	}
	return nil
}

func (r *runner) runCell(cell *ipynb.Cell) error {
	content := map[string]any{"code": cell.Source(), "allow_stdin": false, "stop_on_error": false}
	reply, err := r.request("execute_request", content, cell)
	switch stopped := r.stopper.poll(); {
	case stopped != nil && err != nil:
		r.showError(cell, "Interrupted", "the cell did not stop in time, so the kernel was ended.")
		return stopped
	case stopped != nil: // even if the cell says ok, since the signal may have cut a command short
		return stopped
	case err != nil:
		r.showError(cell, "KernelDied", r.kernel.exitReport())
		return err
	case reply.content.Status == "ok", cell.HasTag(mayFailTag) && reply.content.ErrorName != "Interrupted":
		return r.finishCell()
	}
	return errors.New(reply.content.ErrorName)
}

// request sends a message and returns its reply once the kernel is idle again. Output goes to cell.
func (r *runner) request(messageType string, content any, cell *ipynb.Cell) (reply message, err error) {
	id, _ := r.kernel.shell.send(messageType, content) // if that fails, the messages end too
	r.cells[id] = cell
	saving := time.NewTicker(saveInterval)
	defer saving.Stop()

	var running, interrupted, replied, idle bool
	var interruptAt <-chan time.Time
	for !replied || !idle {
		select {
		case m, open := <-r.kernel.messages:
			if !open {
				return reply, errKernelGone
			}
			r.show(r.cells[m.parent.ID], m.header.Type, m.content.Content)
			switch {
			case m.header.Type == recordWanted:
				r.sendRecord(cell)
				interruptAt = nil // after a stopRequest, the cell now stops by itself
			case m.parent.ID != id:
			case m.header.Type == "execute_input":
				cell.Count, running = m.content.Count, true
			case m.header.Type == "status":
				idle = m.content.State == "idle"
			case strings.HasSuffix(m.header.Type, "_reply"):
				reply, replied = m, true
			}
		case received := <-r.stopper.signals:
			r.stopper.take(received)
		case <-interruptAt:
			r.kernel.interrupt()
		case <-r.stopper.overdue:
			r.kernel.terminate()
		case <-saving.C:
			if r.unsaved && time.Now().After(r.saveAt) {
				r.saveOrWarn()
			}
		}
		// A kernel ignores an interrupt that comes before the cell has started.
		if r.stopper.stopped != nil && running && !interrupted {
			interrupted = true
			if r.canResume(cell) {
				_, _ = r.kernel.control.send(stopRequest, struct{}{}) // if that fails, the messages end too
				interruptAt = time.After(iterationTime)
			} else {
				r.kernel.interrupt()
			}
			r.saveOrWarn()
		}
	}
	return reply, nil
}

// show records a message about output, and prints what a log should have of it.
func (r *runner) show(cell *ipynb.Cell, messageType string, content ipynb.Content) {
	if cell == nil || !r.notebook.Record(cell, messageType, content) {
		return
	}
	r.unsaved = true
	switch messageType {
	case "stream":
		r.console.stream(content.Name, content.Text)
	case "error":
		r.console.note("%s", strings.Join(content.Traceback, "\n"))
		if content.ErrorName == GoroutineError && !cell.HasTag(mayFailTag) {
			r.stopper.stop(errGoroutineFailed) // the cell may be waiting for it
		}
	case "execute_result": // which may be an error that nothing else reports
		text := ""
		if content.Data.Get("text/plain", &text) {
			first, _, _ := strings.Cut(text, "\n")
			r.console.note("Out[%d]: %.200s", content.Count, first)
		}
	case "display_data", "update_display_data":
		r.console.display(content)
	}
}

func (r *runner) showError(cell *ipynb.Cell, name, text string) {
	r.show(cell, "error", ipynb.Content{ErrorName: name, ErrorValue: text, Traceback: strings.Split(name+": "+text, "\n")})
}

// saveOrWarn only warns, so that a long run survives a disk that is full for a while. Only the last save can fail the run.
func (r *runner) saveOrWarn() {
	err := r.save()
	if err != nil && !r.cannotSave {
		r.console.note("Warning: %v", err)
	}
	r.cannotSave = err != nil
}

// shutDown keeps what goroutines have printed since the last cell, and returns when the GPU is free.
func (r *runner) shutDown() {
	r.kernel.terminate()
	for m := range r.kernel.messages {
		r.show(r.cells[m.parent.ID], m.header.Type, m.content.Content)
	}
	<-r.kernel.exited
}
