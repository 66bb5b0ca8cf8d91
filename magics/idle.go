package magics

import (
	"cmp"
	"fmt"
	"os"
	"time"
)

func defaultIdleTime() (time.Duration, error) {
	after, err := parseIdleTime(cmp.Or(os.Getenv("GOKERNEL_AUTOPARK"), "off"))
	if err != nil {
		return 0, fmt.Errorf("GOKERNEL_AUTOPARK: %w", err)
	}
	return after, nil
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

func (s *Shell) autopark(args []string) error {
	if len(args) > 1 {
		return errUsage
	}
	if len(args) == 1 {
		after, err := parseIdleTime(args[0])
		if err != nil {
			return err
		}
		s.idle.ParkAfter = after
	}
	if s.idle.ParkAfter == 0 {
		fmt.Println("Autopark is off.")
	} else {
		fmt.Printf("After %v idle, tensors move to the host and the GPU is given back.\n", s.idle.ParkAfter)
	}
	return nil
}
