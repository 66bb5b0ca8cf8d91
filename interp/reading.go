package interp

import (
	"gokernel/interp/internal/assist"
	"gokernel/interp/internal/check"
)

// This file answers questions about a cell's text before it runs.

// Unfinished reports whether code needs more lines, and how many brackets are open at its end.
func Unfinished(code string) (unfinished bool, depth int) {
	return check.Unfinished(check.WithPlainSpaces(code))
}

// Empty reports whether code is only space and comments.
func Empty(code string) bool { return check.Empty(check.WithPlainSpaces(code)) }

// Malformed reports whether code has a syntax error.
func Malformed(code string) bool { return check.Malformed(check.WithPlainSpaces(code)) }

// IsPastedSpace reports whether cells take r for a space although Go does not: a no-break space, say, or a byte-order mark.
func IsPastedSpace(r rune) bool { return check.IsPastedSpace(r) }

// IsBoolean reports whether the name at the cursor is that of a boolean value, or of one whose type is not known yet.
func (n *Notebook) IsBoolean(code string, cursor int) bool {
	entry, found := assist.Find(n.names, check.WithPlainSpaces(code), cursor)
	return found && entry.IsBoolean()
}
