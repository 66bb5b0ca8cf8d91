package rt

import (
	"errors"
	"flag"
	"os"
	"slices"
	"syscall"
)

// ParseFlags stands in for FlagSet.Parse, which may call os.Exit.
func ParseFlags(set *flag.FlagSet, arguments []string) error {
	if set.ErrorHandling() != flag.ExitOnError {
		return set.Parse(arguments)
	}
	set.Init(set.Name(), flag.ContinueOnError)
	defer set.Init(set.Name(), flag.ExitOnError)
	if err := set.Parse(arguments); errors.Is(err, flag.ErrHelp) {
		OSExit(0)
	} else if err != nil {
		OSExit(2)
	}
	return nil
}

// SparingTheKernel stands in for signal.Ignore or signal.Reset, for which no signals means all of them.
func SparingTheKernel(change func(...os.Signal)) func(...os.Signal) {
	return func(signals ...os.Signal) {
		if len(signals) == 0 || slices.Contains(signals, os.Interrupt) || slices.Contains(signals, os.Signal(syscall.SIGTERM)) {
			panic(errors.New("the kernel needs SIGINT and SIGTERM, so a cell cannot ignore or reset them; signal.Stop undoes signal.Notify"))
		}
		change(signals...)
	}
}
