package magics

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gokernel/interp"
)

// FuzzParse checks that Go keeps its lines, whatever surrounds it.
func FuzzParse(f *testing.F) {
	f.Add("\ufeffx := `\n%who\n`\r\n%del x // gone\n!ls \\\n-l\n!f(a,\nb)\n?x\n%%time\ny\u00a0:= 1")
	f.Add("%\n!\n?")
	f.Add("%time f(\n1)\n%timeit -n 3 x\n%%timeit y := 1\ny")
	f.Fuzz(func(t *testing.T, code string) {
		Unfinished(code)
		Malformed(code)
		withoutMagics(code, len(code)/2)
		shellWords(code)
		parts, _ := parse(interp.Cell{Code: code})
		lines := strings.Split(code, "\n")
		for _, p := range parts {
			for i, line := range strings.Split(p.code, "\n") {
				if line != "" && (len(line) != len(lines[i]) || !strings.HasSuffix(lines[i], strings.TrimLeft(line, " "))) {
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
		0: "0 ns", 999: "999 ns", 999_400: "999 µs", 999_600: "1 ms", 12_345_678: "12.3 ms", 999_600_000: "1 s", 3723 * time.Second: "62min 3s",
	} {
		if got := formatTime(d); got != want {
			t.Errorf("%v is shown as %q, want %q", d, got, want)
		}
	}
}

func TestTimeitWarmsUpAndThenFindsItsLoops(t *testing.T) {
	for options, want := range map[string]string{
		"-r 2":      "[1 1 2 5 10 20 20] 15 ms ± 0 ns per loop (mean ± std. dev. of 2 runs, 20 loops each)",
		"-n1 -r1":   "[1] 3.02 s ± 0 ns per loop (mean ± std. dev. of 1 run, 1 loop each)",
		"-n 2 -r 2": "[2 2] The slowest run took 101.00 times longer than the fastest.",
	} {
		timing, _, _ := parseTiming(options)
		var laps []int
		compiling := 3 * time.Second
		for loops := timing.next(0); loops > 0; compiling = 0 {
			laps = append(laps, loops)
			loops = timing.next(compiling + time.Duration(loops)*15*time.Millisecond)
		}
		if got := fmt.Sprint(laps, " ", timing.report()); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %q", options, got, want)
		}
	}
}
