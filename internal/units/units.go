// Package units writes and reads byte counts the way people do.
package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Binary multiples of a byte.
const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
	TiB = 1 << 40
)

// Format writes n in the largest binary unit that it fills, such as "1.5 GiB".
func Format(n int64) string {
	value, unit := float64(n), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if math.Abs(value) < 1024 {
			break
		}
		value, unit = value/1024, larger
	}
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64) + " " + unit
}

var multiples = map[string]float64{
	"": 1, "b": 1,
	"kib": KiB, "mib": MiB, "gib": GiB, "tib": TiB,
	"k": KiB, "m": MiB, "g": GiB, "t": TiB,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
}

// ParseLimit reads a size such as "8GiB", a share of total such as "25%", or "off", which gives 0.
func ParseLimit(text string, total int64) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	if lower == "off" {
		return 0, nil
	}
	digits := strings.TrimRight(lower, "abcdefghijklmnopqrstuvwxyz% ")
	unit := strings.TrimSpace(lower[len(digits):])
	multiple := multiples[unit]
	if unit == "%" {
		multiple = float64(total) / 100
	}
	number, err := strconv.ParseFloat(digits, 64)
	bytes := number * multiple
	if err != nil || bytes < 1 || bytes >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a memory limit: write a size such as 8GiB, a share such as 25%%, or off", text)
	}
	if unit == "%" && number > 100 {
		return 0, fmt.Errorf("%q is more memory than there is: write a share of at most 100%%, or off", text)
	}
	return int64(bytes), nil
}
