package display_test

import (
	"maps"
	"testing"

	"gokernel/display"
	"gokernel/internal/frontend/screen"
)

func TestFormattedTextIsSentAsItIs(t *testing.T) {
	const source = "<b>*bold*</b>"
	for mime, show := range map[string]func(string){"text/html": display.HTML, "text/markdown": display.Markdown} {
		got := capture(t, func() { show(source) })
		if want := (screen.Bundle{mime: source, "text/plain": source}); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
