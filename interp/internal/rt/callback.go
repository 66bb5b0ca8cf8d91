package rt

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
)

// Sentences is Mixed.Sentences, and also tells of a callback that was cut short.
func (s *Stopped) Sentences() string {
	if s.Callback == "" {
		return s.Mixed.Sentences()
	}
	return fmt.Sprintf(" A callback of %s was stopped halfway, so what it changes may be only partly updated.", s.Callback) + s.Mixed.Sentences()
}

// noteCallback records that the stop was inside a callback of the named function, unless the name is empty.
func (s *Stopped) noteCallback(of string) {
	if of != "" {
		s.Callback, s.Whole = of, nil // a whole iteration of a loop in the callback is no whole state
		if s.Unfinished == nil {
			s.Loop = nil
		}
	}
}

// machinery starts the names of the functions that lie between two lowered frames when no library does.
var machinery = []string{"gokernel/", "github.com/traefik/yaegi/", "reflect.", "runtime."}

// CallBack marks on Go's stack a light call that compiled code makes.
func CallBack(call func()) { call() }

// compiledCaller names the innermost library function that has called lowered code on this goroutine, or gives "".
// Only Go's stack knows. That is still whole in the deferred calls of a goroutine that is exiting.
func compiledCaller() (name string) {
	counters := make([]uintptr, 4096)
	frames := runtime.CallersFrames(counters[:runtime.Callers(0, counters)])
	inCallback := false
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		switch {
		case !slices.ContainsFunc(machinery, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }):
			if inCallback && strings.Contains(frame.Function, ".") {
				name = frame.Function // its callers may follow, up to the one that the cell called
			}
		case name != "":
			return strings.NewReplacer("(*", "", ")", "").Replace(path.Base(name))
		case strings.HasSuffix(frame.Function, "rt.(*Closure).call"), strings.HasSuffix(frame.Function, "rt.CallBack"):
			inCallback = true
		}
	}
	return ""
}
