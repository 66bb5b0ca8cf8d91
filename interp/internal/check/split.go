package check

import (
	"go/scanner"
	"go/token"
	"iter"
)

type lexeme struct {
	token  token.Token
	offset int
	depth  int // of the brackets around it
}

// scan cuts text into tokens. It leaves errors to the parser, but passes their messages to onError.
func scan(text string, onError func(message string)) (lexemes []lexeme) {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), func(_ token.Position, message string) { onError(message) }, 0)
	for depth := 0; ; {
		pos, tok, _ := s.Scan()
		if tok == token.RPAREN || tok == token.RBRACK || tok == token.RBRACE {
			depth--
		}
		lexemes = append(lexemes, lexeme{tok, file.Offset(pos), depth})
		switch tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.EOF:
			return lexemes
		}
	}
}

// parts is a cell twice over: once with its statements blanked out, and once with its declarations.
// Every byte keeps its place, so positions in both are the cell's own.
type parts struct {
	declarations, statements []byte
	strayBracket             int // the offset of a closing bracket with no opening one, or -1
}

func split(text string) parts {
	p := parts{declarations: []byte(text), statements: []byte(text), strayBracket: -1}
	for item := range items(text) {
		for _, l := range item.lexemes[:len(item.lexemes)-1] {
			if l.depth < 0 && p.strayBracket < 0 {
				p.strayBracket = l.offset
			}
		}
		switch from, to := item.from, item.to; {
		case item.lexemes[0].token == token.PACKAGE:
			blank(p.statements[from:to])
			blank(p.declarations[from:to])
		case isDeclaration(item.lexemes):
			blank(p.statements[from:to])
		default:
			blank(p.declarations[from:to])
		}
	}
	return p
}

// An item is a top-level statement or declaration, with the comments before it and the token that ends it.
type item struct {
	from, to int
	lexemes  []lexeme
}

func items(text string) iter.Seq[item] {
	return func(yield func(item) bool) {
		lexemes := scan(text, func(string) {})
		for from := 0; len(lexemes) > 0; {
			end := 0
			for end < len(lexemes)-1 && (lexemes[end].token != token.SEMICOLON || lexemes[end].depth > 0) {
				end++
			}
			to := min(lexemes[end].offset+1, len(text))
			if !yield(item{from, to, lexemes[:end+1]}) {
				return
			}
			from, lexemes = to, lexemes[end+1:]
		}
	}
}

// isDeclaration is false for var, which runs in its place among the statements.
func isDeclaration(lexemes []lexeme) bool {
	switch lexemes[0].token {
	case token.IMPORT, token.TYPE, token.CONST:
		return true
	case token.FUNC:
		// A function has a name after func. A method has one after its receiver, followed by
		// parameters, where a function literal would have a result type and a body.
		var outer []token.Token
		for _, l := range lexemes {
			if l.depth == 0 {
				outer = append(outer, l.token)
			}
		}
		return len(outer) > 1 && outer[1] == token.IDENT || len(outer) > 4 && outer[3] == token.IDENT && outer[4] == token.LPAREN
	}
	return false
}

func blank(text []byte) {
	for i, b := range text {
		if b != '\n' {
			text[i] = ' '
		}
	}
}

// Unfinished reports whether text needs more lines, and how many brackets are open at its end.
func Unfinished(text string) (unfinished bool, depth int) {
	lexemes := scan(text, func(message string) {
		unfinished = unfinished || message == unendedRawText || message == unendedComment
	})
	depth = lexemes[len(lexemes)-1].depth
	endsMidStatement := len(lexemes) > 1 && lexemes[len(lexemes)-2].token != token.SEMICOLON
	return depth >= 0 && (unfinished || depth > 0 || endsMidStatement), max(depth, 0)
}

// Empty reports whether text has no tokens and no errors.
func Empty(text string) bool {
	valid := true
	lexemes := scan(text, func(string) { valid = false })
	return valid && len(lexemes) == 1
}
