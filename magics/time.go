package magics

import (
	"fmt"
	"syscall"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
)

// timeBody reports on a body that fails or is interrupted too. A cell ends only when the device
// has finished its work, so the time includes that.
func (s *Shell) timeBody(c call) (screen.Bundle, error) {
	if len(c.args) > 0 {
		return nil, errUsage
	}
	if err := engine.Current().Wait(); err != nil { // for what goroutines queued earlier
		return nil, err
	}
	start := time.Now()
	userBefore, systemBefore := cpuTimes()
	result, err := s.run(c.body)
	user, system := cpuTimes()
	user, system = user-userBefore, system-systemBefore
	fmt.Printf("CPU times: user %s, sys: %s, total: %s\nWall time: %s\n",
		formatTime(user), formatTime(system), formatTime(user+system), formatTime(time.Since(start)))
	return result, err
}

func cpuTimes() (user, system time.Duration) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

// formatTime gives three digits, in IPython's units.
func formatTime(d time.Duration) string {
	switch {
	case d < 999500*time.Nanosecond:
		return fmt.Sprintf("%.3g µs", d.Seconds()*1e6)
	case d < 999500*time.Microsecond:
		return fmt.Sprintf("%.3g ms", d.Seconds()*1e3)
	case d < time.Minute:
		return fmt.Sprintf("%.3g s", d.Seconds())
	}
	seconds := int(d.Round(time.Second).Seconds())
	return fmt.Sprintf("%dmin %ds", seconds/60, seconds%60)
}
