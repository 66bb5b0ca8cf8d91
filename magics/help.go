package magics

import (
	"fmt"
	"slices"
	"strings"
)

func (s *Shell) help(args []string) error {
	switch len(args) {
	case 0:
		listMagics()
		return nil
	case 1:
		return s.explain(args[0])
	}
	return errUsage
}

const introduction = `A cell is Go: imports, declarations and statements in any order. Its last
expression is its result. The bundled and standard packages need no import,
and tensors need no freeing.`

// listMagics keeps within a terminal's width, since front ends break lines in the middle of a word.
func listMagics() {
	const synopsisWidth, width = 24, 79
	fmt.Print(introduction, "\n\n")
	for _, m := range table() {
		line := m.synopsis()
		for i, word := range strings.Fields(m.summary) {
			if i == 0 && len(line) > synopsisWidth || len(line)+1+len(word) > width {
				fmt.Println(line)
				line = ""
			}
			line = fmt.Sprintf("%-*s %s", synopsisWidth+1, line, word)
		}
		fmt.Println(line)
	}
}

func (s *Shell) explain(name string) error {
	var text string
	if strings.HasPrefix(name, "%") {
		m, err := lookup(name)
		if err != nil {
			return err
		}
		text = m.description()
	} else if text = s.notebook.Describe(name, len(name)); text == "" {
		return fmt.Errorf("%s is not defined", name)
	}
	if s.Pager == nil {
		fmt.Println(text)
	} else {
		s.Pager(text)
	}
	return nil
}

// nearestMagic finds the name that takes the fewest edits for its length.
func nearestMagic(typed string) string {
	const longest = 40 // bounds the work on a pasted line
	a := strings.ToLower(strings.TrimLeft(typed[:min(len(typed), longest)], "%"))
	nearest, least := "", 2.0
	for _, m := range table() {
		b := strings.TrimLeft(m.name, "%")
		if share := float64(editDistance(a, b)) / float64(max(len(a), len(b))); share < least && b != m.name {
			nearest, least = m.name, share
		}
	}
	return nearest
}

// editDistance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = slices.Repeat([]int{i}, len(b)+1)
		for j := 1; j <= len(b); j++ {
			switch {
			case i == 0:
				d[i][j] = j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
