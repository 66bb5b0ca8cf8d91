package magics

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/units"
	"gokernel/interp"
)

// mostGoroutinesShown keeps the list of a large pool of workers readable.
const mostGoroutinesShown = 50

func (s *Shell) goroutines(args []string) error {
	if len(args) > 0 && (args[0] != "stop" || len(args) == 1) {
		return errUsage
	}
	running := s.notebook.Goroutines()
	if len(args) == 0 {
		return listGoroutines(running)
	}
	numbers, err := chooseGoroutines(running, args[1:])
	if err != nil {
		return err
	}
	before := engine.Current().MainHeap().Stats()
	left := s.notebook.StopGoroutines(numbers)
	after := engine.Current().MainHeap().Stats()
	fmt.Printf("Stopped %d of %d, which freed %s.\n", len(numbers)-len(left), len(running), units.Format(max(before.Allocated-after.Allocated, 0)))
	noteWaiting(left)
	return nil
}

func noteWaiting(numbers []int) {
	for _, number := range numbers {
		fmt.Printf("Goroutine %d is waiting in compiled code. It will stop when that returns.\n", number)
	}
}

func listGoroutines(running []interp.Goroutine) error {
	if len(running) == 0 {
		fmt.Println("No cell has left a goroutine running.")
		return nil
	}
	columns := newColumns()
	fmt.Fprintln(columns, "Number\tStarted\tTensors\tNow")
	for _, g := range running[:min(len(running), mostGoroutinesShown)] {
		fmt.Fprintf(columns, "%d\t%s:%d\t%s\t%s\n", g.Number, g.Started.Source(), g.Started.Line, units.Format(g.Bytes), whereabouts(g.Now))
	}
	if more := len(running) - mostGoroutinesShown; more > 0 {
		fmt.Fprintf(columns, "… and %d more\n", more)
	}
	return columns.Flush()
}

func whereabouts(at *interp.Place) string {
	if at == nil {
		return "in compiled code"
	}
	return fmt.Sprintf("%s:%d, in %s: %s", at.Source(), at.Line, at.Function, shortened(strings.Join(strings.Fields(at.Text), " ")))
}

func chooseGoroutines(running []interp.Goroutine, words []string) (chosen []int, err error) {
	var all []int
	for _, g := range running {
		all = append(all, g.Number)
	}
	if slices.Equal(words, []string{"all"}) {
		return all, nil
	}
	for _, word := range words {
		number, err := strconv.Atoi(word)
		switch {
		case err != nil:
			return nil, errUsage
		case !slices.Contains(all, number):
			return nil, fmt.Errorf("there is no goroutine %d; %%goroutines lists them", number)
		case !slices.Contains(chosen, number):
			chosen = append(chosen, number)
		}
	}
	return chosen, nil
}
