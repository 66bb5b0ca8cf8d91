package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualIsOnePageWhoseLinksAllLeadSomewhere(t *testing.T) {
	page, err := manual(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	text := string(page)
	links := regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllStringSubmatch(text, -1)
	for _, link := range links {
		id, inside := strings.CutPrefix(link[1], "#")
		if inside && !strings.Contains(text, ` id="`+id+`"`) {
			t.Errorf("no heading answers to %s", link[1])
		} else if !inside && !strings.HasPrefix(link[1], "data:image/") && !strings.HasPrefix(link[1], "https://") {
			t.Errorf("%q is outside the page", link[1])
		}
	}
	if len(links) < 100 || !strings.Contains(text, "<td><code>%memstat [--json]</code></td>") {
		t.Errorf("it has %d links, or lacks the table of magics", len(links))
	}
}

// The one page drops its links to notebooks and sources, so those are checked in the Markdown.
func TestTheReadmeListsEveryPageAndEveryLinkedFileExists(t *testing.T) {
	project := os.DirFS("../..")
	pages, _ := fs.Glob(project, "docs/*.md") // which fails only on a bad pattern
	link := regexp.MustCompile(`\]\(([\w./-]+)[#)]`)
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	listed := map[string]bool{"README.md": true}
	for _, page := range append([]string{"README.md"}, pages...) {
		source, err := fs.ReadFile(project, page)
		if err != nil {
			t.Fatal(err)
		}
		if !listed[page] {
			t.Errorf("the README does not link to %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(string(source), ""), -1) {
			file := path.Join(path.Dir(page), match[1])
			listed[file] = listed[file] || page == "README.md"
			if _, err := fs.Stat(project, file); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
