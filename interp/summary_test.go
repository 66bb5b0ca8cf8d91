package interp_test

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/units"
)

func TestStopSaysHowManyIterationsWereDone(t *testing.T) {
	for _, loop := range []string{
		"for { k++ }",
		"for ; ; k++ { for range 10 {} }",
		"for range math.MaxInt { x = x.Add(1); k++ }",
		"for { for range 3 { x = x.Add(1) }; k++ }",
		"for { time.Sleep(time.Millisecond); k++ }",
		"func() { for range 7 { x = x.Add(1) }; for range 5 {}; for { k++; step() } }()",
		"for range slices.Values(make([]int, 1 << 22)) { k++; step() }",
		"for { step(); for k == 5 {}; k++ }",
		"for { if k == 5 { <-make(chan int) }; k++ }",
	} {
		s := newSession(t)
		s.run("k, x := 0, tensor.Ones(4); func step() { for range 2 { x = x.Add(1) } }")
		failure := s.interrupt("{ "+arm+loop+" }", 50*time.Millisecond, 1)
		done := s.run("k")
		if saysMixed(failure.Message) && strings.Contains(loop, "k++; step()") { // a busy machine has used up the grace
			done = s.run("k - 1")
		}
		s.expectError(failure, "In[2]:1 did "+done+" iteration")
	}
	s := newSession(t)
	if failure := s.interrupt("for range 3 {}\n{ "+arm+"select {} }", 0, 1); strings.Contains(failure.Message, "iteration") {
		t.Errorf("no loop was running, but the error is %v", failure)
	}
}

func TestStopsSummaryAddsUp(t *testing.T) {
	figures := regexp.MustCompile(`Released (.+): (.+) of the cell's tensors, and (.+) of cache\.`)
	for size, want := range map[string]string{"100": "512 B", "1 << 20": "4 MiB"} {
		s := newSession(t)
		s.run("kept := tensor.Ones(4)")
		failure := s.interrupt("func() { x := tensor.Ones("+size+"); for { x = x.Roll(1, 0); "+arm+"} }()", 20*time.Millisecond, 1)
		parts := figures.FindStringSubmatch(failure.Message)
		bytes := func(i int) int64 {
			n, _ := units.ParseLimit(parts[i], 0) // which refuses 0 B, and gives 0
			return n
		}
		if parts == nil || parts[2] != want || bytes(1) != bytes(2)+bytes(3) {
			t.Errorf("gave %v", failure)
		}
	}
}

func TestReadingParkedTensorsIsNoGrowth(t *testing.T) {
	s := newSession(t)
	printed(t, func() {
		s.run("x := tensor.Rand(1 << 18); var keep []*tensor.Tensor; for range 64 { keep = append(keep, x.Add(1)) }")
	}, &os.Stderr)
	for body, warns := range map[string]bool{"x = x.Add(t)": false, "keep = append(keep, t.Add(1))": true} {
		if _, err := engine.Current().Park(context.Background(), 0); err != nil {
			t.Fatal(err)
		}
		text := printed(t, func() { s.run("for _, t := range keep { " + body + " }") }, &os.Stderr)
		if warns && !strings.Contains(text, "keeps 1 MiB more each iteration") || !warns && text != "" {
			t.Errorf("%s printed %q", body, text)
		}
	}
}
