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
		return s.completeOutsideMagics(goCode, cursor)
	}
	word := typed[strings.LastIndexAny(typed, " \t,")+1:]
	m, err := lookup(strings.Fields(typed)[0])
	switch {
	case word == typed:
		completions = magicNames()
	case err != nil:
	case m.takesPath(typed) && !strings.HasPrefix(word, "-"):
		completions, start = m.completePath(typed)
		return completions, cursor - len(typed) + start
	default:
		completions = s.argumentsOf(m)
	}
	return slices.DeleteFunc(completions, func(c interp.Completion) bool { return !strings.HasPrefix(c.Text, word) }), cursor - len(word)
}

func (s *Shell) completeOutsideMagics(code string, cursor int) (completions []interp.Completion, start int) {
	if s.isCommand(code, cursor) {
		_, command, _ := strings.Cut(code[strings.LastIndexByte(code[:cursor], '\n')+1:cursor], "!")
		completions, start = completeWord(command, spaces+"|&;<>=(", false)
		return completions, cursor - len(command) + start
	}
	if literal := interp.OpenString(code[:cursor]); literal != "" {
		return completeString(literal), cursor - len(literal) + 1
	}
	return s.notebook.Complete(code, cursor)
}

// commandStart matches a ! line once it has a program's name and a space, or a path. Before that it may yet be Go.
var commandStart = regexp.MustCompile(`^\s*!\s*(?:([\w.+-]+)\s|[\w.~-]*/)`)

// isCommand reports whether the cursor is in a shell command.
func (s *Shell) isCommand(code string, cursor int) bool {
	start := strings.LastIndexByte(code[:cursor], '\n') + 1
	match := commandStart.FindStringSubmatch(code[start:cursor])
	return match != nil && !isUnfinished(code[:start]) && (match[1] == "" || !s.namesABoolean(code[:start], match[1]))
}

// takesPath reports whether the word that ends a line of this magic is a path.
func (m *magic) takesPath(typed string) bool {
	if m.name == "%session" { // whose verb comes first
		return len(splitWords(typed, spaces)) == 3
	}
	return strings.Contains(m.arguments, "PATH") || strings.Contains(m.arguments, "DIR")
}

// completePath goes on without quotes where the line is one path whose spaces have none. That of %cd never needs any.
func (m *magic) completePath(typed string) (completions []interp.Completion, start int) {
	onlyFolders := strings.Contains(m.arguments, "DIR")
	path := strings.TrimLeft(typed[len(m.name):], spaces)
	if !strings.ContainsAny(path, `"'\`) && (onlyFolders || strings.Contains(path, " ")) {
		if completions = completePath(path, path, onlyFolders, strings.Clone); completions != nil {
			return completions, len(typed) - len(path)
		}
	}
	return completeWord(typed, spaces, onlyFolders)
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

// beforeCode matches what precedes the Go in a line such as %timeit -n 10 f(x).
var beforeCode = regexp.MustCompile(`^%%?time(it)?(\s+-[nr]\s*\d+)*\s+`)

// withoutMagics blanks out the magics. If the cursor is in one, typed is the part before it.
func withoutMagics(code string, cursor int) (goCode, typed string) {
	var text strings.Builder
	for line := range strings.Lines(code) {
		command := strings.TrimLeft(strings.TrimRight(line, "\r\n"), " \t")
		start := text.Len() + strings.Index(line, command)
		hasCursor := start <= cursor && cursor <= start+len(command)
		// A ! line that is being typed may yet be Go.
		if (strings.HasPrefix(command, "%") || strings.HasPrefix(command, "!") && !hasCursor) && !isUnfinished(text.String()) {
			if timer := beforeCode.FindString(command); timer != "" && (!hasCursor || cursor >= start+len(timer)) {
				command = timer
			} else if hasCursor {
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

func (s *Shell) argumentsOf(m *magic) (completions []interp.Completion) {
	for word := range strings.FieldsFuncSeq(m.arguments, func(r rune) bool { return strings.ContainsRune("[]| ", r) }) {
		if word == "NAME..." || word == "NAME" && m.name == "%help" {
			for _, declared := range s.notebook.Names() {
				completions = append(completions, interp.Completion{Text: declared.Name, Kind: "instance", Signature: declared.Type})
			}
		} else if literal := (interp.Completion{Text: word, Kind: "keyword"}); literalWord.MatchString(word) && !slices.Contains(completions, literal) {
			completions = append(completions, literal)
		}
	}
	return completions
}
