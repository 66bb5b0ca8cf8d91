package batch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/frontend/ipynb"
	"gokernel/internal/frontend/param"
	"gokernel/magics"
)

// The tags mean what they do to papermill and nbclient.
const (
	parametersTag = "parameters"
	injectedTag   = "injected-parameters"
	skipTag       = "skip-execution"
	mayFailTag    = "raises-exception"
)

// resumableTag marks a cell that can run again from the state after any of its iterations.
const resumableTag = "resumable"

// inject writes settings into a cell after the parameters cell, overriding any that an earlier run
// wrote there. It returns all the settings in force, checked as far as is possible before the run.
func inject(notebook *ipynb.Notebook, given []param.Setting) (settings []param.Setting, warnings []string, err error) {
	at, err := parametersCell(notebook)
	if err != nil {
		if len(given) == 0 {
			err = nil
		}
		return nil, nil, err
	}
	injected := ipynb.NewCodeCell("", injectedTag)
	next := at + 1
	for i := next; i < len(notebook.Cells); i++ {
		if cell := notebook.Cells[i]; runs(cell) && cell.HasTag(injectedTag) {
			next = i + 1 // if another tool wrote it, ours must come later to win
			if body, ours := strings.CutPrefix(cell.Source(), param.Magic+"\n"); ours {
				injected = cell
				settings, err = param.ParseLines(body)
				if err != nil {
					return nil, nil, err
				}
			}
		}
	}
	settings = merged(slices.Concat(settings, given))
	if len(settings) == 0 {
		return nil, nil, nil
	}
	if len(given) > 0 {
		injected.SetSource(cellSource(settings))
	}
	if !slices.Contains(notebook.Cells, injected) {
		notebook.Insert(next, injected)
	}

	var before []string
	for _, cell := range runnable(notebook.Cells[:at]) {
		before = append(before, cell.Source())
	}
	warnings, err = magics.CheckSettings(before, notebook.Cells[at].Source(), settings)
	return settings, warnings, err
}

func parametersCell(notebook *ipynb.Notebook) (index int, err error) {
	var tagged []int
	for i, cell := range notebook.Cells {
		if cell.IsCode() && cell.HasTag(parametersTag) && !cell.HasTag(skipTag) {
			tagged = append(tagged, i)
		}
	}
	switch len(tagged) {
	case 0:
		return 0, errors.New(`no code cell is tagged "parameters": add that tag, in JupyterLab's property inspector, to the cell that declares them`)
	case 1:
		return tagged[0], nil
	}
	return 0, fmt.Errorf(`%d cells are tagged "parameters", and only one may be`, len(tagged))
}

// merged keeps the last value of each name, in the place of the first.
func merged(all []param.Setting) (settings []param.Setting) {
	for _, setting := range all {
		if i := slices.IndexFunc(settings, func(s param.Setting) bool { return s.Name == setting.Name }); i >= 0 {
			settings[i] = setting
		} else {
			settings = append(settings, setting)
		}
	}
	return settings
}

func cellSource(settings []param.Setting) string {
	lines := []string{param.Magic}
	for _, setting := range settings {
		lines = append(lines, setting.String())
	}
	return strings.Join(lines, "\n")
}

func runs(cell *ipynb.Cell) bool {
	return cell.IsCode() && !cell.HasTag(skipTag) && strings.TrimSpace(cell.Source()) != ""
}

func runnable(cells []*ipynb.Cell) []*ipynb.Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(cell *ipynb.Cell) bool { return !runs(cell) })
}
