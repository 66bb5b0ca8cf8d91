// Package magics runs cells that mix Go with % and ! lines, and renders the magics' reports.
//
// To add a magic, add an entry to the table in table.go.
package magics

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/internal/memory"
	"gokernel/internal/units"
	"gokernel/interp"
)

// Shell is a notebook with magics.
type Shell struct {
	// Pager shows what ?name asks for. If it is nil, that is printed.
	Pager func(text string)
	// Ask gets a line from the user, if the front end takes input. It may be nil.
	Ask func(prompt string, cancelled <-chan struct{}) (answer string, asked bool, err error)

	notebook          *interp.Notebook
	previousDirectory string
	settings          []string // the lines of settingMagics that have run

	sessionFiles map[string]*sessionFile  // by path
	auto         atomic.Pointer[autosave] // nil while that is off
	state        interp.State             // as noteChanges last saw it

	mu   sync.Mutex // held while a cell runs
	idle memory.Idle

	watch watch
}

// New returns a shell with an empty notebook. GOKERNEL_AUTOPARK sets the default for %autopark.
func New() (*Shell, error) {
	notebook, err := interp.New()
	if err != nil {
		return nil, err
	}
	s := &Shell{notebook: notebook, sessionFiles: map[string]*sessionFile{}}
	return s, s.defaultAutopark()
}

// Run runs a cell, and returns its result or nil. The error is an *interp.Error.
func (s *Shell) Run(cell interp.Cell) (screen.Bundle, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle.End()
	defer s.beginIdle()
	defer noteSpills()()
	s.beforeCell()
	result, err := s.run(cell)
	s.afterCell(cell)
	if s.watch.on.Load() {
		s.describeVariables()
	}
	return result, err
}

func (s *Shell) beginIdle() {
	s.idle.Begin(engine.Current(), func(err error) { fmt.Fprintf(os.Stderr, "%%autopark: %v\n", err) })
}

func (s *Shell) run(cell interp.Cell) (result screen.Bundle, err error) {
	parts, err := s.parse(cell)
	if err != nil {
		return nil, err
	}
	for i, p := range parts {
		code := cell
		code.Code, code.Rest = p.code, cell.Rest+otherCode(parts, i)
		code.Checkpointer = s.checkpointer()
		if p.magic == nil {
			if result, err = s.notebook.Run(code); err != nil {
				suggestMagic(code.Code, err)
			}
		} else {
			result, err = p.magic.run(s, call{args: p.args, text: p.text, line: p.place.Line, body: code})
			err = p.blame(err)
		}
		if err != nil {
			return nil, err
		}
		s.noteSetting(p)
	}
	return result, nil
}

// otherCode joins the Go of all parts but one.
func otherCode(parts []part, except int) (code string) {
	for i, p := range parts {
		if i != except {
			code += p.code + "\n"
		}
	}
	return code
}

// Banner says which device is in use. It may be called while a cell runs.
func (s *Shell) Banner() string {
	report, err := engine.Current().Describe()
	if err != nil {
		return fmt.Sprintf("Tensors will not work: %v", err)
	}
	return fmt.Sprintf("%s\n%%help lists the magics.\n", deviceSentence(report))
}

func deviceSentence(r memory.Report) string {
	if r.Device == "cpu" {
		return fmt.Sprintf("No GPU is in use: tensors run on the %s, with %s of memory.", r.Model, units.Format(r.Total))
	}
	return fmt.Sprintf("Tensors run on %s (%s, %s).", r.Device, r.Model, units.Format(r.Total))
}
