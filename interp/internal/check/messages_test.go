package check

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"testing"
)

// toolchainErrors gives what the parser, or else the type checker, says about some declarations.
func toolchainErrors(declarations string) (messages []string) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", "package p\n"+declarations, parser.AllErrors)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		for _, e := range list {
			messages = append(messages, e.Msg)
		}
		return messages
	}
	config := types.Config{Error: func(err error) {
		e, _ := errors.AsType[types.Error](err)
		if messages = append(messages, e.Msg); e.Soft {
			messages = append(messages, "soft: "+e.Msg)
		}
	}}
	_, _ = config.Check("p", fset, []*ast.File{file}, nil)
	return messages
}

func TestTheToolchainStillUsesTheWordsThatAreMatched(t *testing.T) {
	quoted := regexp.QuoteMeta
	for _, c := range []struct {
		declarations, pattern string
		groups                []string
	}{
		{"func _() { x := 1 }", "^soft: .*" + quoted(unusedVariable), nil},
		{"type G[T error] int; var _ G[int]", quoted(unmetConstraint), nil},
		{"func show(...any); func f(); func _() { show(f()) }", "^" + quoted("f()"+noValue), nil},
		{"var _ = rand.Int", "^" + quoted(undefinedName+"rand") + "$", nil},
		{"var _ = missing", unknownName().String(), nil},
		{"var s struct{}; var _ = s.f", unknownName().String(), nil},
		{"var s struct{ F int }; var _ = s.f", otherCase().String(), nil},
		{"var _ = struct{}{f: 1}", unknownName().String(), nil},
		{"var x int; var x int", "^" + quoted(continuationStart), nil},
		{"var p *struct{}; var _ = p[0]", quoted(cannotIndex), nil},
		{"var p *struct{}; var _ = p[1:]", quoted(cannotSlice), nil},
		{"func f() []int; var a, b = f()", "^" + quoted(countMismatch), nil},
		{"func show(...any); func _() { show(1 << 70) }", quoted(inArgumentTo + "show"), nil},
		{"func show(...any); func g[T any](T) {}; func _() { show(g) }", quoted(inCallTo + "show, "), nil},
		{`var x int; import "fmt"`, "^" + quoted(lateImport) + "$", nil},
		{"var _ = `", "^" + quoted(unendedRawText) + "$", nil},
		{"/*", "^" + quoted(unendedComment) + "$", nil},
		{"type T[E any] struct{}; var p *T[int]; var _ = p.Step", missingMethod().String(), []string{"T", "Step"}},
		{"var _ = 1 \u2212 2", illegalCharacter().String(), []string{"2212"}},
	} {
		pattern, messages := regexp.MustCompile(c.pattern), toolchainErrors(c.declarations)
		if !slices.ContainsFunc(messages, func(message string) bool {
			match := pattern.FindStringSubmatch(message)
			return match != nil && slices.Equal(match[1:], c.groups)
		}) {
			t.Errorf("For %#q, Go now says %q, which %#q does not match. Bring messages.go up to date.", c.declarations, messages, c.pattern)
		}
	}
}
