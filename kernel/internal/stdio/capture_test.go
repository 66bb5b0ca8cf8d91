package stdio

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

// captured returns each stream's batches. Nothing may be reported until it
// returns, because the test's own output would be captured too.
func captured(t *testing.T, write func(*Capture)) map[string][]string {
	t.Helper()
	batches := map[string][]string{}
	capture := New(func(stream, text string) int {
		batches[stream] = append(batches[stream], text)
		return len(text)
	})
	if err := capture.Start(); err != nil {
		t.Fatal(err)
	}
	defer capture.Stop()
	write(capture)
	return batches
}

func TestFlushHoldsBackOnlyAnUnfinishedCharacter(t *testing.T) {
	got := captured(t, func(c *Capture) {
		for _, piece := range []string{"a\xf0\x9f", "\x98", "\x80", "\xff", "\xe2"} {
			fmt.Print(piece)
			c.Flush()
		}
		c.FlushAll()
		fmt.Print("\x82")
	})["stdout"]
	if want := "a|😀|\xff|\xe2|\x82"; strings.Join(got, "|") != want {
		t.Errorf("batches = %q, want %q", got, want)
	}
}

func TestOutputLargerThanThePipeArrivesWhole(t *testing.T) {
	want := strings.Repeat("€", 50_000)
	batches := captured(t, func(*Capture) { fmt.Print(want) })["stdout"]
	if strings.Join(batches, "") != want {
		t.Error("the text changed")
	}
	for i, batch := range batches {
		if !utf8.ValidString(batch) {
			t.Errorf("batch %d splits a character", i)
		}
	}
}

func TestStopRestoresTheDescriptors(t *testing.T) {
	before, err := os.Stdout.Stat()
	if err != nil {
		t.Fatal(err)
	}
	got := captured(t, func(*Capture) {
		fmt.Print("out")
		print("err") // goes straight to descriptor 2, as C code does
	})
	want := map[string]string{"stdout": "out", "stderr": "err"}
	if !maps.EqualFunc(got, want, func(batches []string, text string) bool { return strings.Join(batches, "") == text }) {
		t.Errorf("captured %q", got)
	}
	if after, err := os.Stdout.Stat(); err != nil || !os.SameFile(before, after) {
		t.Errorf("standard output is another file now: %v", err)
	}
}
