package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"gokernel/cmd/gokernel/internal/batch"
	"gokernel/internal/frontend/param"
)

func runNotebook(args []string) error {
	job := batch.Job{Version: version + ", " + describeSource()}
	operands, err := parseWithOperands(args, func(flags *flag.FlagSet) {
		flags.Func("o", "", nonEmpty(&job.Output))
		flags.Func("p", "", func(text string) error {
			setting, err := param.Cut(text)
			job.Settings = append(job.Settings, setting)
			return err
		})
	})
	switch {
	case err != nil:
		return err
	case len(operands) == 0:
		return usageError{errors.New("run needs a notebook")}
	case len(operands) > 1:
		return usageError{fmt.Errorf("unexpected argument %q: run takes one notebook, and -o names the output", operands[1])}
	}
	job.Notebook = operands[0]
	job.Binary, err = os.Executable()
	if err != nil {
		return err
	}
	return batch.Run(job)
}
