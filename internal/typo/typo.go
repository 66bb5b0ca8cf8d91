// Package typo finds what a mistyped name may have meant.
package typo

import (
	"slices"
	"strings"
)

// shortest is the least length of a name that can be told from its neighbours despite a slip.
const shortest = 4

// Fold drops what differs between a name's spellings in Python and in Go: its case and its underscores.
func Fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// Same gives the first of names that differs from typed only in case and underscores, or "".
func Same(typed string, names []string) string {
	folded := Fold(typed)
	if i := slices.IndexFunc(names, func(name string) bool { return Fold(name) == folded }); i >= 0 {
		return names[i]
	}
	return ""
}

// Extending gives the only one of names that typed is the start of, or "".
func Extending(typed string, names []string) (found string) {
	folded := Fold(typed)
	for _, name := range names {
		if len(folded) >= shortest && strings.HasPrefix(Fold(name), folded) && name != found {
			if found != "" {
				return ""
			}
			found = name
		}
	}
	return found
}

// Nearest gives the name that typed is a slip for, or "" if none is close. It allows one edit or, from
// eight letters on, two. Of names that are equally close, the first wins.
func Nearest(typed string, names []string) (nearest string) {
	if same := Same(typed, names); same != "" {
		return same
	}
	a, least := []rune(Fold(typed)), 3
	for _, name := range names {
		b := []rune(Fold(name))
		allowed := min(max(len(a), len(b))/shortest, least-1)
		if max(len(a)-len(b), len(b)-len(a)) > allowed {
			continue
		}
		if edits := distance(a, b); edits <= allowed {
			nearest, least = name, edits
		}
	}
	if nearest == "" {
		return Extending(typed, names)
	}
	return nearest
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for i := range len(a) + 1 {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			switch {
			case i == 0:
				row[j] = j
			case a[i-1] == b[j-1]:
				row[j] = previous[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(previous[j], row[j-1], older[j-2])
			default:
				row[j] = 1 + min(previous[j], row[j-1], previous[j-1])
			}
		}
	}
	return row[len(b)]
}
