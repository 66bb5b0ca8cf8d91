package ipynb

import (
	"errors"
	"slices"
	"strings"
)

// A Cell is code, Markdown or raw text.
type Cell struct {
	kind, source string
	metadata     Object
	fields       Object

	// Count is the execution count, or 0 for none. Like outputs, it is written only after Reset.
	Count     int
	isReset   bool
	outputs   []*output
	clearNext bool
}

// NewCodeCell returns a cell that has not run.
func NewCodeCell(source string, tags ...string) *Cell {
	c := &Cell{kind: "code", metadata: Object{}, fields: Object{}, isReset: true}
	c.metadata.Set("tags", append([]string{}, tags...))
	c.SetSource(source)
	return c
}

func parseCell(fields Object) (*Cell, error) {
	c := &Cell{metadata: Object{}, fields: fields}
	if !fields.Get("cell_type", &c.kind) {
		return nil, errors.New("has no cell_type")
	}
	var source []string
	if fields.Get("source", &source) {
		c.source = strings.Join(source, "")
	} else if !fields.Get("source", &c.source) && c.IsCode() {
		return nil, errors.New("has no source")
	}
	fields.Get("metadata", &c.metadata)
	return c, nil
}

// IsCode reports whether the cell is one that runs.
func (c *Cell) IsCode() bool { return c.kind == "code" }

// Source gives the cell's text.
func (c *Cell) Source() string { return c.source }

// SetSource replaces the cell's text.
func (c *Cell) SetSource(source string) {
	c.source = source
	c.fields.Set("source", lines(source))
}

// HasTag reports whether the cell has a tag.
func (c *Cell) HasTag(tag string) bool {
	var tags []string
	return c.metadata.Get("tags", &tags) && slices.Contains(tags, tag)
}

// Reset removes what an earlier run has left in a code cell.
func (c *Cell) Reset() {
	c.isReset, c.Count, c.outputs = true, 0, nil
	delete(c.metadata, "execution") // Jupyter's record of when it ran
}

func (c *Cell) encodable() map[string]any {
	known := map[string]any{"cell_type": c.kind, "metadata": c.metadata}
	if c.isReset {
		outputs := make([]map[string]any, len(c.outputs))
		for i, o := range c.outputs {
			outputs[i] = o.encodable()
		}
		known["outputs"], known["execution_count"] = outputs, nil
		if c.Count > 0 {
			known["execution_count"] = c.Count
		}
	}
	return c.fields.with(known)
}
