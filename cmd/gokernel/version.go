package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

const version = "0.1.0"

func printVersion(args []string) error {
	if err := parse(args, noFlags); err != nil {
		return err
	}
	fmt.Printf("gokernel %s (%s)\n", version, runtime.Version())
	fmt.Printf("built for %s/%s from %s\n", runtime.GOOS, runtime.GOARCH, describeSource())
	return nil
}

func describeBuild() string { return version + ", " + describeSource() }

// describeSource tells what go build has noted of the repository.
func describeSource() string {
	noted := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			noted[setting.Key] = setting.Value
		}
	}
	if noted["vcs.revision"] == "" {
		return "an unknown commit"
	}
	day, _, _ := strings.Cut(noted["vcs.time"], "T")
	text := fmt.Sprintf("commit %.12s of %s", noted["vcs.revision"], day)
	if noted["vcs.modified"] == "true" {
		text += " with local changes"
	}
	return text
}
