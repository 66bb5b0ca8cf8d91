package display

import "gokernel/internal/screen"

// HTML shows source as HTML. It is not escaped.
func HTML(source string) {
	screen.Show(screen.Bundle{"text/html": source, "text/plain": source})
}

// Markdown shows source as Markdown, with LaTeX between dollar signs.
func Markdown(source string) {
	screen.Show(screen.Bundle{"text/markdown": source, "text/plain": source})
}
