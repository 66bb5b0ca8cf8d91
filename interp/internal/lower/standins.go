package lower

import (
	"flag"
	"fmt"
	"iter"
	"log"
	"maps"
	"os"
	"os/signal"
	"reflect"
	"sort"
	"sync"

	"gonum.org/v1/plot/plotter"

	"gokernel/interp/internal/library"
	"gokernel/interp/internal/mirror"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/sizes"
)

// standIns replaces, by their full names, the compiled functions that would end the kernel, outlast
// an interrupt, escape a hook, hide a tensor from counting, misread a notebook's types, or miss the keyboard.
func standIns(types *mirror.Universe, private *rt.Private) map[string]any {
	fatal := func(logger *log.Logger, message string) {
		logger.Print(message)
		rt.OSExit(1)
	}
	all := map[string]any{
		"os.Exit":               rt.OSExit,
		"syscall.Exit":          rt.OSExit,
		"log.Fatal":             func(v ...any) { fatal(log.Default(), fmt.Sprint(v...)) },
		"log.Fatalf":            func(format string, v ...any) { fatal(log.Default(), fmt.Sprintf(format, v...)) },
		"log.Fatalln":           func(v ...any) { fatal(log.Default(), fmt.Sprintln(v...)) },
		"(*log.Logger).Fatal":   func(l *log.Logger, v ...any) { fatal(l, fmt.Sprint(v...)) },
		"(*log.Logger).Fatalf":  func(l *log.Logger, format string, v ...any) { fatal(l, fmt.Sprintf(format, v...)) },
		"(*log.Logger).Fatalln": func(l *log.Logger, v ...any) { fatal(l, fmt.Sprintln(v...)) },
		"flag.Parse":            func() { _ = rt.ParseFlags(flag.CommandLine, os.Args[1:]) },
		"(*flag.FlagSet).Parse": rt.ParseFlags,
		"os/signal.Ignore":      rt.SparingTheKernel(signal.Ignore),
		"os/signal.Reset":       rt.SparingTheKernel(signal.Reset),

		"fmt.Scan":           rt.Scan,
		"fmt.Scanf":          rt.Scanf,
		"fmt.Scanln":         rt.Scanln,
		"(*os.File).Read":    rt.FileRead,
		"(*os.File).WriteTo": rt.FileWriteTo,

		// A call back through reflection would be most of their cost.
		"sort.Slice":       func(x any, less func(i, j int) bool) { sort.Slice(x, lightly(reflect.ValueOf(less), less)) },
		"sort.SliceStable": func(x any, less func(i, j int) bool) { sort.SliceStable(x, lightly(reflect.ValueOf(less), less)) },
		"sort.Search": func(n int, f func(int) bool) int {
			holds := lightly(reflect.ValueOf(f), func(i, _ int) bool { return f(i) })
			return sort.Search(n, func(i int) bool { return holds(i, i) })
		},

		"time.Sleep":              rt.Sleep,
		"time.AfterFunc":          rt.TimeAfterFunc,
		"context.AfterFunc":       rt.ContextAfterFunc,
		"(*sync.WaitGroup).Wait":  rt.WaitGroupWait,
		"(*sync.WaitGroup).Go":    rt.WaitGroupGo,
		"(*sync.Mutex).Lock":      rt.Lock[*sync.Mutex],
		"(*sync.Mutex).Unlock":    rt.Unlock[*sync.Mutex],
		"(*sync.RWMutex).Lock":    rt.Lock[*sync.RWMutex],
		"(*sync.RWMutex).Unlock":  rt.Unlock[*sync.RWMutex],
		"(*sync.RWMutex).RLock":   rt.RLock,
		"(*sync.RWMutex).RUnlock": rt.RUnlock,
		"(*sync.Cond).Wait":       rt.CondWait,

		library.Runtime + ".NewCoroutine":  rt.NewCoroutine,
		library.Runtime + ".Resume":        rt.Resume,
		library.Runtime + ".Yield":         rt.Yield,
		library.Runtime + ".StopCoroutine": rt.StopCoroutine,

		"reflect.TypeOf":          rt.TypeOf,
		"reflect.ValueOf":         private.Reflecting(reflect.ValueOf),
		"reflect.New":             private.Reflecting(reflect.New),
		"reflect.Zero":            private.Reflecting(reflect.Zero),
		"reflect.MakeChan":        private.Reflecting(reflect.MakeChan),
		"reflect.MakeMap":         private.Reflecting(reflect.MakeMap),
		"reflect.MakeMapWithSize": private.Reflecting(reflect.MakeMapWithSize),
		"reflect.MakeSlice":       private.Reflecting(reflect.MakeSlice),
		"reflect.MakeFunc": private.Reflecting(func(t reflect.Type, body func([]reflect.Value) []reflect.Value) reflect.Value {
			return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value { return body(rt.Escaped(args)) })
		}),
		"(reflect.Value).Call":      func(f reflect.Value, in []reflect.Value) []reflect.Value { return rt.Escaped(f.Call(in)) },
		"(reflect.Value).CallSlice": func(f reflect.Value, in []reflect.Value) []reflect.Value { return rt.Escaped(f.CallSlice(in)) },
		"(reflect.Value).Seq":       func(v reflect.Value) iter.Seq[reflect.Value] { return rt.EscapingSeq(v.Seq()) },
		"(reflect.Value).Seq2":      func(v reflect.Value) iter.Seq2[reflect.Value, reflect.Value] { return rt.EscapingSeq2(v.Seq2()) },

		"gonum.org/v1/gonum/optimize.Minimize": rt.Minimize,
		// These take interface types that have no names, which a cell passes as any.
		"gonum.org/v1/plot/plotter.NewXErrorBars": takingAny(plotter.NewXErrorBars),
		"gonum.org/v1/plot/plotter.NewYErrorBars": takingAny(plotter.NewYErrorBars),

		"errors.As": func(err error, target any) bool {
			found := types.ErrorsAs(err, target)
			if found {
				rt.Escape(reflect.ValueOf(target).Elem()) // it was stored without being counted
			}
			return found
		},
	}
	maps.Copy(all, sizes.Guarded())
	return all
}

func takingAny[I, R any](function func(I) (R, error)) func(any) (R, error) {
	return func(x any) (R, error) {
		argument, _ := x.(I) // only nil fails, and stays nil
		return function(argument)
	}
}
