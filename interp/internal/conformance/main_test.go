package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"gokernel/interp"
)

// cellVariable names a file that the test binary is to run as a cell. A process for each program
// keeps its output, and any goroutines that it leaves, apart from the others.
const cellVariable = "CONFORMANCE_CELL"

// refusedStatus is the exit status for a cell that is not supported.
const refusedStatus = 3

func TestMain(m *testing.M) {
	file := os.Getenv(cellVariable)
	if file == "" {
		os.Exit(m.Run())
	}
	if err := runCell(file); err != nil {
		fmt.Fprint(os.Stderr, err)
		if failure, ok := errors.AsType[*interp.Error](err); ok && failure.Name == "NotSupported" {
			os.Exit(refusedStatus)
		}
		os.Exit(1)
	}
}

func runCell(file string) error {
	code, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	notebook, err := interp.New()
	if err != nil {
		return err
	}
	os.Args = os.Args[:1]
	_, err = notebook.Run(interp.Cell{Number: 1, Code: string(code)})
	return err
}

// asCell gives all that a program prints when it is run as a cell, and its exit status.
func asCell(t *testing.T, file string, limit time.Duration) (output string, status int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(ctx, binary)
	command.Env, command.Dir = append(os.Environ(), cellVariable+"="+file), t.TempDir()
	printed, err := command.CombinedOutput()
	if ctx.Err() != nil || command.ProcessState == nil {
		t.Fatalf("did not finish in %v: %v", limit, err)
	}
	return string(printed), command.ProcessState.ExitCode()
}
