package lower

import (
	"fmt"
	"log"
	"reflect"

	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
)

// standIns replaces, by their full names, the compiled functions that would end the kernel, outlast
// an interrupt, or misread a notebook's types.
func standIns(types *mirror.Universe) map[string]any {
	fatal := func(logger *log.Logger, message string) {
		logger.Print(message)
		rt.OSExit(1)
	}
	return map[string]any{
		"os.Exit":               rt.OSExit,
		"log.Fatal":             func(v ...any) { fatal(log.Default(), fmt.Sprint(v...)) },
		"log.Fatalf":            func(format string, v ...any) { fatal(log.Default(), fmt.Sprintf(format, v...)) },
		"log.Fatalln":           func(v ...any) { fatal(log.Default(), fmt.Sprintln(v...)) },
		"(*log.Logger).Fatal":   func(l *log.Logger, v ...any) { fatal(l, fmt.Sprint(v...)) },
		"(*log.Logger).Fatalf":  func(l *log.Logger, format string, v ...any) { fatal(l, fmt.Sprintf(format, v...)) },
		"(*log.Logger).Fatalln": func(l *log.Logger, v ...any) { fatal(l, fmt.Sprintln(v...)) },

		"time.Sleep":             rt.Sleep,
		"(*sync.WaitGroup).Wait": rt.WaitGroupWait,
		"(*sync.WaitGroup).Go":   rt.WaitGroupGo,

		"errors.As": func(err error, target any) bool {
			found := types.ErrorsAs(err, target)
			if found {
				rt.Escape(reflect.ValueOf(target).Elem()) // it was stored without being counted
			}
			return found
		},
	}
}
