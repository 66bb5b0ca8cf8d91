package check

import (
	"go/scanner"

	"gokernel/internal/lazy"
)

// Packages go/types, go/parser and go/scanner export no codes for their errors, so the checker goes by
// their words. All that it matches is here, and messages_test.go provokes each from the toolchain.
const (
	unusedVariable    = "declared and not used"
	unmetConstraint   = " does not satisfy "
	noValue           = " (no value) used as value"
	undefinedName     = "undefined: "
	continuationStart = "\t" // of an error that only adds a position to the one before it
	cannotIndex       = "cannot index"
	cannotSlice       = "cannot slice"
	countMismatch     = "assignment mismatch: "
	inArgumentTo      = " in argument to "
	inCallTo          = "in call to "

	lateImport     = "imports must appear before other declarations"
	unendedRawText = "raw string literal not terminated"
	unendedComment = "comment not terminated"
)

var (
	unknownName      = lazy.Regexp(`^undefined: |^\S.* undefined \(|^name \S+ not exported by |^unknown field `)
	otherCase        = lazy.Regexp(` \(but have \S+\)|, but does have (?:field|method) [^\s)]+`)
	missingMethod    = lazy.Regexp(`type \*?([\pL\pN_]+)\S* has no field or method ([\pL\pN_]+)`)
	illegalCharacter = lazy.Regexp(`^illegal character U\+([0-9A-F]+)`)
)

// IsLateImport reports whether the parser objects to an import after a declaration, which a cell may have.
func IsLateImport(e *scanner.Error) bool { return e.Msg == lateImport }
