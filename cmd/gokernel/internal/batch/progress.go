package batch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"gokernel/internal/files/archive"
	"gokernel/internal/frontend/ipynb"
)

const (
	recordMember    = "run.json"
	progressVersion = 1
)

// A progress is the runner's record in a session file, and so a stored format.
type progress struct {
	Version    int               `json:"version"`
	Parameters map[string]string `json:"parameters"`
	Finished   []savedCell       `json:"finished"`
	// Stopped is the next cell, if the state is from the middle of it.
	Stopped *savedCell `json:"stopped,omitempty"`
}

type savedCell struct {
	Digest  string          `json:"digest"`
	Count   int             `json:"execution_count"`
	Outputs []ipynb.Message `json:"outputs"`
}

func digest(cell *ipynb.Cell) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(cell.Source()))) }

func saveCell(cell *ipynb.Cell) savedCell {
	return savedCell{digest(cell), cell.Count, cell.Messages()}
}

// readProgress gives nil if there is no session yet.
func readProgress(path string) (*progress, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil, nil
	}
	from, err := archive.Open(path)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	var p progress
	switch err := from.ReadJSON(recordMember, &p); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("it was not saved by gokernel run, so it does not say which cells have run")
	case err != nil:
		return nil, err
	case p.Version != progressVersion:
		return nil, fmt.Errorf("it was saved by a newer gokernel: its record has version %d, and this one reads %d", p.Version, progressVersion)
	}
	return &p, nil
}

// check says why the state is not one that these cells and parameters would have reached.
func (p *progress) check(cells []*ipynb.Cell, parameters map[string]string) error {
	begun := len(p.Finished)
	if p.Stopped != nil {
		begun++
	}
	if begun > 0 && !maps.Equal(p.Parameters, parameters) {
		return fmt.Errorf("the parameters have changed from %s to %s", describe(p.Parameters), describe(parameters))
	}
	for i, saved := range p.Finished[:min(len(p.Finished), len(cells))] {
		if saved.Digest != digest(cells[i]) {
			return fmt.Errorf("cell %d (%s) has changed since it ran", i+1, headline(cells[i].Source()))
		}
	}
	switch {
	case begun > len(cells):
		return fmt.Errorf("the notebook has changed: it has %d cells to run, and %d had begun", len(cells), begun)
	case p.Stopped != nil && !cells[begun-1].HasTag(resumableTag):
		return fmt.Errorf("cell %d has changed: it stopped in the middle, and is no longer tagged %s", begun, resumableTag)
	}
	return nil
}

func describe(parameters map[string]string) string {
	if len(parameters) == 0 {
		return "the defaults"
	}
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		settings = append(settings, name+"="+parameters[name])
	}
	return strings.Join(settings, " ")
}

// restore gives the cells their outputs back.
func (p *progress) restore(notebook *ipynb.Notebook, cells []*ipynb.Cell) {
	begun := slices.Clip(p.Finished)
	if p.Stopped != nil {
		begun = append(begun, *p.Stopped)
	}
	for i, saved := range begun {
		cells[i].Count = saved.Count
		for _, m := range saved.Outputs {
			notebook.Record(cells[i], m.Type, m.Content)
		}
	}
}
