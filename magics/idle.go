package magics

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"
)

// setAutopark takes off, or else an idle time, shared, or both.
func (s *Shell) setAutopark(words []string) error {
	var after time.Duration
	var shared bool
	for _, word := range words {
		duration, err := time.ParseDuration(word)
		switch {
		case word == "off" && len(words) == 1:
		case word == "shared":
			shared = true
		case after > 0 || word == "off":
			return errUsage
		case err != nil || duration <= 0:
			return fmt.Errorf("%q is not an idle time: write a duration such as 30m or 1h, shared, or off", word)
		default:
			after = duration
		}
	}
	s.idle.ParkAfter, s.idle.Shared = after, shared
	return nil
}

func (s *Shell) defaultAutopark() error {
	if err := s.setAutopark(strings.Fields(cmp.Or(os.Getenv("GOKERNEL_AUTOPARK"), "off"))); err != nil {
		return fmt.Errorf("GOKERNEL_AUTOPARK: %w", err)
	}
	return nil
}

func (s *Shell) autopark(args []string) error {
	if len(args) > 0 {
		if err := s.setAutopark(args); err != nil {
			return err
		}
	}
	if s.idle.ParkAfter > 0 {
		fmt.Printf("After %v idle, tensors move to the host and the GPU is given back.\n", s.idle.ParkAfter)
	}
	if s.idle.Shared {
		fmt.Println("When another process starts or grows on the GPU and no cell is running, tensors move to the host and the GPU is given back.")
	} else if s.idle.ParkAfter == 0 {
		fmt.Println("Autopark is off.")
	}
	return nil
}
