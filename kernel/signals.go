package kernel

import (
	"bytes"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// A signal takes several goroutines and threads to arrive, so one that was sent while the kernel was
// idle can be overtaken by the next request. Before a cell is armed, this file lets all such signals in.

// signalPatience bounds the wait for a thread that does not get to run.
const signalPatience = time.Second

// processStatus stays open, since opening it would be a tenth of a trivial cell's time. Without it, there is no telling.
var processStatus = sync.OnceValue(func() *os.File {
	file, _ := os.Open("/proc/self/status")
	return file
})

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
// It looks twice, since for a moment a signal is no longer pending and not yet blocked.
func sigintUnderWay() bool {
	for range 2 {
		if statusShowsSigint() {
			return true
		}
	}
	return false
}

func statusShowsSigint() bool {
	var buffer [16 << 10]byte // the user's groups come first, and may be many
	n, _ := syscall.Pread(int(processStatus().Fd()), buffer[:], 0)
	// These signals wait for any thread, or are blocked by the main thread, as they are inside a handler.
	for _, field := range []string{"\nShdPnd:\t", "\nSigBlk:\t"} {
		_, rest, _ := bytes.Cut(buffer[:max(n, 0)], []byte(field))
		digits, _, _ := bytes.Cut(rest, []byte("\n"))
		mask, _ := strconv.ParseUint(string(digits), 16, 64)
		if mask&(1<<(syscall.SIGINT-1)) != 0 {
			return true
		}
	}
	return false
}
