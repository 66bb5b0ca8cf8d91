package magics

import (
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"unicode/utf8"
)

// widths are those of the first three columns, in characters.
func (v memoryView) widths() (name, size, origin int) {
	for _, r := range slices.Concat(v.Parts, v.Total, v.Elsewhere) {
		name, size, origin = max(name, utf8.RuneCountInString(r.Name)), max(size, len(r.Size)), max(origin, len(r.Origin))
	}
	return name, size, origin
}

func (v memoryView) text() string {
	nameWidth, sizeWidth, originWidth := v.widths()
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
	"trim":    strings.TrimSpace,
	"percent": func(part, whole int64) string { return fmt.Sprintf("%.2f", 100*float64(part)/float64(whole)) },
}).Parse(memstatHTML))

// html pads the cells, so that they line up in an export, which drops all styles.
func (v memoryView) html() (string, error) {
	nameWidth, sizeWidth, originWidth := v.widths()
	for _, rows := range []*[]row{&v.Parts, &v.Total, &v.Elsewhere} {
		*rows = slices.Clone(*rows)
		for i := range *rows {
			r := &(*rows)[i]
			r.Name, r.Size, r.Origin = fmt.Sprintf("%-*s", nameWidth, r.Name), fmt.Sprintf("%*s", sizeWidth, r.Size), fmt.Sprintf("%-*s", originWidth, r.Origin)
		}
	}
	var html strings.Builder
	err := memstatTemplate.Execute(&html, v)
	return html.String(), err
}
