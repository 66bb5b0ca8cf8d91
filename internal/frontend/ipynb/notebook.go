// Package ipynb reads and writes notebooks in nbformat 4, and keeps whatever it does not know.
package ipynb

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// firstMinorWithIDs is the version from which cells must have IDs. Before it they must not.
const firstMinorWithIDs = 5

// An Object is a JSON object whose values stay as they were written.
type Object map[string]json.RawMessage

// Get decodes a key's value. If it is missing or of another type, Get returns false and leaves into unchanged.
func (o Object) Get(key string, into any) bool {
	return string(o[key]) != "null" && json.Unmarshal(o[key], into) == nil
}

// Set stores a value, which must be one that JSON can hold.
func (o Object) Set(key string, value any) {
	o[key] = encode(value, "")
}

// A Notebook is the content of an .ipynb file.
type Notebook struct {
	Cells    []*Cell
	Metadata Object

	minor  int
	fields Object
}

// Parse reads a notebook's file.
func Parse(data []byte) (*Notebook, error) {
	n := &Notebook{Metadata: Object{}}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if !json.Valid(data) {
		data = withoutNaNs(data)
	}
	if err := json.Unmarshal(data, &n.fields); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
			return nil, fmt.Errorf("not a notebook: line %d: %w", line, err)
		}
		return nil, errors.New("not a notebook: it is not a JSON object")
	}
	var major int
	var cells []Object
	switch {
	case !n.fields.Get("nbformat", &major):
		return nil, errors.New("not a notebook: it has no nbformat number")
	case major != 4:
		return nil, fmt.Errorf("nbformat %d is not supported: save the notebook in JupyterLab to make it nbformat 4", major)
	case !n.fields.Get("cells", &cells):
		return nil, errors.New("not a notebook: it has no list of cells")
	}
	n.fields.Get("nbformat_minor", &n.minor)
	n.fields.Get("metadata", &n.Metadata)
	for i, fields := range cells {
		cell, err := parseCell(fields)
		if err != nil {
			return nil, fmt.Errorf("cell %d %w", i+1, err)
		}
		n.Insert(i, cell)
	}
	return n, nil
}

var stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// withoutNaNs writes null, as JupyterLab does, for the numbers that Python puts in JSON and that JSON lacks.
func withoutNaNs(data []byte) []byte {
	return stringOrNaN.ReplaceAllFunc(data, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte("null")
	})
}

// Insert puts a cell at an index, and gives it an ID if it needs one.
func (n *Notebook) Insert(index int, cell *Cell) {
	id := cell.fields["id"]
	taken := slices.ContainsFunc(n.Cells, func(other *Cell) bool { return bytes.Equal(other.fields["id"], id) })
	if n.minor < firstMinorWithIDs {
		delete(cell.fields, "id")
	} else if id == nil || taken {
		cell.fields.Set("id", uuid.NewString())
	}
	n.Cells = slices.Insert(n.Cells, index, cell)
}

// Bytes encodes the notebook with Jupyter's layout, so that saving it there makes a small diff.
func (n *Notebook) Bytes() []byte {
	cells := make([]map[string]any, len(n.Cells))
	for i, cell := range n.Cells {
		cells[i] = cell.encodable()
	}
	file := n.fields.with(map[string]any{"cells": cells, "metadata": n.Metadata, "nbformat_minor": n.minor})
	return append(encode(file, " "), '\n')
}

// with adds o's other keys to known.
func (o Object) with(known map[string]any) map[string]any {
	for key, value := range o {
		if _, replaced := known[key]; !replaced {
			known[key] = value
		}
	}
	return known
}

func encode(value any, indent string) json.RawMessage {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("ipynb: cannot encode %T: %v", value, err))
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// lines splits text as nbformat stores it. It never returns nil, which would be written as null.
func lines(text string) []string {
	return slices.AppendSeq([]string{}, strings.Lines(text))
}
