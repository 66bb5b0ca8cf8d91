package batch

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// cleanUpTime is how long an interrupted cell gets to run its deferred calls. With exitPatience
	// it fits in the 30 s that Slurm leaves between SIGTERM and SIGKILL.
	cleanUpTime = 20 * time.Second
	// echoTime is how soon a second signal is taken for a copy of the first. timeout(1) sends two,
	// and Slurm sends one to the kernel too, which passes it on.
	echoTime = time.Second
)

// Stopped is the error of a run that a signal has ended.
type Stopped struct{ Signal syscall.Signal }

func (s Stopped) Error() string { return "stopped by " + unix.SignalName(s.Signal) }

// A stopper turns signals into interrupts, and insists if the cell does not stop.
type stopper struct {
	signals chan os.Signal
	stopped *Stopped
	since   time.Time
	overdue <-chan time.Time
}

func newStopper() *stopper {
	s := &stopper{signals: make(chan os.Signal, 4)}
	signal.Notify(s.signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(s.signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the run goes on after its log's reader has gone
	return s
}

func (s *stopper) take(received os.Signal) {
	if s.stopped == nil {
		s.stopped, s.since = &Stopped{received.(syscall.Signal)}, time.Now()
		s.overdue = time.After(cleanUpTime)
	} else if time.Since(s.since) > echoTime {
		s.overdue = time.After(0)
	}
}

// poll takes a signal that is waiting, and returns the error for any that has come.
func (s *stopper) poll() error {
	select {
	case received := <-s.signals:
		s.take(received)
	default:
	}
	if s.stopped == nil {
		return nil
	}
	return *s.stopped
}
