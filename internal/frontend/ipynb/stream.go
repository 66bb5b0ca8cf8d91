package ipynb

import (
	"slices"
	"strings"
)

// streamText is printed text with its carriage returns and backspaces carried out, as in
// JupyterLab. A line that is rewritten a million times thus stays one line in the file.
type streamText struct {
	finished strings.Builder
	line     []rune
	cursor   int
}

func (s *streamText) write(text string) {
	for _, r := range text {
		switch {
		case r == '\n':
			s.finished.WriteString(string(s.line) + "\n")
			s.line, s.cursor = s.line[:0], 0
		case r == '\r':
			s.cursor = 0
		case r == '\b':
			if s.cursor > 0 {
				s.cursor--
				s.line = slices.Delete(s.line, s.cursor, s.cursor+1)
			}
		case s.cursor < len(s.line):
			s.line[s.cursor] = r
			s.cursor++
		default:
			s.line = append(s.line, r)
			s.cursor++
		}
	}
}

func (s *streamText) String() string { return s.finished.String() + string(s.line) }
