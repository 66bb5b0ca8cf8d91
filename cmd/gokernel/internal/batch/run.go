package batch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"gokernel/internal/frontend/ipynb"
	"gokernel/internal/frontend/param"
)

// A Job is a notebook to run.
type Job struct {
	Notebook string
	Output   string // empty for a new file beside the notebook
	Settings []param.Setting

	Session   string        // empty for none
	SaveEvery time.Duration // in a resumable cell

	Binary, Version string // of gokernel
}

// A record is our part of the notebook's metadata.
type record struct {
	Parameters map[string]string `json:"parameters"`
	Status     string            `json:"status"` // running, ok, error or interrupted
	Version    string            `json:"version"`
}

type runner struct {
	notebook *ipynb.Notebook
	record   record
	output   destination
	console  *console
	stopper  *stopper
	kernel   *process
	session  *session // nil for none
	started  time.Time

	cells      map[string]*ipynb.Cell // by the ID of their request
	unsaved    bool
	cannotSave bool
	saveAt     time.Time // the earliest time for the next save while a cell runs
}

// Run runs the job, and saves the notebook as it goes. It takes over the process: its signals, its
// standard streams, and its working folder, which becomes the notebook's. After a signal the error wraps [Stopped].
func Run(job Job) error {
	r := &runner{console: newConsole(), cells: map[string]*ipynb.Cell{}, started: time.Now()}
	var giveUp <-chan time.Time
	defer func() { r.console.close(giveUp) }()
	if err := r.prepare(job); err != nil {
		return err
	}
	defer signal.Stop(r.stopper.signals)

	err := r.runCells(job.Binary)
	switch stopped := r.stopper.poll(); {
	case stopped == nil, errors.Is(err, stopped):
	case err != nil, errors.Is(stopped, errGoroutineFailed):
		err = stopped // a signal may end a kernel that is starting, and a goroutine may fail after the last cell
	}
	switch {
	case errors.As(err, new(Stopped)):
		r.record.Status, giveUp = "interrupted", time.After(exitPatience)
	case err != nil:
		r.record.Status = "error"
	default:
		r.record.Status = "ok"
	}
	if saveErr := r.save(); saveErr != nil {
		return errors.Join(err, saveErr)
	}
	if err != nil {
		return fmt.Errorf("%w; the outputs so far are in %s", err, r.output.name)
	}
	r.console.note("Finished in %v: %s", elapsed(r.started), r.output.name)
	return nil
}

// prepare checks the notebook and its parameters before it writes anything, and then saves a first copy.
func (r *runner) prepare(job Job) error {
	data, err := os.ReadFile(job.Notebook)
	if err != nil {
		return err
	}
	r.notebook, err = ipynb.Parse(data)
	if err == nil {
		err = adopt(r.notebook)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", job.Notebook, err)
	}
	origin, err := os.Getwd()
	folder, _ := filepath.Split(job.Notebook)
	if err := errors.Join(err, os.Chdir(folder+".")); err != nil {
		return err
	}
	settings, warnings, err := inject(r.notebook, job.Settings)
	if err != nil {
		return fmt.Errorf("%s: %w", job.Notebook, err)
	}
	for _, warning := range warnings {
		r.console.note("Warning: %s", warning)
	}
	r.record = record{Parameters: map[string]string{}, Status: "running", Version: job.Version}
	for _, setting := range settings {
		r.record.Parameters[setting.Name] = setting.Value
	}
	if job.Session != "" {
		if err := r.findSession(job, origin); err != nil {
			return err
		}
	}

	r.stopper = newStopper()
	r.output, err = reserve(origin, job.Output, job.Notebook)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", r.output.name, err)
	}
	if err := r.save(); err != nil {
		return err
	}
	r.console.note("Running %s into %s", job.Notebook, r.output.name)
	for _, setting := range settings {
		r.console.note("  %v", setting)
	}
	return nil
}

// adopt checks that the notebook is in Go, names this kernel if it names none, and clears old outputs.
func adopt(notebook *ipynb.Notebook) error {
	var spec, info struct{ Name, Language string }
	notebook.Metadata.Get("kernelspec", &spec)
	notebook.Metadata.Get("language_info", &info)
	if language := cmp.Or(spec.Language, info.Name, "go"); !strings.EqualFold(language, "go") {
		return fmt.Errorf("its language is %s, and gokernel runs Go", language)
	}
	if spec.Name == "" {
		notebook.Metadata.Set("kernelspec", map[string]string{"name": "gokernel", "display_name": "Go (gokernel)", "language": "go"})
	}
	for _, cell := range notebook.Cells {
		if cell.IsCode() && !cell.HasTag(skipTag) {
			cell.Reset()
		}
	}
	return nil
}

// save writes the notebook. The next periodic save waits 20 times as long as this one took, so that
// a huge notebook does not slow the run.
func (r *runner) save() error {
	start := time.Now()
	r.notebook.Metadata.Set("gokernel", r.record)
	err := r.output.write(r.notebook.Bytes())
	r.unsaved, r.saveAt = err != nil, time.Now().Add(20*time.Since(start))
	return err
}
