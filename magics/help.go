package magics

import (
	"errors"
	"fmt"
	"strings"

	"gokernel/internal/typo"
	"gokernel/interp"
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
		m := magicCalled(name)
		if m == nil {
			return fmt.Errorf("%s is not defined%s", name, s.notebook.Suggestion(name))
		}
		text = m.description()
	}
	if s.Pager == nil {
		fmt.Println(text)
	} else {
		s.Pager(text)
	}
	return nil
}

// magicCalled finds a magic by its name without the signs, or gives nil.
func magicCalled(name string) *magic {
	for _, signs := range []string{"%", "%%"} {
		if m, err := lookup(signs + name); err == nil {
			return m
		}
	}
	return nil
}

// suggestMagic adds to the error of a line such as ls or cd data, which IPython would take for a magic.
func suggestMagic(code string, err error) {
	words := strings.Fields(code)
	failure, ok := errors.AsType[*interp.Error](err)
	if !ok || len(words) == 0 || strings.Contains(strings.TrimSpace(code), "\n") {
		return
	}
	unknown := strings.HasSuffix(failure.Message, "undefined: "+words[0])
	isGo := len(words) > 1 && strings.ContainsAny(words[1][:1], ":=+*,(") // as in run := (
	if m := magicCalled(words[0]); m != nil && !isGo && (unknown || failure.Name == "SyntaxError") {
		failure.Message += "; did you mean " + m.name + "?"
	}
}

// nearestMagic gives "" if none is close. Of two with one name, it prefers that with as many % signs.
func nearestMagic(typed string) string {
	var names []string
	signs := map[string]string{}
	bare := strings.TrimLeft(typed, "%")
	for _, m := range table() {
		name := strings.TrimLeft(m.name, "%")
		if name != m.name && (signs[name] == "" || m.takesBody() == strings.HasPrefix(typed, "%%")) {
			names, signs[name] = append(names, name), strings.TrimSuffix(m.name, name)
		}
	}
	nearest := typo.Nearest(bare, names)
	return signs[nearest] + nearest
}
