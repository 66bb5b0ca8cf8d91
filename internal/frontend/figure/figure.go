// Package figure draws images, charts and progress bars from numbers on the host.
//
// A picture is a PNG with its text drawn in, on white. That reads in any theme, and is the one form that survives
// both an untrusted notebook and every export: JupyterLab's export escapes the images in HTML, and an SVG makes
// the export to PDF need Inkscape. A draft is an SVG, which is much quicker to make. A console gets one line of text.
package figure

import (
	"regexp"
	"slices"

	"gokernel/internal/frontend/screen"
)

// A Figure is something to show.
type Figure interface {
	// Bundle draws the figure. A draft will soon be replaced, so it may lack a form that is slow to make.
	Bundle(draft bool) screen.Bundle
}

// bundle picks a picture's forms. Texts that our font cannot draw need the SVG, for which a browser has its own fonts.
func bundle(description string, draft bool, texts []string, svg func() string, png func() []byte) screen.Bundle {
	b := screen.Bundle{"text/plain": description}
	if draft || slices.ContainsFunc(texts, newTypeface(textSize).lacks) {
		b["image/svg+xml"] = svg()
	}
	if !draft {
		b["image/png"] = png()
	}
	return b
}

// notebookWidth is about that of a narrow notebook, in pixels.
const notebookWidth = 700

// fitted takes the size out of a wide SVG, which then has the notebook's width. JupyterLab shrinks a PNG, but would crop it.
func fitted(svg string, width int) string {
	if at := svgSize.FindStringIndex(svg); width > notebookWidth {
		return svg[:at[0]] + svg[at[1]:]
	}
	return svg
}

var svgSize = regexp.MustCompile(` width="[^"]*" height="[^"]*"`)
