package assist

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"gokernel/interp/internal/check"
)

// Complete lists what could replace text[start:cursor]. The cell's and the notebook's names come first.
func Complete(notebook *check.Notebook, text string, cursor int) (entries []Entry, start int) {
	l := leadOf(text[:cursor])
	word := l.word()
	switch at := l.at(l.last()); {
	case at == token.STRING && l.importing():
		word, entries = word[1:], importPaths(notebook)
	case at != token.IDENT:
	case l.at(l.last()-1) == token.PERIOD:
		d := newDraft(notebook, text, l)
		entries = d.entries(d.membersOf(l.operandBefore(l.last() - 1)))
	default:
		entries = newDraft(notebook, text, l).unqualified(l)
	}
	if entries = matching(entries, word); len(entries) == 0 {
		return nil, cursor
	}
	return entries, cursor - len(word)
}

// OpenString gives what has been typed of the string that text ends in, unless that is an import's path.
func OpenString(text string) string {
	if l := leadOf(text); l.at(l.last()) == token.STRING && !l.importing() {
		return l.word()
	}
	return ""
}

// matching keeps the first entry for each text that starts with word or, if none does, that would in another case.
func matching(entries []Entry, word string) (matches []Entry) {
	seen := map[string]bool{"_": true}
	for _, fold := range []func(string) string{strings.Clone, strings.ToLower} {
		for _, entry := range entries {
			if strings.HasPrefix(fold(entry.Text), fold(word)) && !seen[entry.Text] {
				seen[entry.Text], matches = true, append(matches, entry)
			}
		}
		if len(matches) > 0 {
			break
		}
	}
	return matches
}

func (d *draft) unqualified(l lead) (entries []Entry) {
	open, previous := l.enclosing(l.last()), l.at(l.last()-1)
	if l.at(open) == token.LBRACE && (previous == token.LBRACE || previous == token.COMMA) {
		entries = d.entries(keysOf(d.literalType(l, open)))
	}
	return slices.Concat(entries,
		d.entries(slices.Collect(maps.Values(d.names))),
		packageNames(d.notebook),
		d.entries(objectsIn(types.Universe)),
		keywords())
}

// packageNames has one entry for each name, with all the paths that it could stand for.
func packageNames(notebook *check.Notebook) (entries []Entry) {
	paths := map[string][]string{}
	for path, name := range notebook.Library().Packages {
		paths[name] = append(paths[name], path)
	}
	for name, all := range paths {
		slices.Sort(all)
		entries = append(entries, Entry{Text: name, Kind: Package, detail: strings.Join(all, " or ")})
	}
	return sorted(entries)
}

func importPaths(notebook *check.Notebook) (entries []Entry) {
	for path := range notebook.Library().Packages {
		entries = append(entries, Entry{Text: path, Kind: Package})
	}
	return sorted(entries)
}

func keywords() (entries []Entry) {
	for t := token.BREAK; t.IsKeyword(); t++ {
		entries = append(entries, Entry{Text: t.String(), Kind: Keyword})
	}
	return entries
}

func sorted(entries []Entry) []Entry {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Text, b.Text) })
	return entries
}
