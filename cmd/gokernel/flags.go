package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
)

// parse reads the flags that define declares, for a command that takes no other arguments.
func parse(args []string, define func(*flag.FlagSet)) error {
	operands, err := parseWithOperands(args, define)
	if err == nil && len(operands) > 0 {
		return usageError{fmt.Errorf("unexpected argument %q", operands[0])}
	}
	return err
}

// parseWithOperands takes flags before and after the other arguments.
func parseWithOperands(args []string, define func(*flag.FlagSet)) (operands []string, err error) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	define(flags)
	for {
		switch err := flags.Parse(args); {
		case errors.Is(err, flag.ErrHelp):
			return nil, err
		case err != nil:
			return nil, usageError{err}
		case flags.NArg() == 0:
			return operands, nil
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}

func noFlags(*flag.FlagSet) {}

// nonEmpty rejects an empty path, so that an unset shell variable does not silently choose the default.
func nonEmpty(path *string) func(string) error {
	return func(value string) error {
		*path = value
		if value == "" {
			return errors.New("want a path")
		}
		return nil
	}
}
