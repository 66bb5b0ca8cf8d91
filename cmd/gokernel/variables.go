package main

import (
	"strings"

	"gokernel/interp"
	"gokernel/kernel"
)

var _ kernel.Debugger = language{}

func (l language) WatchVariables(on bool) { l.shell.WatchVariables(on) }

func (l language) Variables() []kernel.Variable {
	variables, known := l.shell.Variables()
	if !known {
		return []kernel.Variable{{Name: "…", Value: "shown when the cell has ended"}}
	}
	return rowsOf(variables)
}

// rowsOf leaves out a tensor's Go type, since the panel is narrow.
func rowsOf(variables []*interp.Variable) (rows []kernel.Variable) {
	for _, v := range variables {
		value := v.Value
		if v.Type != "*tensor.Tensor" || value == "nil" {
			value = strings.TrimSpace(v.Type + " " + value)
		}
		rows = append(rows, kernel.Variable{Name: v.Name, Value: value, Parts: rowsOf(v.Parts)})
	}
	return rows
}
