package display

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
)

// HTML shows source as HTML. It is not escaped.
func HTML(source string) {
	showText("text/html", source)
}

// Markdown shows source as Markdown, with LaTeX between dollar signs.
func Markdown(source string) {
	showText("text/markdown", source)
}

func showText(mediaType, source string) {
	if !engine.Rehearsing() {
		screen.Show(screen.Bundle{mediaType: source, "text/plain": source})
	}
}
