package display

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/png"
	"strings"
	"unicode"

	"gokernel/internal/screen"
)

// The classes stop MathJax, in its old and new versions, from typesetting a title's dollar signs.
const titledFigure = `<figure style="margin:0">` +
	`<figcaption class="tex2jax_ignore mathjax_ignore" style="font-weight:600">%s</figcaption>` +
	`<img src="data:image/png;base64,%s" alt="%s" style="max-width:100%%"></figure>`

// figure bundles a picture with a line that describes it. A title travels as HTML, because a browser
// has fonts for every script; front ends that take no HTML still get the PNG.
func figure(picture image.Image, title, description string) screen.Bundle {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		panic(fmt.Errorf("display: %w", err))
	}
	b := screen.Bundle{"image/png": encoded.Bytes(), "text/plain": description}
	if title != "" {
		b["text/plain"] = title + ": " + description
		b["text/html"] = fmt.Sprintf(titledFigure,
			html.EscapeString(title), base64.StdEncoding.EncodeToString(encoded.Bytes()), html.EscapeString(description))
	}
	return b
}

// oneLine turns line breaks into spaces, and with them the control characters that a terminal obeys.
func oneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\ufffd"), func(r rune) bool {
		return unicode.IsControl(r) || unicode.IsSpace(r)
	})
	return strings.Join(words, " ")
}
