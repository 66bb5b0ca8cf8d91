package magics

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

// spillPatience is how long a cell may spill before its note comes, although the cell has not ended.
const spillPatience = 10 * time.Second

func (s *Shell) spill(args []string) error {
	e := engine.Current()
	policy, err := e.SpillPolicy()
	if len(args) > 0 {
		if policy, err = policy.With(strings.Join(args, " ")); err == nil {
			e.SetSpillPolicy(policy)
		}
	}
	if err == nil {
		fmt.Println(spillSentence(policy))
	}
	return err
}

func spillSentence(policy memory.SpillPolicy) string {
	room := "half of the memory that it has available"
	if policy.HostLimit > 0 {
		room = units.Format(policy.HostLimit)
	}
	switch policy.Mode {
	case memory.SpillOff:
		return "Spilling is off: a full GPU is an error."
	case memory.SpillOn:
		return fmt.Sprintf("Spilling is on: when the GPU is full, and to stay under %%memlimit, tensors move to the host, into at most %s.", room)
	}
	return fmt.Sprintf("Spilling is auto: when the GPU is full, tensors move to the host, into at most %s. Passing %%memlimit is an error.", room)
}

// noteSpills gives a cell one note if it spills: at its end, or earlier if that is long in coming.
func noteSpills() (cellEnded func()) {
	e := engine.Current()
	var mu sync.Mutex
	var timer *time.Timer
	var noted, seen bool
	look := func() {
		mu.Lock()
		defer mu.Unlock()
		traffic := e.Traffic()
		switch {
		case noted:
		case seen:
			noted = true
			fmt.Fprintln(os.Stderr, traffic.Note(), "That is so far; the cell goes on.")
		default:
			seen = traffic.Out+traffic.In > 0
			timer.Reset(spillPatience / 2)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(spillPatience/2, look)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		e.EndPressure() // which a magic may have begun
		if traffic := e.TakeTraffic(); traffic.Out+traffic.In > 0 && !noted {
			fmt.Fprintln(os.Stderr, traffic.Note(), "%memstat shows where each variable is.")
		}
		noted = true
	}
}
