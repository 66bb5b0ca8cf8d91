package check

import (
	"fmt"
	"go/token"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const byteOrderMark = '\ufeff'

// IsPastedSpace reports whether r is a space that Go does not know, or a byte-order mark.
func IsPastedSpace(r rune) bool { return r == byteOrderMark || r != ' ' && unicode.Is(unicode.Zs, r) }

// WithPlainSpaces replaces pasted spaces outside literals and comments. Every byte keeps its place.
func WithPlainSpaces(text string) string {
	if !strings.ContainsFunc(text, IsPastedSpace) {
		return text
	}
	plain := []byte(text)
	for _, l := range scan(text, func(string) {}) {
		if r, size := utf8.DecodeRuneInString(text[l.offset:]); l.token == token.ILLEGAL && IsPastedSpace(r) {
			blank(plain[l.offset:][:size])
		}
	}
	if strings.HasPrefix(text, string(byteOrderMark)) { // the scanner skips this one
		blank(plain[:utf8.RuneLen(byteOrderMark)])
	}
	return string(plain)
}

// characterNames has what web pages and papers put into code, and what cannot be seen or looks like something else.
var characterNames = map[rune]string{
	0x00ad: "a soft hyphen", 0x200b: "a zero-width space", 0x200c: "a zero-width non-joiner", 0x200d: "a zero-width joiner",
	0x200e: "a left-to-right mark", 0x200f: "a right-to-left mark", 0x2028: "a line separator", 0x2029: "a paragraph separator",
	0x2060: "a word joiner", 0x2010: "a typographic hyphen", 0x2013: "an en dash", 0x2014: "an em dash",
	0x2212: "a typographic minus sign", 0x2217: "a typographic asterisk", 0x2018: "a curly quote", 0x2019: "a curly quote",
}

// withCharacterName adds to the scanner's message about a character.
func withCharacterName(message string) string {
	if match := illegalCharacter().FindStringSubmatch(message); match != nil {
		if code, _ := strconv.ParseInt(match[1], 16, 32); characterNames[rune(code)] != "" {
			return fmt.Sprintf("%s, %s", message, characterNames[rune(code)])
		}
	}
	return message
}
