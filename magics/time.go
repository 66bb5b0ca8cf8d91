package magics

import (
	"fmt"
	"math"
	"syscall"
	"time"

	"gokernel/internal/compute/engine"
	"gokernel/internal/frontend/screen"
	"gokernel/interp"
)

// timeBody reports on a body that fails or is interrupted too. A cell ends only when the device
// has finished its work, so the time includes that.
func (s *Shell) timeBody(c call) (screen.Bundle, error) {
	if len(c.args) > 0 {
		return nil, errUsage
	}
	return s.timeOnce(c.body)
}

func (s *Shell) timeLine(c call) (screen.Bundle, error) {
	if interp.Empty(c.body.Code) {
		return nil, errUsage
	}
	return s.timeOnce(c.body)
}

func (s *Shell) timeOnce(cell interp.Cell) (screen.Bundle, error) {
	cell.Timed = true
	if err := engine.Current().Wait(); err != nil { // for what goroutines queued earlier
		return nil, err
	}
	start := time.Now()
	userBefore, systemBefore := cpuTimes()
	result, err := s.run(cell)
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

func formatTime(d time.Duration) string { return formatSeconds(d.Seconds()) }

// formatSeconds gives three digits, in IPython's units.
func formatSeconds(seconds float64) string {
	switch {
	case seconds < 999.5e-9:
		return fmt.Sprintf("%.3g ns", math.Round(seconds*1e12)/1e3)
	case seconds < 999.5e-6:
		return fmt.Sprintf("%.3g µs", seconds*1e6)
	case seconds < 999.5e-3:
		return fmt.Sprintf("%.3g ms", seconds*1e3)
	case seconds < 60:
		return fmt.Sprintf("%.3g s", seconds)
	}
	whole := int(math.Round(seconds))
	return fmt.Sprintf("%dmin %ds", whole/60, whole%60)
}
