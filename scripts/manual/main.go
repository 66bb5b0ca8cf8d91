// Manual writes the README and the folder docs as the file that its argument names. That is one page with its
// pictures inside, since JupyterLab's frame for it can make no further request as the user who is logged in.
//
// build.sh runs it, so that the kernel does not pay for a Markdown parser at every launch.
package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"log"
	"mime"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"gokernel/internal/files/atomicfile"
)

//go:embed layout.html
var layout string

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: manual OUTPUT")
	}
	page, err := manual(os.DirFS("."))
	if err == nil {
		err = atomicfile.Put(os.Args[1], page, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

type chapter struct {
	ID, Title string
	Body      template.HTML
}

// manual has the README, and then the other pages in the order of its table of them.
func manual(project fs.FS) ([]byte, error) {
	const front = "README.md"
	readme, err := fs.ReadFile(project, front)
	if err != nil {
		return nil, err
	}
	pages, err := fs.Glob(project, "docs/*.md")
	if err != nil {
		return nil, err
	}
	place := func(page string) uint { return uint(bytes.LastIndex(readme, []byte("("+page+")"))) } // one that it lacks comes last
	slices.SortStableFunc(pages, func(a, b string) int { return cmp.Compare(place(a), place(b)) })

	var chapters []chapter
	for _, page := range append([]string{front}, pages...) {
		c, err := render(project, page)
		if err != nil {
			return nil, err
		}
		chapters = append(chapters, c)
	}
	var whole bytes.Buffer
	err = template.Must(template.New("").Parse(layout)).Execute(&whole, chapters)
	return whole.Bytes(), err
}

func render(project fs.FS, page string) (chapter, error) {
	source, err := fs.ReadFile(project, page)
	if err != nil {
		return chapter{}, err
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table))
	document := markdown.Parser().Parse(text.NewReader(source))
	c := chapter{ID: anchor(page, "")}
	var outside []*ast.Link
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // which never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			title := string(node.Lines().Value(source))
			c.Title = cmp.Or(c.Title, title)
			node.SetAttributeString("id", []byte(anchor(page, slug(title))))
		case *ast.Image:
			file := path.Join(path.Dir(page), string(node.Destination))
			if picture, err := fs.ReadFile(project, file); err == nil {
				node.Destination = fmt.Appendf(nil, "data:%s;base64,%s", mime.TypeByExtension(path.Ext(file)), base64.StdEncoding.EncodeToString(picture))
			}
		case *ast.Link:
			if node.Destination = []byte(linkFrom(page, string(node.Destination))); len(node.Destination) == 0 {
				outside = append(outside, node)
			}
		}
		return ast.WalkContinue, nil
	})
	for _, link := range outside { // only its words stay
		for link.HasChildren() {
			link.Parent().InsertBefore(link.Parent(), link, link.FirstChild())
		}
		link.Parent().RemoveChild(link.Parent(), link)
	}
	var body strings.Builder
	err = markdown.Renderer().Render(&body, source, document)
	c.Body = template.HTML(body.String())
	return c, err
}

// linkFrom gives "" for a link to a file of the project that is no page.
func linkFrom(page, destination string) string {
	target, err := url.Parse(destination)
	switch {
	case err != nil || target.IsAbs():
		return destination
	case target.Path == "":
		return "#" + anchor(page, target.Fragment)
	case path.Ext(target.Path) == ".md":
		return "#" + anchor(target.Path, target.Fragment)
	}
	return ""
}

func anchor(page, heading string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(page), ".md")+"."+heading, ".")
}

// slug is the name that GitHub gives a heading, which the pages' links use.
func slug(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}
