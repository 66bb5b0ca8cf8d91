// Package source names places in a notebook's cells.
package source

import (
	"cmp"
	"fmt"
	"go/token"
	"strings"
	"sync"
)

// Cell is the text of a cell, and the execution count that it ran under. It can also be a file of an imported package.
type Cell struct {
	Number int
	Text   string
	File   string // the package's import path and the file's name, or "" for a cell
	Hidden bool   // the file is the kernel's own, and no message mentions it

	Script string // the file that a cell's text was read from, if any
	// Timed cells compute the results that they drop. RepeatFrom, unless it is 0, is the line from which they are repeated.
	Timed      bool
	RepeatFrom int

	countLines sync.Once
	lines      int // up to the last that is not blank
}

// Name is the cell's file name in positions, such as In[3].
func (c *Cell) Name() string { return cmp.Or(c.File, c.Script, fmt.Sprintf("In[%d]", c.Number)) }

// Locate keeps a position that points into the code around a cell inside the cell.
func (c *Cell) Locate(at token.Position) Position {
	if c.File != "" {
		return Position{Cell: c, Line: at.Line, Column: at.Column}
	}
	c.countLines.Do(func() { c.lines = strings.Count(strings.TrimRight(c.Text, " \t\r\n"), "\n") + 1 })
	if at.Line > c.lines {
		return Position{Cell: c, Line: c.lines}
	}
	return Position{Cell: c, Line: max(at.Line, 1), Column: at.Column}
}

// Position is a place in a cell. Lines and columns count from 1; a column of 0 stands for the whole line.
type Position struct {
	Cell         *Cell
	Line, Column int
}

func (p Position) String() string {
	if p.Column == 0 {
		return fmt.Sprintf("%s:%d", p.Cell.Name(), p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.Cell.Name(), p.Line, p.Column)
}

// Text is the position's line, without its end.
func (p Position) Text() string {
	lines := strings.Split(p.Cell.Text, "\n")
	if p.Line < 1 || p.Line > len(lines) {
		return ""
	}
	return strings.TrimSuffix(lines[p.Line-1], "\r")
}

// Problem is one reason why a cell does not compile.
type Problem struct {
	Position
	Message string
}

// Kind is a class of problems.
type Kind string

// The kinds, named as a front end shows them.
const (
	Syntax      Kind = "SyntaxError"
	Type        Kind = "TypeError"
	Unsupported Kind = "NotSupported"
	OutOfMemory Kind = "OutOfMemory"
)

// CompileError is why a cell was refused. Nothing of it has run, and the notebook is as it was.
type CompileError struct {
	Kind     Kind
	Problems []Problem
}

func (e *CompileError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		lines[i] = fmt.Sprintf("%v: %s", problem.Position, problem.Message)
	}
	return strings.Join(lines, "\n")
}
