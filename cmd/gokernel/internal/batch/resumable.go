package batch

import (
	"go/scanner"
	"go/token"
)

// loopStartsOver reports whether a cell has a top-level loop that sets its own counter, as for i := 0 and range do.
// In a resumable cell, that would repeat iterations on a state that has had them.
func loopStartsOver(source string) bool {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	depth, inFirstClause := 0, false
	for {
		switch _, t, _ := s.Scan(); t {
		case token.EOF:
			return false
		case token.FOR:
			inFirstClause = depth == 0
		case token.DEFINE, token.ASSIGN, token.RANGE:
			if inFirstClause {
				return true
			}
		case token.SEMICOLON:
			inFirstClause = false
		case token.LBRACE:
			depth, inFirstClause = depth+1, false
		case token.RBRACE:
			depth--
		}
	}
}
