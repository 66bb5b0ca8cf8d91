package magics

import (
	"encoding/json"
	"os"

	"gokernel/internal/frontend/screen"
	"gokernel/internal/memory"
	"gokernel/interp"
)

func (s *Shell) estimate(c call) (screen.Bundle, error) {
	asJSON, err := hasFlag(c.args, "--json")
	if err != nil {
		return nil, err
	}
	if err := s.onlyGo(c.body, "only Go can be estimated; put this line before %%estimate, or in a cell of its own"); err != nil {
		return nil, err
	}
	if asJSON {
		return nil, s.printEstimate(c.body)
	}
	e, err := s.notebook.Estimate(c.body)
	if err != nil {
		return nil, err
	}
	view := s.estimateView(e)
	html, err := view.html()
	if err != nil {
		return nil, err
	}
	screen.Show(screen.Bundle{"text/plain": view.text(), "text/html": html})
	return nil, nil
}

// printEstimate leaves standard output to the one object. What the cell prints goes to standard error.
func (s *Shell) printEstimate(body interp.Cell) error {
	stdout := os.Stdout
	os.Stdout = os.Stderr
	e, err := s.notebook.Estimate(body)
	if os.Stdout = stdout; err != nil {
		return err
	}
	d := &e.Device
	report := estimateJSON{
		Peak: d.Peak, Total: d.Total(), Needed: e.Least, Fits: e.Fits(), Partial: e.Partial, Device: d.Device, Cell: d.Line.Cell, Line: d.Line.Line,
		Parameters: d.ByKind[memory.Parameter], Activations: d.ByKind[memory.Activation], Gradients: d.ByKind[memory.Gradient],
		Optimizer: d.ByKind[memory.OptimiserState], Work: d.ByKind[memory.WorkArea],
		Libraries: d.Libraries, Context: d.Context, Host: e.Host.Peak, Notes: e.Spilling.Before(e.Notes),
	}
	if p := e.Spilling; p.Outcome != memory.Untried {
		report.FitsWithSpill = new(p.Fits())
	}
	if p := e.Spilling; p.Fits() {
		report.Moved, report.MovedPerIteration = ifKnown(p.Moved), ifKnown(p.EachIteration)
	}
	return json.NewEncoder(os.Stdout).Encode(report)
}

func ifKnown(bytes int64) *int64 {
	if bytes == memory.Unknown {
		return nil
	}
	return &bytes
}

// The keys of this type are promised to programs that read them.
type estimateJSON struct {
	Peak        int64    `json:"peak"`
	Total       int64    `json:"total"`
	Needed      int64    `json:"needed"`
	Fits        bool     `json:"fits"`
	Partial     bool     `json:"partial"`
	Device      string   `json:"device"`
	Cell        int      `json:"cell"`
	Line        int      `json:"line"`
	Parameters  int64    `json:"parameters"`
	Activations int64    `json:"activations"`
	Gradients   int64    `json:"gradients"`
	Optimizer   int64    `json:"optimizer"`
	Work        int64    `json:"work"`
	Libraries   int64    `json:"libraries"`
	Context     int64    `json:"context"`
	Host        int64    `json:"host"`
	Notes       []string `json:"notes"`
	// These are null where they are not known, and the last two if the cell would not run.
	FitsWithSpill     *bool  `json:"fits_with_spill"`
	Moved             *int64 `json:"moved"`
	MovedPerIteration *int64 `json:"moved_per_iteration"`
}
