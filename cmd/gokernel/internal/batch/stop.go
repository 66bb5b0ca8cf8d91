package batch

import (
	"errors"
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
	// A second signal within echoTime counts as a duplicate of the first. timeout(1) sends two,
	// and Slurm also signals the kernel, which passes it on.
	echoTime = time.Second
)

// Stopped is the error of a run that a signal has ended.
type Stopped struct{ Signal syscall.Signal }

func (s Stopped) Error() string { return "stopped by " + unix.SignalName(s.Signal) }

// GoroutineError is the kernel's name for a goroutine's failure that would have ended a compiled program.
const GoroutineError = "GoroutineError"

var errGoroutineFailed = errors.New("a goroutine failed")

// A stopper turns signals and failed goroutines into interrupts, and insists if the cell does not stop.
type stopper struct {
	signals chan os.Signal
	stopped error // the first reason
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

func (s *stopper) stop(reason error) {
	if s.stopped == nil {
		s.stopped, s.since, s.overdue = reason, time.Now(), time.After(cleanUpTime)
	}
}

func (s *stopper) take(received os.Signal) {
	s.stop(Stopped{received.(syscall.Signal)})
	if time.Since(s.since) > echoTime {
		s.overdue = time.After(0)
	}
}

// poll takes a signal that is waiting, and returns the reason to stop, if there is one.
func (s *stopper) poll() error {
	select {
	case received := <-s.signals:
		s.take(received)
	default:
	}
	return s.stopped
}
