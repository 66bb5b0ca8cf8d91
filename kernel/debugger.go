package kernel

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
)

// This file answers as much of the Debug Adapter Protocol as JupyterLab's variables panel needs. Nothing ever stops at a breakpoint.

// A Debugger is a Language whose variables a front end can list. Its methods may be called while a cell runs, and must not wait for it.
type Debugger interface {
	// WatchVariables says whether a front end has begun or ceased to ask.
	WatchVariables(on bool)
	Variables() []Variable
}

// A Variable is a row of the panel.
type Variable struct {
	Name, Value string
	Parts       []Variable
}

const noBreakpoints = "gokernel has no breakpoints. Interrupt a cell to look at its variables."

type debugRequest struct {
	Seq       int    `json:"seq"`
	Command   string `json:"command"`
	Arguments struct {
		Reference   int               `json:"variablesReference"`
		Breakpoints []json.RawMessage `json:"breakpoints"`
	} `json:"arguments"`
}

type debugReply struct {
	Type       string         `json:"type"`
	Seq        int            `json:"seq"`
	RequestSeq int            `json:"request_seq"`
	Command    string         `json:"command"`
	Success    bool           `json:"success"`
	Message    string         `json:"message,omitempty"`
	Body       map[string]any `json:"body"`
}

// A debugVariable has no type, because JupyterLab's tree would show that in place of the value.
type debugVariable struct {
	Name         string `json:"name"`
	EvaluateName string `json:"evaluateName"`
	Value        string `json:"value"`
	Reference    int    `json:"variablesReference"`
}

// debugger is used only by the goroutine that serves the control channel.
type debugger struct {
	language Debugger
	output   *output
	started  bool
	replies  int
	parts    map[int][]debugVariable // of the variables that were last listed, by their references
}

func (d *debugger) answer(r request) (any, error) {
	var asked debugRequest
	if err := r.decode(&asked); err != nil {
		return nil, err
	}
	d.replies++
	reply := debugReply{Type: "response", Seq: d.replies, RequestSeq: asked.Seq, Command: asked.Command, Body: map[string]any{}}
	switch asked.Command {
	case "debugInfo":
		reply.Body = map[string]any{
			"isStarted": d.started, "breakpoints": emptyList{}, "stoppedThreads": emptyList{}, "exceptionPaths": emptyList{},
			"richRendering": false, "copyToGlobals": false,
			// JupyterLab insists on a way to name a cell's file.
			"hashMethod": "Murmur2", "hashSeed": 0, "tmpFilePrefix": "gokernel-", "tmpFileSuffix": ".go",
		}
	case "initialize", "disconnect":
		d.started, d.parts = asked.Command == "initialize", nil
		d.language.WatchVariables(d.started)
		reply.Body["exceptionBreakpointFilters"] = emptyList{}
	case "attach", "configurationDone", "setExceptionBreakpoints":
	case "inspectVariables":
		d.parts = map[int][]debugVariable{}
		reply.Body["variables"] = d.rows(d.language.Variables())
	case "variables":
		reply.Body["variables"] = append([]debugVariable{}, d.parts[asked.Arguments.Reference]...)
	case "dumpCell": // which precedes setBreakpoints
		reply.Body["sourcePath"] = "gokernel-cell.go"
	case "setBreakpoints":
		reply.Body["breakpoints"] = emptyList{} // JupyterLab would list one that is only marked as unverified
		if len(asked.Arguments.Breakpoints) > 0 {
			reply.Message = noBreakpoints
			d.output.stream("stderr", noBreakpoints+"\n") // since it shows no reply's message either
		}
	default:
		reply.Message = fmt.Sprintf("gokernel only lists variables, and does not support %q", asked.Command)
	}
	reply.Success = reply.Message == ""
	return reply, nil
}

// rows makes each reference from the parts that it leads to. JupyterLab keeps a row open, and does not ask
// for its parts again, for as long as its reference stays the same.
func (d *debugger) rows(variables []Variable) []debugVariable {
	rows := []debugVariable{}
	for _, v := range variables {
		row := debugVariable{Name: v.Name, EvaluateName: v.Name, Value: v.Value}
		if len(v.Parts) > 0 {
			parts := d.rows(v.Parts)
			row.Reference = int(crc32.ChecksumIEEE(fmt.Append(nil, parts))>>2) + 1
			for d.parts[row.Reference] != nil {
				row.Reference++
			}
			d.parts[row.Reference] = parts
		}
		rows = append(rows, row)
	}
	return rows
}
