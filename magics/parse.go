package magics

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"gokernel/interp"
)

// A part is a magic, or the Go between two.
type part struct {
	magic *magic // nil for Go
	args  []string
	text  string // all that follows the magic's name
	place interp.Place
	// code is the Go, or a magic's body. Empty lines before it keep the cell's line numbers.
	code string
}

// question matches ?name and name?, neither of which can be Go.
var question = regexp.MustCompile("^\\?\\??\\s*(\\S*)$|^([^\\s!?/\"'`]+)\\?\\??$")

// parse is for a cell that is not about to run. It knows no names, so it takes !done for a command.
func parse(cell interp.Cell) ([]part, error) { return new(Shell).parse(cell) }

// parse finds the lines that are magics, which stand where a Go statement could start. All are
// looked up before anything runs.
func (s *Shell) parse(cell interp.Cell) (parts []part, err error) {
	lines := strings.SplitAfter(cell.Code, "\n")
	between := func(from, to int) string { return strings.Repeat("\n", from) + strings.Join(lines[from:to], "") }
	start, earlierGo := 0, ""
	addGo := func(end int) {
		if code := between(start, end); !interp.Empty(code) {
			parts, earlierGo = append(parts, part{code: code}), earlierGo+code
		}
	}
	for i := 0; i < len(lines); i++ {
		name, text := splitMagic(lines[i])
		if name == "" || isUnfinished(between(start, i)) || name == "!" && s.isNegation(earlierGo+between(start, i), lines[i:]) {
			continue
		}
		addGo(i)
		p := part{place: interp.Place{Cell: cell.Number, Line: i + 1, Text: strings.TrimRight(lines[i], "\r\n")}}
		for name == "!" && strings.HasSuffix(text, `\`) && i+1 < len(lines) {
			i++
			text += "\n" + strings.TrimRight(withPlainSpaces(lines[i]), "\r\n")
		}
		start = i + 1
		p.text, p.args = strings.TrimSpace(text), strings.Fields(withoutComment(text))
		if p.magic, err = lookup(name); err != nil {
			return nil, p.blame(err)
		}
		if p.magic.takesBody() {
			start = len(lines)
			p.code = between(i+1, start)
		}
		if p.magic.takesCode() {
			before, _, _ := strings.Cut(lines[i], name)
			own := strings.Repeat("\n", i) + blanked(before+name) + lines[i][len(before+name):]
			for p.code = own + strings.Join(lines[i+1:start], ""); start < len(lines) && leavesOpen(p.code); start++ {
				p.code += lines[start]
			}
			earlierGo += p.code
		}
		i = start - 1
		parts = append(parts, p)
	}
	addGo(len(lines))
	return parts, nil
}

// leavesOpen reports whether a line magic's code goes on in the next line, which a command does not.
func leavesOpen(code string) bool {
	name, _ := splitMagic(code)
	return name == "" && isUnfinished(code)
}

// blanked has spaces for all but the ends of lines, so that what follows keeps its place.
func blanked(text string) string {
	spaces := []byte(text)
	for i, b := range spaces {
		if b != '\n' {
			spaces[i] = ' '
		}
	}
	return string(spaces)
}

// onlyGo refuses the first magic in the body of a cell magic that does not run it as a cell.
func (s *Shell) onlyGo(body interp.Cell, refusal string) error {
	parts, err := s.parse(body)
	for _, p := range parts {
		if p.magic != nil {
			return p.blame(errors.New(refusal))
		}
	}
	return err
}

// splitMagic gives no name for a line that does not look like a magic.
func splitMagic(line string) (name, text string) {
	line = strings.TrimSpace(withPlainSpaces(line))
	if match := question.FindStringSubmatch(line); match != nil {
		return "%help", match[1] + match[2]
	}
	switch {
	case strings.HasPrefix(line, "!"):
		return "!", line[1:]
	case strings.HasPrefix(line, "%"):
		name = strings.Fields(line)[0]
		return name, line[len(name):]
	}
	return "", ""
}

// withPlainSpaces replaces pasted spaces, such as the no-break one, except between quotes.
func withPlainSpaces(line string) string {
	var quote rune
	return strings.Map(func(r rune) rune {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		case interp.IsPastedSpace(r):
			return ' '
		}
		return r
	}, line)
}

// beforeComment matches up to a // that follows a space and is not between quotes.
var beforeComment = regexp.MustCompile(`^((?:"[^"]*"|'[^']*'|[^"'])*?) //`)

func withoutComment(text string) string {
	if match := beforeComment.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return text
}

// unquoted takes off a pair of quotes around the whole of text.
func unquoted(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], "\"'`") {
		return text[1:last]
	}
	return text
}

// errUsage stands for a message with the magic's synopsis.
var errUsage = errors.New("usage")

// blame turns a magic's own error into one that names its line.
func (p part) blame(err error) error {
	var located *interp.Error
	if err == nil || errors.As(err, &located) {
		return err
	}
	name := "MagicError"
	switch {
	case errors.Is(err, errUsage):
		err = fmt.Errorf("usage: %s", p.magic.synopsis())
	case errors.Is(err, errInterrupted):
		name = "Interrupted"
	}
	message := fmt.Sprintf("In[%d]:%d: %v", p.place.Cell, p.place.Line, err)
	return &interp.Error{Name: name, Message: message, Places: []interp.Place{p.place}}
}
