package display

import (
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
	currentScreen().show(func() screen.Bundle { return screen.Bundle{mediaType: source, "text/plain": source} })
}
