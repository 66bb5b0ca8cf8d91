package magics

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/internal/memory"
	"gokernel/interp"
)

// unnamedHolder stands for all that holds tensors where no walk from a variable or a goroutine finds them.
const unnamedHolder = "unnamed"

// memoryState is what %memstat reports on.
type memoryState struct {
	memory.Report
	holdings []interp.Holding
}

func (s *Shell) memstat(c call) (screen.Bundle, error) {
	asJSON, err := hasFlag(c.args, "--json")
	if err != nil {
		return nil, err
	}
	engine.Current().Collect()
	state := memoryState{holdings: s.notebook.Holdings()}
	if state.Report, err = engine.Current().Describe(); err != nil {
		return nil, err
	}
	if asJSON {
		return nil, json.NewEncoder(os.Stdout).Encode(state.asJSON())
	}
	view := state.view()
	html, err := view.html()
	if err != nil {
		return nil, err
	}
	screen.Show(screen.Bundle{"text/plain": view.text(), "text/html": html})
	return nil, nil
}

// The keys of these types are promised to programs that read them.
type (
	stateJSON struct {
		Device          string         `json:"device"`
		Total           int64          `json:"total"`
		Allocated       int64          `json:"allocated"`
		Reserved        int64          `json:"reserved"`
		Peak            int64          `json:"peak"`
		Limit           int64          `json:"limit"`
		Host            int64          `json:"host"`
		Parked          int64          `json:"parked"`
		Libraries       int64          `json:"libraries"`
		Context         int64          `json:"context"`
		Process         *int64         `json:"process"`
		Variables       []variableJSON `json:"variables"`
		Others          int64          `json:"others"`
		Spill           string         `json:"spill"`
		Spilled         int64          `json:"spilled"`
		Fetched         int64          `json:"fetched"`
		Backups         int64          `json:"backups"`
		ParkedVariables []variableJSON `json:"parked_variables"`
		HostVariables   []variableJSON `json:"host_variables"`
		Processes       []processJSON  `json:"processes"`
	}
	processJSON struct {
		ID      int    `json:"pid"`
		User    string `json:"user"`
		Command string `json:"command"`
		Bytes   int64  `json:"bytes"`
	}
	variableJSON struct {
		Name  string `json:"name"`
		Bytes int64  `json:"bytes"`
		Cell  int    `json:"cell"`
		Line  int    `json:"line"`
	}
)

func (m memoryState) asJSON() stateJSON {
	state := stateJSON{
		Device: m.Device, Total: m.Total, Allocated: m.Allocated, Reserved: m.Reserved, Peak: m.Peak, Limit: m.Limit,
		Host: m.Host, Parked: m.Parked, Libraries: m.Libraries, Context: m.Context,
		Variables: m.variables(memory.OnDevice, m.Allocated), Others: m.Others(), Processes: []processJSON{},
		ParkedVariables: m.variables(memory.Parked, m.Parked), HostVariables: m.variables(memory.OnHost, m.Host),
		Spill: m.Spill.Mode.String(), Spilled: m.Spilled, Fetched: m.Fetched, Backups: m.Backups,
	}
	if m.ProcessKnown {
		state.Process = &m.Process
	}
	for _, n := range m.Neighbours(len(m.Processes)) {
		state.Processes = append(state.Processes, processJSON{n.ID, n.User, n.Command, n.Bytes})
	}
	return state
}

// variables accounts for all the bytes in one kind of memory, the largest holder first.
func (m memoryState) variables(location memory.Location, total int64) []variableJSON {
	variables := []variableJSON{}
	for _, h := range m.holdings {
		if h.Memory == location {
			variables, total = append(variables, variableJSON{h.Name, h.Bytes, h.Cell, h.Line}), total-h.Bytes
		}
	}
	if total > 0 {
		variables = append(variables, variableJSON{Name: unnamedHolder, Bytes: total})
		slices.SortStableFunc(variables, func(a, b variableJSON) int { return cmp.Compare(b.Bytes, a.Bytes) })
	}
	return variables
}
