package magics

import (
	"errors"
	"fmt"
	"strings"

	"gokernel/interp"
)

// A part is a magic, or the Go between two.
type part struct {
	magic *magic // nil for Go
	args  []string
	place interp.Place
	// code is the Go, or a cell magic's body. Empty lines before it keep the cell's line numbers.
	code string
}

// parse finds the lines that start with % where a Go statement could start. All magics are
// looked up before anything runs.
func parse(cell interp.Cell) (parts []part, err error) {
	lines := strings.SplitAfter(strings.TrimPrefix(cell.Code, "\ufeff"), "\n")
	between := func(from, to int) string { return strings.Repeat("\n", from) + strings.Join(lines[from:to], "") }
	start := 0
	addGo := func(end int) {
		if code := between(start, end); !interp.Empty(code) {
			parts = append(parts, part{code: code})
		}
	}
	for i, line := range lines {
		if !strings.HasPrefix(strings.TrimSpace(line), "%") {
			continue
		}
		if unfinished, _ := interp.Unfinished(between(start, i)); unfinished {
			continue
		}
		addGo(i)
		start = i + 1
		command, _, _ := strings.Cut(line, " //")
		words := strings.Fields(command)
		p := part{args: words[1:], place: interp.Place{Cell: cell.Number, Line: i + 1, Text: strings.TrimRight(line, "\r\n")}}
		if p.magic, err = lookup(words[0]); err != nil {
			return nil, p.blame(err)
		}
		if p.magic.takesBody() {
			p.code = between(start, len(lines))
			return append(parts, p), nil
		}
		parts = append(parts, p)
	}
	addGo(len(lines))
	return parts, nil
}

// errUsage stands for a message with the magic's synopsis.
var errUsage = errors.New("usage")

// blame turns a magic's own error into one that names its line.
func (p part) blame(err error) error {
	var located *interp.Error
	if err == nil || errors.As(err, &located) {
		return err
	}
	if errors.Is(err, errUsage) {
		err = fmt.Errorf("usage: %s", p.magic.synopsis())
	}
	message := fmt.Sprintf("In[%d]:%d: %v", p.place.Cell, p.place.Line, err)
	return &interp.Error{Name: "MagicError", Message: message, Places: []interp.Place{p.place}}
}
