package assist

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"gokernel/interp/internal/check"
)

// mostLinesDropped bounds the parsing that a badly broken cell costs.
const mostLinesDropped = 8

// A level is an open bracket.
type level struct {
	closer     string
	header     token.Token // the keyword of a statement or clause in it whose body has not begun
	semicolons int         // since that keyword
}

// owed is what the header lacks.
func (l level) owed() string {
	switch {
	case l.header == token.ILLEGAL:
		return ""
	case l.header == token.CASE:
		return ":"
	case l.header == token.FOR && l.semicolons == 1:
		return "; {}"
	}
	return " {}"
}

var closers = map[token.Token]string{token.LPAREN: ")", token.LBRACK: "]", token.LBRACE: "}"}

// mended cuts the statement or declaration at the cursor short, and closes it. Those after it stay,
// since it may use what they declare.
func mended(text string, l lead) string {
	marked, rest := l.text+mark+text[len(l.text):], ""
	for _, next := range scan(marked) {
		if next.offset >= len(l.text) && next.token == token.SEMICOLON && next.depth == 0 {
			rest = marked[next.offset:]
			break
		}
	}
	return l.text + mark + l.ending() + rest
}

// ending is what would make the lead parse.
func (l lead) ending() string {
	levels := []level{{}}
	for i, next := range l.lexemes {
		top, closer := &levels[len(levels)-1], closers[next.token]
		switch t := next.token; {
		case t == token.FOR, t == token.IF, t == token.SWITCH, t == token.CASE:
			top.header, top.semicolons = t, 0
		case t == token.FUNC && (l.at(i-1) == token.GO || l.at(i-1) == token.DEFER):
			top.header = t
		case t == token.LBRACE && top.header == token.FUNC:
			top.header, closer = token.ILLEGAL, "}()" // or the parser would drop the statement
		case t == token.SEMICOLON:
			top.semicolons++
		case t == token.LBRACE && top.header != token.CASE, t == token.COLON && top.header == token.CASE:
			top.header = token.ILLEGAL
		case closes(t) && len(levels) > 1:
			levels = levels[:len(levels)-1]
		}
		if opens(next.token) {
			levels = append(levels, level{closer: closer})
		}
	}
	var ending strings.Builder
	for _, open := range slices.Backward(levels) {
		ending.WriteString(open.owed() + open.closer)
	}
	return ending.String()
}

// parse parses a file as far as it can. After an error the parser skips ahead, maybe past declarations
// that matter, so a broken line that the cursor is not on is blanked out and the file parsed again.
func parse(fset *token.FileSet, text string, cursor int) *ast.File {
	source := []byte(text)
	for dropped := 0; ; dropped++ {
		file, err := parser.ParseFile(fset, "", source, parser.AllErrors|parser.SkipObjectResolution)
		var problems scanner.ErrorList
		errors.As(err, &problems)
		problems = slices.DeleteFunc(problems, check.IsLateImport)
		if len(problems) == 0 || dropped == mostLinesDropped {
			return file
		}
		at := min(problems[0].Pos.Offset, len(text))
		start := strings.LastIndexByte(text[:at], '\n') + 1
		line, _, _ := strings.Cut(text[start:], "\n")
		if start <= cursor && cursor <= start+len(line) || strings.ContainsAny(line, "{}") {
			return file
		}
		copy(source[start:], strings.Repeat(" ", len(line)))
	}
}
