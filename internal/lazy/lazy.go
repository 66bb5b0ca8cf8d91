// Package lazy puts off until its first use what would otherwise slow every launch.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile, for a long pattern or one with Unicode's classes.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
