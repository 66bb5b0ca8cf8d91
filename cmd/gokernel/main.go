// Gokernel is a Jupyter kernel for Go in which GPU memory takes care of itself.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"gokernel/cmd/gokernel/internal/batch"
)

const usage = `Usage:
  gokernel install   [--user | --sys-prefix | --prefix DIR]   register the kernel with Jupyter
  gokernel uninstall [--user | --sys-prefix | --prefix DIR]   remove it again
  gokernel run NOTEBOOK [-p NAME=VALUE]... [-o OUTPUT]        run a notebook, and save it with its outputs
               [--session PATH [--save-every 1m]]             save its state as it goes, and resume from there
  gokernel doctor [--here]                                    check the driver, GPUs and CUDA libraries
  gokernel kernel -f FILE                                     serve a connection file, as Jupyter does
  gokernel version
`

var commands = map[string]func(args []string) error{
	"install":   install,
	"uninstall": uninstall,
	"run":       runNotebook,
	"doctor":    doctor,
	"kernel":    serve,
	"version":   printVersion,
}

// A usageError is followed by the usage text.
type usageError struct{ error }

func main() {
	err := run(os.Args[1:])
	var misuse usageError
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
	case errors.As(err, &misuse):
		fmt.Fprintf(os.Stderr, "gokernel: %v\n\n%s", err, usage)
		os.Exit(2)
	case err != nil:
		fmt.Fprintf(os.Stderr, "gokernel: %v\n", err)
		if stopped, ok := errors.AsType[batch.Stopped](err); ok {
			os.Exit(128 + int(stopped.Signal)) // as a shell reports a signal
		}
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return usageError{errors.New("no command given")}
	}
	switch name := args[0]; {
	case name == "help" || name == "-h" || name == "--help":
		return flag.ErrHelp
	case name == "--version":
		return printVersion(args[1:])
	case commands[name] == nil:
		return usageError{fmt.Errorf("there is no command %q", name)}
	default:
		return commands[name](args[1:])
	}
}
