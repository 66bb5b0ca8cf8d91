package assist

import (
	"go/scanner"
	"go/token"
	"slices"
	"unicode"
)

// mark stands at the cursor, so that there is a token there even if nothing has been typed.
const mark = "_"

type lexeme struct {
	token  token.Token
	offset int
	depth  int // of the brackets around it
}

func opens(t token.Token) bool  { return t == token.LPAREN || t == token.LBRACK || t == token.LBRACE }
func closes(t token.Token) bool { return t == token.RPAREN || t == token.RBRACK || t == token.RBRACE }

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// scan cuts text into tokens, without the semicolon that its end implies.
func scan(text string) (lexemes []lexeme) {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, scanner.ScanComments)
	for depth := 0; ; {
		pos, tok, _ := s.Scan()
		if file.Offset(pos) >= len(text) {
			return lexemes
		}
		if closes(tok) {
			depth = max(depth-1, 0)
		}
		lexemes = append(lexemes, lexeme{tok, file.Offset(pos), depth})
		if opens(tok) {
			depth++
		}
	}
}

// A lead is a cell up to the cursor. Its last token is the one that the cursor is in.
type lead struct {
	text    string
	lexemes []lexeme
}

func leadOf(text string) lead {
	all := scan(text + mark)
	last := all[len(all)-1]
	return lead{text, append(slices.DeleteFunc(all[:len(all)-1], func(l lexeme) bool { return l.token == token.COMMENT }), last)}
}

func (l lead) last() int { return len(l.lexemes) - 1 }

// word is what has been typed of the last token.
func (l lead) word() string { return l.text[l.lexemes[l.last()].offset:] }

// at gives a token, or ILLEGAL if there is none.
func (l lead) at(i int) token.Token {
	if i < 0 {
		return token.ILLEGAL
	}
	return l.lexemes[i].token
}

// enclosing finds the innermost bracket that is open before token i, or -1.
func (l lead) enclosing(i int) int {
	depth := l.lexemes[i].depth
	if closes(l.at(i)) {
		depth++
	}
	for i--; i >= 0 && l.lexemes[i].depth >= depth; {
		i--
	}
	return i
}

// operandBefore gives the text of the operand that ends just before token i, such as x.Add(y)[0].
func (l lead) operandBefore(i int) string {
	start := i
	for {
		previous := l.at(start - 1)
		takesOperand := start == i || l.at(start) == token.PERIOD || opens(l.at(start))
		switch {
		case takesOperand && closes(previous), previous == token.RBRACK: // or the [] of a literal's type
			start = max(l.enclosing(start-1), 0)
		case takesOperand && previous.IsLiteral(), previous == token.PERIOD, previous == token.MAP:
			start--
		case previous == token.MUL && l.at(start-2) == token.RBRACK && l.at(start-3) == token.LBRACK:
			start -= 3
		default:
			return l.text[l.lexemes[start].offset:l.lexemes[i].offset]
		}
	}
}

// importing reports whether the cursor is in an import declaration.
func (l lead) importing() bool {
	i := l.last()
	for i > 0 && (l.at(i-1) != token.SEMICOLON || l.lexemes[i-1].depth > 0) {
		i--
	}
	return l.at(i) == token.IMPORT
}
