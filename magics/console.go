package magics

import (
	"regexp"
	"slices"
	"strings"

	"gokernel/interp"
)

// This file tells a console what to do when Enter is pressed.

// openNegation matches what follows a ! in Go that goes on, and in no whole command.
var openNegation = regexp.MustCompile(`^[\w.]+\((.*,)?$|&&$|\|\|$`)

// Unfinished reports whether a console should ask for another line, and how many brackets are open.
func Unfinished(code string) (unfinished bool, depth int) {
	parts, err := parse(interp.Cell{Code: code})
	if err != nil || len(parts) == 0 {
		return false, 0
	}
	last := parts[len(parts)-1]
	unfinished, depth = interp.Unfinished(last.code)
	switch {
	case last.magic == nil:
	case last.magic.takesBody(): // it ends with an empty line
		if unfinished, depth = false, 0; last.magic.runsGo() {
			unfinished, depth = Unfinished(last.code)
		}
		unfinished = unfinished || !strings.HasSuffix(strings.TrimRight(code, " \t"), "\n")
	case last.magic.takesCode():
		unfinished = leavesOpen(last.code)
	case last.magic.name == "!":
		unfinished = strings.HasSuffix(code, `\`) || openNegation.MatchString(last.text)
	}
	return unfinished, depth
}

// Malformed reports whether code has a syntax error or an unknown magic.
func Malformed(code string) bool {
	parts, err := parse(interp.Cell{Code: code})
	return err != nil || slices.ContainsFunc(parts, func(p part) bool {
		if p.magic == nil {
			return interp.Malformed(p.code)
		}
		if !p.magic.runsGo() {
			return false
		}
		_, code, err := parseTiming(p.code)
		return err != nil || Malformed(code)
	})
}
