package magics

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"gokernel/internal/frontend/screen"
	"gokernel/interp"
)

// As in IPython.
const (
	defaultRuns = 7
	leastRun    = 200 * time.Millisecond
	unevenness  = 4 // how many times slower than the fastest run the slowest may be without a remark
)

// A timing plans the laps of %timeit, and keeps their times.
type timing struct {
	runs, loops int
	settled     bool      // whether loops is final
	laps        int       // that have begun
	seconds     []float64 // for each loop, in each run
}

// next is told how long the last lap took, and gives the loops of the next one. Unless the user has said how
// many, the first lap only warms up, since it may compile kernels. Then they grow until one is long enough.
func (t *timing) next(last time.Duration) (loops int) {
	t.laps++
	switch {
	case t.laps == 1:
		t.loops = max(t.loops, 1)
	case t.settled || t.laps > 2 && last >= leastRun:
		t.settled, t.seconds = true, append(t.seconds, last.Seconds()/float64(t.loops))
	case t.laps > 2 && strconv.Itoa(t.loops)[0] == '2': // 1, 2, 5, 10 and so on
		t.loops = t.loops / 2 * 5
	case t.laps > 2:
		t.loops *= 2
	}
	if len(t.seconds) == t.runs {
		return 0
	}
	return t.loops
}

func (t *timing) report() string {
	mean, variance := stat.PopMeanVariance(t.seconds, nil)
	if t.runs == 1 {
		variance = 0
	}
	text := fmt.Sprintf("%s ± %s per loop (mean ± std. dev. of %s, %s each)",
		formatSeconds(mean), formatSeconds(math.Sqrt(variance)), counted(t.runs, "run"), counted(t.loops, "loop"))
	if fastest, slowest := slices.Min(t.seconds), slices.Max(t.seconds); slowest > unevenness*fastest && fastest > 1e-6 {
		text = fmt.Sprintf("The slowest run took %.2f times longer than the fastest. It may have compiled a kernel, or shared the machine.\n%s", slowest/fastest, text)
	}
	return text
}

// timingOption matches -n 10 or -r3, and not Go such as -n * 2.
var timingOption = regexp.MustCompile(`^\s*-([nr])\s*(\d+)(\s|$)`)

// otherOption matches the rest of IPython's options, and ours without a count. It may also be Go, such as -p.Sum().
var otherOption = regexp.MustCompile(`^\s*-[nrtcpqov]\b`)

// parseTiming also blanks out the options at the start of code.
func parseTiming(code string) (t *timing, rest string, err error) {
	t = &timing{runs: defaultRuns}
	for match := timingOption.FindStringSubmatch(code); match != nil; match = timingOption.FindStringSubmatch(code) {
		number, err := strconv.Atoi(match[2])
		if err != nil || number == 0 {
			return nil, "", fmt.Errorf("-%s needs a count of at least 1, and not %s", match[1], match[2])
		}
		if match[1] == "r" {
			t.runs = number
		} else {
			t.loops, t.settled = number, true
		}
		code = blanked(match[0]) + code[len(match[0]):]
	}
	if otherOption.MatchString(code) && interp.Malformed(code) {
		return nil, "", errUsage
	}
	return t, code, nil
}

func (s *Shell) timeit(c call) (screen.Bundle, error) { return nil, s.repeat(c.body, c.line) }

// timeitBody takes the rest of its own line for the setup.
func (s *Shell) timeitBody(c call) (screen.Bundle, error) { return nil, s.repeat(c.body, c.line+1) }

func (s *Shell) repeat(cell interp.Cell, from int) error {
	lines := strings.SplitAfterN(cell.Code, "\n", from+1)
	t, code, err := parseTiming(cell.Code)
	if err != nil {
		return err
	}
	if cell.Code = code; len(lines) < from || interp.Empty(code[len(strings.Join(lines[:from-1], "")):]) {
		return errors.New("there is no code to time")
	}
	if err := s.onlyGo(cell, "only Go can be repeated; %time and %%time take magics and commands"); err != nil {
		return err
	}
	if err := s.notebook.Repeat(cell, from, t.next); err != nil {
		return err
	}
	fmt.Println(t.report())
	return nil
}
