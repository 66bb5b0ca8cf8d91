package estimate

import (
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// Go tells a goroutine's state only in a traceback, whose format it does not promise. A test checks these patterns.
var (
	tracebackHeader  = regexp.MustCompile(`^goroutine (\d+) [^\[]*\[(.*)`)
	tracebackCreator = regexp.MustCompile(`\ncreated by .* in goroutine (\d+)`)
	blockedState     = regexp.MustCompile(`^(select|chan |sync\.|IO wait|sleep)`)
)

// An awake goroutine is one that is not waiting for a channel, a lock, the network or a timer.
type awake struct{ id, creator int64 }

// awakeGoroutines lists the process's awake goroutines at one instant.
func awakeGoroutines() (all []awake) {
	text := make([]byte, 1<<16)
	size := runtime.Stack(text, true)
	for size == len(text) {
		text = make([]byte, 4*len(text))
		size = runtime.Stack(text, true)
	}
	for traceback := range strings.SplitSeq(string(text[:size]), "\n\n") {
		header := tracebackHeader.FindStringSubmatch(traceback)
		if header == nil || blockedState.MatchString(header[2]) {
			continue
		}
		var g awake
		g.id, _ = strconv.ParseInt(header[1], 10, 64) // the patterns match only digits
		creator := tracebackCreator.FindStringSubmatch(traceback)
		if creator != nil {
			g.creator, _ = strconv.ParseInt(creator[1], 10, 64)
		}
		all = append(all, g)
	}
	return all
}
