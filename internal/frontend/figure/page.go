package figure

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
)

//go:embed page.html
var pageSource string

// pages escape all the text that they are given.
var pages = template.Must(template.New("").Parse(strings.NewReplacer("\n", "", "\t", "").Replace(pageSource)))

func page(name string, data any) string {
	var html strings.Builder
	if err := pages.ExecuteTemplate(&html, name, data); err != nil {
		panic(fmt.Errorf("display: %w", err))
	}
	return html.String()
}

// source is the attribute that embeds a picture. Base64 needs no escaping, which would be slow.
func source(mime string, data []byte) template.HTMLAttr {
	return template.HTMLAttr(`src="data:` + mime + `;base64,` + base64.StdEncoding.EncodeToString(data) + `"`)
}

// titled puts a title, if there is one, before a line of text.
func titled(title, text string) string {
	if title == "" {
		return text
	}
	return title + ": " + text
}
