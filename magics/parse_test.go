package magics

import (
	"strings"
	"testing"
	"time"

	"gokernel/interp"
)

// FuzzParse checks that Go keeps its lines, whatever surrounds it.
func FuzzParse(f *testing.F) {
	f.Add("\ufeffx := `\n%who\n`\r\n%del x // gone\n!ls \\\n-l\n!f(a,\nb)\n?x\n%%time\ny\u00a0:= 1")
	f.Add("%\n!\n?")
	f.Fuzz(func(t *testing.T, code string) {
		Unfinished(code)
		Malformed(code)
		withoutMagics(code, len(code)/2)
		parts, _ := parse(interp.Cell{Code: code})
		lines := strings.Split(code, "\n")
		for _, p := range parts {
			for i, line := range strings.Split(p.code, "\n") {
				if line != "" && line != lines[i] {
					t.Errorf("line %d became %q", i+1, line)
				}
			}
		}
	})
}

func TestAConsoleWaitsForTheRestOfANegation(t *testing.T) {
	for code, want := range map[string]bool{
		"!done &&": true, "!slices.Contains(": true, "!slices.Contains(s,": true, "!slices.Contains(s,\nv)": false,
		"!done &&\nready": false, "!cut -d,": false, `!grep \(`: false, "!sleep 1 &": false,
	} {
		if got, _ := Unfinished(code); got != want {
			t.Errorf("%q: got %v, want %v", code, got, want)
		}
	}
}

func TestFormatTime(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0 µs", 999_400: "999 µs", 999_600: "1 ms", 12_345_678: "12.3 ms", 999_600_000: "1 s", 3723 * time.Second: "62min 3s",
	} {
		if got := formatTime(d); got != want {
			t.Errorf("%v is shown as %q, want %q", d, got, want)
		}
	}
}
