package worker

import (
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gokernel/internal/units"
)

const (
	// patience is the CPU time that one call of the library may take, besides that of decoding chunks.
	// It is not the clock's time, which a slow disk would use up.
	patience = 3 * time.Second
	// slowestDecoding is in bytes a second, and well below bzip2's.
	slowestDecoding = 2 * units.MiB
	// spareMemory is for whatever the library needs besides chunks and the caches of each open file.
	spareMemory, fileMemory = 2 * units.GiB, 10 * units.MiB
)

var (
	// steps counts the library's calls, and the signs of life within them.
	steps atomic.Int64
	// decoding is the size of the chunks that the current call reads.
	decoding atomic.Int64
	// startMemory is what the process had at first, which is vast under the race detector. memoryLimit only rises.
	startMemory, memoryLimit int64
	openFiles                int64
	// inherited is the user's own limit on memory.
	inherited unix.Rlimit
)

// confine keeps what a damaged file can ask for from harming the parent. Each step is a precaution, and may fail.
func confine() {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	_ = os.Chdir("/") // so as not to keep a folder busy
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	var stack unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_STACK, &stack) == nil { // clusters lift it, and a cycle makes the library recurse
		stack.Cur = min(stack.Cur, 8*units.MiB)
		_ = unix.Setrlimit(unix.RLIMIT_STACK, &stack)
	}
	var other, pages int64
	figures, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(figures), &other, &other, &other, &other, &other, &pages)
	startMemory = pages * int64(os.Getpagesize())
	_ = unix.Getrlimit(unix.RLIMIT_DATA, &inherited)
	allowMemory(0)
}

// allowMemory makes room for the open files, and for a chunk of that size and its copies between filters.
func allowMemory(chunk int64) {
	if limit := startMemory + spareMemory + openFiles*fileMemory + 4*chunk; limit > memoryLimit {
		memoryLimit = limit
		_ = unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: min(uint64(limit), inherited.Cur), Max: inherited.Max})
	}
}

// watch ends the process when its parent has gone, or when the library makes no progress.
// A parent-death signal would not do, since that comes when the thread that started us ends.
func watch() {
	const interval = 250 // milliseconds
	seen, since := steps.Load(), cpuTime()
	for {
		if n, _ := unix.Poll([]unix.PollFd{{Fd: socketDescriptor, Events: unix.POLLRDHUP}}, interval); n > 0 {
			syscall.Exit(0)
		}
		if now := steps.Load(); now != seen || !calling.Load() {
			seen, since = now, cpuTime()
		}
		if cpuTime()-since > patience+time.Duration(decoding.Load()/slowestDecoding)*time.Second {
			syscall.Exit(ExitStuck)
		}
	}
}

func cpuTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) // every Linux has this clock
	return time.Duration(t.Nano())
}
