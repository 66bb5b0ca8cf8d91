package main

import (
	"os"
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
