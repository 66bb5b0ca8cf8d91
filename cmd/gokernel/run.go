package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"gokernel/cmd/gokernel/internal/batch"
	"gokernel/internal/frontend/param"
)

func runNotebook(args []string) error {
	job := batch.Job{Version: version + ", " + describeSource()}
	operands, err := parseWithOperands(args, func(flags *flag.FlagSet) {
		flags.Func("o", "", nonEmpty(&job.Output))
		flags.Func("session", "", nonEmpty(&job.Session))
		flags.Func("save-every", "", func(text string) (err error) {
			job.SaveEvery, err = time.ParseDuration(text)
			if err != nil || job.SaveEvery <= 0 {
				return errors.New("want a duration, such as 30s or 10m")
			}
			return nil
		})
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
	case job.SaveEvery != 0 && job.Session == "":
		return usageError{errors.New("--save-every needs --session")}
	}
	job.Notebook, job.SaveEvery = operands[0], cmp.Or(job.SaveEvery, time.Minute)
	job.Binary, err = os.Executable()
	if err != nil {
		return err
	}
	return batch.Run(job)
}
