package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"gokernel/cmd/gokernel/internal/batch"
	"gokernel/internal/frontend/keyboard"
	"gokernel/internal/frontend/screen"
	"gokernel/internal/frontend/widget"
	"gokernel/internal/units"
	"gokernel/interp"
	"gokernel/kernel"
	"gokernel/kernelspec"
	"gokernel/magics"
)

func serve(args []string) error {
	var file string
	// Some front ends append arguments of their own, such as the script that jupyter run is given.
	if err := parse(args[:min(len(args), 2)], func(flags *flag.FlagSet) { flags.StringVar(&file, "f", "", "") }); err != nil {
		return err
	}
	if file == "" {
		return usageError{errors.New("kernel needs -f and a connection file")}
	}
	connection, err := kernel.ReadConnection(file)
	if err != nil {
		return err
	}
	shell, err := magics.New()
	if err != nil {
		return err
	}
	k, err := kernel.New(connection, language{shell, sync.OnceValue(shell.Banner), kernelspec.ManualURL(file)})
	if err != nil {
		return err
	}
	screen.Connect(k.Display)
	screen.ConnectUpdater(k)
	keyboard.Connect(k.ReadInput)
	shell.Pager, shell.Ask = k.Page, k.Ask
	if connection.Supervisor != 0 { // nobody is watching standard error
		interp.OnGoroutineFailure(func(text string) { k.DisplayError(&kernel.Error{Name: batch.GoroutineError, Message: text}) })
		batch.Attend(k, shell)
	} else {
		widget.Connect(k)
	}
	time.AfterFunc(launchTime, func() { heapPadding = make([]byte, 48*units.MiB) })
	os.Args = os.Args[:1] // a cell that reads its arguments finds none, as under go run
	return k.Serve(context.Background())
}

// The collector runs whenever the heap doubles, which takes a quarter of a fast loop's time if the heap is small.
// heapPadding is never touched, so it takes no memory itself. Making it starts a collection, which waits until after the launch.
var heapPadding []byte //nolint:unused // it only has to be reachable

const launchTime = 50 * time.Millisecond

// language presents the shell to the kernel.
type language struct {
	shell *magics.Shell
	// banner is read once, because it would wait for the device while a cell runs.
	banner func() string
	manual string
}

func (l language) ManualURL() string { return l.manual }

func (l language) Info() kernel.Info {
	goVersion := strings.TrimPrefix(runtime.Version(), "go")
	return kernel.Info{
		Version: version, LanguageVersion: goVersion,
		Banner: fmt.Sprintf("gokernel %s, Go %s\n%s", version, goVersion, l.banner()),
	}
}

func (l language) Execute(cell kernel.Cell) (kernel.Bundle, error) {
	result, err := l.shell.Run(interp.Cell{Number: cell.Count, Code: cell.Code, Interrupts: cell.Interrupts})
	return result, forKernel(err)
}

func (l language) Call(cell kernel.Cell, f func(), changes bool) error {
	return forKernel(l.shell.Call(interp.Cell{Number: cell.Count, Interrupts: cell.Interrupts}, f, changes))
}

func forKernel(err error) error {
	if failure, ok := errors.AsType[*interp.Error](err); ok {
		return &kernel.Error{Name: failure.Name, Message: failure.Message, Traceback: magics.Traceback(failure)}
	}
	return err
}

func (l language) Shutdown(interrupt func()) { l.shell.Shutdown(interrupt) }

func (l language) IsComplete(code string) (status, indent string) {
	if unfinished, depth := magics.Unfinished(code); unfinished {
		return "incomplete", strings.Repeat("    ", depth)
	}
	if magics.Malformed(code) {
		return "invalid", ""
	}
	return "complete", ""
}

func (l language) Complete(code string, cursor int) (matches []kernel.Match, start int) {
	completions, start := l.shell.Complete(code, cursor)
	for _, completion := range completions {
		matches = append(matches, kernel.Match(completion))
	}
	return matches, start
}

func (l language) Inspect(code string, cursor int) kernel.Bundle {
	if text := l.shell.Describe(code, cursor); text != "" {
		return kernel.Bundle{"text/plain": text}
	}
	return nil
}
