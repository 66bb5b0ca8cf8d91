// Gokernel is a Jupyter kernel for Go in which GPU memory takes care of itself.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
)

const version = "0.1.0"

const usage = `Usage:
  gokernel install   [--user | --sys-prefix | --prefix DIR]   register the kernel with Jupyter
  gokernel uninstall [--user | --sys-prefix | --prefix DIR]   remove it again
  gokernel doctor                                             check the driver, GPUs and CUDA libraries
  gokernel kernel -f FILE                                     serve a connection file, as Jupyter does
  gokernel version
`

var commands = map[string]func(args []string) error{
	"install":   install,
	"uninstall": uninstall,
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
	case commands[name] == nil:
		return usageError{fmt.Errorf("there is no command %q", name)}
	default:
		return commands[name](args[1:])
	}
}

// parse reads the flags that define declares. No command takes other arguments.
func parse(args []string, define func(*flag.FlagSet)) error {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	define(flags)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return err
	case err != nil:
		return usageError{err}
	case flags.NArg() > 0:
		return usageError{fmt.Errorf("unexpected argument %q", flags.Arg(0))}
	}
	return nil
}

func noFlags(*flag.FlagSet) {}

func printVersion(args []string) error {
	if err := parse(args, noFlags); err != nil {
		return err
	}
	fmt.Printf("gokernel %s (%s)\n", version, runtime.Version())
	return nil
}
