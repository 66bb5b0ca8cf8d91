package main

import (
	"cmp"
	"fmt"
	"runtime"
)

const version = "0.1.0"

// commit is set by scripts/build.sh.
var commit string

func printVersion(args []string) error {
	if err := parse(args, noFlags); err != nil {
		return err
	}
	fmt.Printf("gokernel %s (%s)\n", version, runtime.Version())
	fmt.Printf("built for %s/%s from %s\n", runtime.GOOS, runtime.GOARCH, describeSource())
	return nil
}

func describeSource() string { return cmp.Or(commit, "an unknown commit") }
