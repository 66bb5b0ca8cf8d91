package conformance

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A rule gives templates to some types.
type rule struct{ types, templates []string }

func one(t string, templates ...string) rule { return rule{[]string{t}, templates} }

func rules(all ...rule) map[string][]string {
	byType := map[string][]string{}
	for _, r := range all {
		for _, t := range r.types {
			byType[t] = append(byType[t], forEach([]string{t}, r.templates...)...)
		}
	}
	return byType
}

func forEach(types []string, templates ...string) (all []string) {
	for _, t := range types {
		for _, template := range templates {
			all = append(all, strings.ReplaceAll(template, "@", t))
		}
	}
	return all
}

var hole = regexp.MustCompile(`<(=|v|\{)?([\w*\[\]]*)\}?>`)

// A generator writes one well-typed program that ends, and whose output the specification fixes.
type generator struct {
	random    *rand.Rand
	variables map[string][]string // in scope, by type
	names     int
	// What is left of the nesting that is allowed.
	expressionDepth, statementDepth int
}

// A program goes with testdata/prelude.go, and prints what it computes.
type program struct{ name, globals, body string }

func (p program) declarations() string {
	return fmt.Sprintf("%s\n\nfunc %s() {\n%s\n}\n", p.globals, p.name, p.body)
}

func generate(seed int) program {
	g := &generator{random: rand.New(rand.NewPCG(uint64(seed), 0)), variables: map[string][]string{}, expressionDepth: 2, statementDepth: 2}
	var globals, locals, all []string
	for _, t := range allTypes {
		for range 1 + g.random.IntN(2) {
			name := fmt.Sprintf("%s_%d", g.newName(), seed)
			declaration := fmt.Sprintf("var %s %s = %s", name, t, g.pick(literals[t]))
			if g.random.IntN(4) == 0 {
				globals = append(globals, declaration)
			} else {
				locals = append(locals, declaration)
			}
			g.variables[t], all = append(g.variables[t], name), append(all, name)
		}
	}
	return program{
		name: fmt.Sprint("program", seed), globals: strings.Join(globals, "\n"),
		body: fmt.Sprintf("%s\n%s\nfmt.Println(%s)", strings.Join(locals, "\n"), g.statements(10), strings.Join(all, ", ")),
	}
}

func (g *generator) pick(choices []string) string { return choices[g.random.IntN(len(choices))] }

func (g *generator) newName() string {
	g.names++
	return fmt.Sprint("v", g.names)
}

func (g *generator) statements(count int) string {
	if g.statementDepth < 0 {
		return g.expand("<=int> += <int>")
	}
	g.statementDepth--
	defer func() { g.statementDepth++ }()
	lines := make([]string, count)
	for i := range lines {
		lines[i] = g.expand(g.pick(statements))
	}
	return strings.Join(lines, "\n")
}

func (g *generator) expression(t string) string {
	if g.expressionDepth == 0 || g.random.IntN(4) == 0 {
		return g.pick(g.variables[t])
	}
	g.expressionDepth--
	defer func() { g.expressionDepth++ }()
	return g.expand(g.pick(expressions[t]))
}

func (g *generator) expand(template string) string {
	name := g.newName()
	return hole.ReplaceAllStringFunc(strings.ReplaceAll(template, "$", name), func(text string) string {
		match := hole.FindStringSubmatch(text)
		switch kind, t := match[1], match[2]; {
		case kind == "{":
			g.variables[t] = append(g.variables[t], name)
			defer func() { g.variables[t] = g.variables[t][:len(g.variables[t])-1] }()
			return g.statements(1 + g.random.IntN(2))
		case kind == "=" && len(places[t]) > 0 && g.random.IntN(2) == 0:
			return g.expand(g.pick(places[t]))
		case kind != "":
			return g.pick(g.variables[t])
		case t == "integer":
			return g.expression(g.pick(integers))
		default:
			return g.expression(t)
		}
	})
}
