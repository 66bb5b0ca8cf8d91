package kernel

import (
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

// A signal takes several goroutines and threads to arrive, so one that was sent while the kernel was
// idle can be overtaken by the next request. Before a cell is armed, this file lets all such signals in.

// signalPatience bounds the wait for a thread that does not get to run.
const signalPatience = 250 * time.Millisecond

// signalMasks finds the signals that wait for any thread, and those that the main thread blocks, as it does inside a handler.
var signalMasks = regexp.MustCompile(`(?m)^(?:ShdPnd|SigBlk):\s*([0-9a-f]+)$`)

// catchUpWithSignals returns once each SIGINT that has been sent so far has been dealt with.
func (k *Kernel) catchUpWithSignals() {
	for deadline := time.Now().Add(signalPatience); sigintUnderWay() && time.Now().Before(deadline); {
		time.Sleep(50 * time.Microsecond)
	}
	// Stop returns only when the runtime has passed on all that its handler has received.
	barrier := make(chan os.Signal, 1)
	signal.Notify(barrier, syscall.SIGINT)
	signal.Stop(barrier)

	handled := make(chan struct{})
	select {
	case k.signals <- marker(handled):
		select {
		case <-handled:
		case <-k.stopping:
		}
	case <-k.stopping:
	}
}

// A marker is queued behind the real signals, and closed when its turn comes.
type marker chan struct{}

func (marker) Signal()        {}
func (marker) String() string { return "marker" }

// sigintUnderWay reports whether Linux has a SIGINT that Go's handler may not have finished with.
func sigintUnderWay() bool {
	status, _ := os.ReadFile("/proc/self/status") // without it, there is no telling
	for _, match := range signalMasks.FindAllSubmatch(status, -1) {
		mask, _ := strconv.ParseUint(string(match[1]), 16, 64)
		if mask&(1<<(syscall.SIGINT-1)) != 0 {
			return true
		}
	}
	return false
}
