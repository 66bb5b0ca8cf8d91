package magics

import (
	"fmt"
	"os"
	"sync"
	"time"

	"gokernel/internal/compute/engine"
)

// cacheLifetime lets the cells of a Run All reuse each other's memory, and no longer keeps it from other users.
const cacheLifetime = 2 * time.Second

// idleWork is what the shell does when no cell has run for a while.
type idleWork struct {
	parkAfter time.Duration // 0 for never
	timers    []*time.Timer
	round     int // tells a timer that fired just as a cell began that it is too late
}

func (w *idleWork) configure() (err error) {
	if text := os.Getenv("GOKERNEL_AUTOPARK"); text != "" {
		if w.parkAfter, err = parseIdleTime(text); err != nil {
			return fmt.Errorf("GOKERNEL_AUTOPARK: %w", err)
		}
	}
	return nil
}

func parseIdleTime(text string) (time.Duration, error) {
	if text == "off" {
		return 0, nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%q is not an idle time: write a duration such as 30m or 1h, or off", text)
	}
	return duration, nil
}

func (w *idleWork) cancel() {
	for _, timer := range w.timers {
		timer.Stop()
	}
	w.timers = nil
	w.round++
}

// schedule starts the timers. Their work runs under the lock, which the caller holds.
func (w *idleWork) schedule(lock sync.Locker) {
	w.after(cacheLifetime, lock, func() (again bool) {
		engine.Collect() // for what goroutines have left since the cell ended
		engine.EmptyCache()
		return false
	})
	if w.parkAfter > 0 {
		w.after(w.parkAfter, lock, func() (again bool) {
			// A goroutine may be at work on the device, or start to be, so this goes on until a cell runs.
			if _, err := engine.Park(w.parkAfter); err != nil {
				fmt.Fprintf(os.Stderr, "%%autopark: %v\n", err)
				return false
			}
			return true
		})
	}
}

func (w *idleWork) after(delay time.Duration, lock sync.Locker, work func() (again bool)) {
	round, i := w.round, len(w.timers)
	w.timers = append(w.timers, time.AfterFunc(delay, func() {
		lock.Lock()
		defer lock.Unlock()
		if round == w.round && work() {
			w.timers[i].Reset(delay)
		}
	}))
}

func (s *Shell) autopark(args []string) error {
	if len(args) > 1 {
		return errUsage
	}
	if len(args) == 1 {
		after, err := parseIdleTime(args[0])
		if err != nil {
			return err
		}
		s.idle.parkAfter = after
	}
	if s.idle.parkAfter == 0 {
		fmt.Println("Autopark is off.")
	} else {
		fmt.Printf("After %v idle, tensors move to the host and the GPU is given back.\n", s.idle.parkAfter)
	}
	return nil
}
