package magics

import (
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"unicode/utf8"
)

func (v memoryView) text() string {
	var nameWidth, sizeWidth, originWidth int
	for _, r := range slices.Concat(v.Parts, v.Total, v.Elsewhere) {
		nameWidth, sizeWidth, originWidth = max(nameWidth, utf8.RuneCountInString(r.Name)), max(sizeWidth, len(r.Size)), max(originWidth, len(r.Origin))
	}
	lines := []string{v.Device, v.Figures}
	for _, group := range [][]row{slices.Concat(v.Parts, v.Total), v.Elsewhere} {
		lines = append(lines, "")
		for _, r := range group {
			line := fmt.Sprintf("%-*s  %*s  %-*s  %s", nameWidth, r.Name, sizeWidth, r.Size, originWidth, r.Origin, r.Detail)
			lines = append(lines, strings.TrimRight(line, " "))
		}
	}
	if len(v.Notes) > 0 {
		lines = append(append(lines, ""), v.Notes...)
	}
	return strings.Join(lines, "\n")
}

//go:embed memstat.html
var memstatHTML string

var memstatTemplate = template.Must(template.New("memstat").Funcs(template.FuncMap{
	"percent": func(part, whole int64) string { return fmt.Sprintf("%.2f", 100*float64(part)/float64(whole)) },
}).Parse(memstatHTML))

func (v memoryView) html() (string, error) {
	var html strings.Builder
	err := memstatTemplate.Execute(&html, v)
	return html.String(), err
}
