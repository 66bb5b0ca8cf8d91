package interp_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gokernel/interp"
)

// Wherever the interrupt lands, the cell either has changed nothing, or is stopped in its endless first statement.
func TestAnInterruptWhileCompilingChangesNothing(t *testing.T) {
	var long strings.Builder
	long.WriteString("for {}\nfunc (c counter) value() int { return -1 }\nfunc (c counter) added() {}\nfunc answer() int { return -1 }\n")
	for i := range 1000 {
		fmt.Fprintf(&long, "func f%d(x int) int { return slices.Max([]int{x, %[1]d}) }\nkept += f%[1]d(1)\n", i)
	}
	const untouched = "Interrupted: stopped while the cell was being compiled. Nothing has changed."
	for name, attempt := range map[string]func(*session, interp.Cell) error{
		"a run":       func(s *session, cell interp.Cell) error { _, err := s.Run(cell); return err },
		"an estimate": func(s *session, cell interp.Cell) error { _, err := s.Estimate(cell); return err },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run(`
				type counter int
				func (c counter) value() int { return int(c) }
				func answer() int { return 42 }
				kept := 7
				var boxed interface{ value() int } = counter(3)`)
			for _, delay := range []int{0, 5, 15, 40, 80, 160, 320} {
				interrupts := make(chan struct{}, 1)
				if delay == 0 {
					interrupts <- struct{}{}
				} else {
					time.AfterFunc(time.Duration(delay)*time.Millisecond, func() { interrupts <- struct{}{} })
				}
				err := attempt(s, interp.Cell{Number: 99, Code: long.String(), Interrupts: interrupts})
				if err == nil || !strings.HasPrefix(err.Error(), "Interrupted: ") {
					t.Fatalf("after %d ms the cell gave %v", delay, err)
				}
				if name == "a run" && err.Error() != untouched {
					if delay == 0 {
						t.Fatalf("an interrupt that was waiting gave %v", err)
					}
					return // the cell had started, and later interrupts would find the same
				}
				s.expect("fmt.Sprint(kept, answer(), boxed.value(), slices.Max([]int{1, 2}))", "7 42 3 2")
				s.fails("f0(1)", "undefined: f0")
				s.fails("counter(1).added()", "added undefined")
			}
		})
	}
}
