package magics

import (
	"regexp"
	"slices"
	"strings"

	"gokernel/interp"
)

// Complete lists what could replace code[start:cursor], where both count bytes.
func (s *Shell) Complete(code string, cursor int) (completions []interp.Completion, start int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	goCode, typed := withoutMagics(code, cursor)
	if typed == "" {
		return s.notebook.Complete(goCode, cursor)
	}
	word := typed[strings.LastIndexAny(typed, " \t,")+1:]
	if word == typed {
		completions = magicNames()
	} else {
		completions = s.argumentsOf(strings.Fields(typed)[0], word)
	}
	return slices.DeleteFunc(completions, func(c interp.Completion) bool { return !strings.HasPrefix(c.Text, word) }), cursor - len(word)
}

// Describe explains the magic, name or call at the cursor, or returns "".
func (s *Shell) Describe(code string, cursor int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	goCode, typed := withoutMagics(code, cursor)
	if typed == "" {
		return s.notebook.Describe(goCode, cursor)
	}
	m, err := lookup(strings.Fields(code[cursor-len(typed):])[0])
	if err != nil {
		return ""
	}
	return m.description()
}

// withoutMagics blanks out the magics' lines. If the cursor is in one, typed is the part before it.
func withoutMagics(code string, cursor int) (goCode, typed string) {
	var text strings.Builder
	for line := range strings.Lines(code) {
		command := strings.TrimLeft(strings.TrimRight(line, "\r\n"), " \t")
		start := text.Len() + strings.Index(line, command)
		hasCursor := start <= cursor && cursor <= start+len(command)
		// A ! line that is being typed may yet be Go.
		if (strings.HasPrefix(command, "%") || strings.HasPrefix(command, "!") && !hasCursor) && !isUnfinished(text.String()) {
			if hasCursor {
				typed = code[start:cursor]
			}
			line = strings.Replace(line, command, strings.Repeat(" ", len(command)), 1)
		}
		text.WriteString(line)
	}
	return text.String(), typed
}

func isUnfinished(goCode string) bool {
	unfinished, _ := interp.Unfinished(goCode)
	return unfinished
}

func magicNames() (completions []interp.Completion) {
	for _, m := range table() {
		completions = append(completions, interp.Completion{Text: m.name, Kind: "magic", Signature: m.arguments})
	}
	return completions
}

// literalWord matches a word of a synopsis that is typed as it stands, unlike NAME or 8GiB.
var literalWord = regexp.MustCompile(`^[-a-z]+$`)

func (s *Shell) argumentsOf(name, typed string) (completions []interp.Completion) {
	m, err := lookup(name)
	if err != nil {
		return nil
	}
	for word := range strings.FieldsFuncSeq(m.arguments, func(r rune) bool { return strings.ContainsRune("[]| ", r) }) {
		if word == "DIR" {
			completions = append(completions, directoriesBeside(typed)...)
		} else if word == "NAME..." || word == "NAME" && name == "%help" {
			for _, declared := range s.notebook.Names() {
				completions = append(completions, interp.Completion{Text: declared.Name, Kind: "instance", Signature: declared.Type})
			}
		} else if literal := (interp.Completion{Text: word, Kind: "keyword"}); literalWord.MatchString(word) && !slices.Contains(completions, literal) {
			completions = append(completions, literal)
		}
	}
	return completions
}
