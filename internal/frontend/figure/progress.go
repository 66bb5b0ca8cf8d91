package figure

import (
	"fmt"
	"html"
	"math"
	"strings"
	"time"

	"gokernel/internal/frontend/screen"
)

// Progress is how far a loop has come.
type Progress struct {
	Title       string
	Done, Total int // Total is 0 if it is not known
	Elapsed     time.Duration
	// The recent and the average rate, in steps a second. Both are 0 before the first step.
	Rate, MeanRate float64
	Memory         string
}

// Bundle shows the loop as still running if draft is set, and otherwise as stopped.
func (p Progress) Bundle(draft bool) screen.Bundle {
	parts := []string{fmt.Sprint(p.Done)}
	if p.Total > 0 {
		parts[0] = fmt.Sprintf("%d/%d (%.0f%%)", p.Done, p.Total, math.Floor(100*float64(p.Done)/float64(p.Total)))
	}
	parts[0] += " in " + duration(p.Elapsed.Seconds())
	rate, running := p.Rate, draft && (p.Total == 0 || p.Done < p.Total)
	if !running {
		rate = p.MeanRate
	}
	if rate >= 1 {
		parts = append(parts, number(rate, 3)+" it/s")
	} else if rate > 0 {
		parts = append(parts, number(1/rate, 3)+" s/it")
	}
	if running && p.Total > 0 && rate > 0 {
		parts = append(parts, duration(float64(p.Total-p.Done)/rate)+" left")
	}
	if p.Memory != "" {
		parts = append(parts, p.Memory)
	}
	status := strings.Join(parts, ", ")
	return screen.Bundle{
		"text/plain": titled(p.Title, status),
		"text/html":  p.html(status),
	}
}

// html has only tags that an export keeps, which <progress> is not. The classes stop MathJax from typesetting dollar signs.
func (p Progress) html(status string) string {
	page := `<div class="tex2jax_ignore mathjax_ignore">`
	if p.Title != "" {
		page += `<b style="margin-right:6px">` + html.EscapeString(p.Title) + `</b> `
	}
	if p.Total > 0 {
		page += fmt.Sprintf(`<span style="display:inline-block;width:240px;margin-right:6px;background-color:rgba(128,128,128,0.3)">`+
			`<span style="display:block;height:10px;width:%.1f%%;background-color:#2f8fd0"></span></span> `, 100*min(float64(p.Done)/float64(p.Total), 1))
	}
	return page + `<span>` + html.EscapeString(status) + `</span></div>`
}

func duration(seconds float64) string {
	whole := math.Round(seconds)
	switch {
	case seconds < 10:
		return fmt.Sprintf("%.1f s", seconds)
	case whole < 60:
		return fmt.Sprintf("%.0f s", whole)
	case whole < 3600:
		return fmt.Sprintf("%.0f min %.0f s", math.Floor(whole/60), math.Mod(whole, 60))
	}
	return fmt.Sprintf("%.0f h %.0f min", math.Floor(whole/3600), math.Floor(math.Mod(whole, 3600)/60))
}
