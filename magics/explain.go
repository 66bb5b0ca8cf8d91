package magics

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

// mostSteps keeps the report on a cell with very many kernels readable. The rest are summed in one row.
const mostSteps = 200

type explainOptions struct {
	asJSON, source bool
	numbers        []int // of the steps whose source is wanted; none means all
}

func parseExplainOptions(args []string) (o explainOptions, err error) {
	for _, arg := range args {
		number, err := strconv.Atoi(arg)
		switch {
		case arg == "--json":
			o.asJSON = true
		case arg == "--source":
			o.source = true
		case err == nil && number > 0 && o.source:
			o.numbers = append(o.numbers, number)
		default:
			return o, errUsage
		}
	}
	return o, nil
}

func (o explainOptions) wantsSource(number int) bool {
	return o.source && (o.numbers == nil || slices.Contains(o.numbers, number))
}

// explainBody reports on a body that fails or is interrupted too.
func (s *Shell) explainBody(c call) (screen.Bundle, error) {
	options, err := parseExplainOptions(c.args)
	if err != nil {
		return nil, err
	}
	stop, err := engine.Current().StartTrace()
	if err != nil {
		return nil, err
	}
	stdout := os.Stdout
	if options.asJSON { // standard output is left to the one object
		os.Stdout = os.Stderr
	}
	result, failure := s.run(c.body)
	os.Stdout = stdout
	trace := stop()
	slices.SortStableFunc(trace.Steps, func(a, b *engine.TracedStep) int {
		return cmp.Or(lastLine(a).Cell-lastLine(b).Cell, lastLine(a).Line-lastLine(b).Line)
	})
	if options.asJSON {
		return result, cmp.Or(failure, json.NewEncoder(os.Stdout).Encode(explanationOf(trace, options)))
	}
	fmt.Print(s.stepTable(trace), sources(trace, options))
	return result, failure
}

// lastLine is the line that a step is listed under: that of its result.
func lastLine(step *engine.TracedStep) memory.Origin { return step.Lines[len(step.Lines)-1] }

func (s *Shell) stepTable(trace *engine.Trace) string {
	if len(trace.Steps) == 0 {
		return "The cell ran no kernel and no library call.\n"
	}
	var text strings.Builder
	row := func(number string, step *engine.TracedStep, what string) {
		rate := float64(step.Bytes) / float64(max(step.Time, 1))
		fmt.Fprintf(&text, "%5s %8d %9s %10s %7.4g  %s\n", number, step.Count, formatTime(step.Time), units.Format(step.Bytes), rate, what)
	}
	fmt.Fprintf(&text, "%5s %8s %9s %10s %7s\n", "step", "count", "time", "moved", "GB/s")
	shown := trace.Steps[:min(len(trace.Steps), mostSteps)]
	for i, step := range shown {
		if at := lastLine(step); i == 0 || at != lastLine(shown[i-1]) {
			fmt.Fprintf(&text, "%v  %s\n", at, shortened(s.lineAt(at)))
		}
		row(strconv.Itoa(i+1), step, describeStep(step))
	}
	if rest := trace.Steps[len(shown):]; len(rest) > 0 {
		row("", sumOf(rest), fmt.Sprintf("%d more, which --json lists", len(rest)))
	}
	row("all", sumOf(trace.Steps), fmt.Sprintf("new plans: %d, new layouts: %d", trace.Plans, trace.Layouts))
	return text.String()
}

func describeStep(step *engine.TracedStep) string {
	text := strings.TrimSuffix(step.Name+", "+step.Size, ", ")
	var others []string
	for _, at := range step.Lines[:len(step.Lines)-1] {
		others = append(others, at.String())
	}
	if others != nil {
		text += ", fused with " + strings.Join(others, " ")
	}
	return text
}

func sumOf(steps []*engine.TracedStep) *engine.TracedStep {
	sum := &engine.TracedStep{}
	for _, step := range steps {
		sum.Count, sum.Time, sum.Bytes = sum.Count+step.Count, sum.Time+step.Time, sum.Bytes+step.Bytes
	}
	return sum
}

func sources(trace *engine.Trace, options explainOptions) string {
	var text strings.Builder
	for i, step := range trace.Steps {
		if options.wantsSource(i+1) && step.Source != "" {
			fmt.Fprintf(&text, "\n// Step %d: %s\n%s\n", i+1, describeStep(step), strings.TrimSpace(step.Source))
		}
	}
	for _, number := range options.numbers {
		if number > len(trace.Steps) {
			fmt.Fprintf(&text, "\nThere is no step %d.\n", number)
		} else if step := trace.Steps[number-1]; step.Source == "" {
			fmt.Fprintf(&text, "\nStep %d, a %s, is not a generated kernel, so it has no source to show.\n", number, step.Name)
		}
	}
	return text.String()
}

// The keys of these types are promised to programs that read them.
type (
	explanationJSON struct {
		Steps   []stepJSON `json:"steps"`
		Plans   int64      `json:"plans"`
		Layouts int64      `json:"layouts"`
	}
	stepJSON struct {
		Cell    int     `json:"cell"`
		Line    int     `json:"line"`
		Name    string  `json:"name"`
		Size    string  `json:"size"`
		Count   int     `json:"count"`
		Seconds float64 `json:"seconds"`
		Bytes   int64   `json:"bytes"`
		Source  string  `json:"source,omitempty"`
	}
)

func explanationOf(trace *engine.Trace, options explainOptions) explanationJSON {
	e := explanationJSON{Steps: []stepJSON{}, Plans: trace.Plans, Layouts: trace.Layouts}
	for i, step := range trace.Steps {
		at := lastLine(step)
		e.Steps = append(e.Steps, stepJSON{
			Cell: at.Cell, Line: at.Line, Name: step.Name, Size: step.Size, Count: step.Count, Seconds: step.Time.Seconds(), Bytes: step.Bytes,
		})
		if options.wantsSource(i + 1) {
			e.Steps[i].Source = step.Source
		}
	}
	return e
}
