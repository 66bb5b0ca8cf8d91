package magics

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/files"
	"gokernel/interp"
)

// This file reads the paths that people type, and completes them.

// mostPaths keeps the list for a folder of a million frames from stalling the browser.
const mostPaths = 1000

// A word is part of a line, as a shell would split it.
type word struct {
	text  string // without its quotes and backslashes
	start int
	open  rune // the quote that it leaves open, or 0
}

// splitWords splits at the separators that are not quoted. The last word is empty if the line ends in one.
func splitWords(line, separators string) (words []word) {
	var w word
	var text strings.Builder
	escaped := false
	for i, r := range line {
		switch {
		case escaped:
			if escaped = false; w.open == '"' && !strings.ContainsRune(specialInQuotes, r) {
				text.WriteByte('\\')
			}
			text.WriteRune(r)
		case r == '\\' && w.open != '\'':
			escaped = true
		case w.open != 0 && r == w.open:
			w.open = 0
		case w.open == 0 && (r == '"' || r == '\''):
			w.open = r
		case w.open == 0 && strings.ContainsRune(separators, r):
			if i > w.start {
				words = append(words, word{text: text.String(), start: w.start})
			}
			w = word{start: i + 1}
			text.Reset()
		default:
			text.WriteRune(r)
		}
	}
	w.text = text.String()
	return append(words, w)
}

const (
	spaces          = " \t"
	specialInQuotes = "\"\\$`"
	special         = specialInQuotes + spaces + "'|&;<>()*?[]{}#!"
)

// shellWords also gives the quote that is left open, or 0.
func shellWords(line string) (texts []string, open rune) {
	for _, w := range splitWords(line, spaces) {
		if open = w.open; w.start < len(line) {
			texts = append(texts, w.text)
		}
	}
	return texts, open
}

// pathIn reads text that is one path. That may be quoted as in a shell, but its spaces need not be.
func pathIn(text string) string {
	path := unquoted(text)
	if exists(files.ExpandHome(text)) {
		path = text
	} else if words, open := shellWords(text); len(words) == 1 && open == 0 && text[0] != '`' {
		path = words[0]
	}
	return files.ExpandHome(path)
}

func inSingleQuotes(text string) string { return strings.ReplaceAll(text, "'", `'\''`) }

// completeWord completes the path that a line ends in, and quotes it for a shell.
func completeWord(line, separators string, onlyFolders bool) (completions []interp.Completion, start int) {
	words := splitWords(line, separators)
	last := words[len(words)-1]
	return completePath(line[last.start:], last.text, onlyFolders, func(rest string) string {
		if last.open == '\'' {
			return inSingleQuotes(rest)
		}
		var quoted strings.Builder
		for _, r := range rest {
			if strings.ContainsRune(specialInQuotes, r) || last.open == 0 && strings.ContainsRune(special, r) {
				quoted.WriteByte('\\')
			}
			quoted.WriteRune(r)
		}
		return quoted.String()
	}), last.start
}

// completeString completes the path in a Go string, of which literal has the opening quote and what follows it.
func completeString(literal string) []interp.Completion {
	quote, typed := literal[:1], literal[1:]
	path, err := strconv.Unquote(literal + quote)
	if err != nil {
		return nil
	}
	return completePath(typed, path, false, func(rest string) string {
		if quote == "`" {
			return strings.ReplaceAll(rest, "`", "` + \"`\" + `")
		}
		quoted := strconv.Quote(rest)
		return quoted[1 : len(quoted)-1]
	})
}

// completePath adds to typed, which spells the start of a path, the quoted rest of each name that fits.
func completePath(typed, path string, onlyFolders bool, quote func(string) string) (completions []interp.Completion) {
	if path == "~" {
		return []interp.Completion{{Text: typed + "/", Kind: "path"}}
	}
	folder, start := filepath.Split(path)
	folder = files.ExpandHome(folder)
	entries, _ := os.ReadDir(folder + ".") // a folder that cannot be read offers nothing
	for _, entry := range entries {
		rest, fits := strings.CutPrefix(entry.Name(), start)
		if !fits || start == "" && rest[0] == '.' || strings.ContainsAny(rest, "\r\n") {
			continue
		}
		isFolder := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(folder + entry.Name())
			isFolder = err == nil && info.IsDir()
		}
		if isFolder {
			rest += "/"
		}
		if isFolder || !onlyFolders {
			completions = append(completions, interp.Completion{Text: typed + quote(rest), Kind: "path"})
		}
	}
	if extra := len(completions) - mostPaths; extra > 0 { // the last stays, since front ends insert what all have in common
		completions = slices.Delete(completions, mostPaths-1, mostPaths-1+extra)
	}
	return completions
}
