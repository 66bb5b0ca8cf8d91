package kernel_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"gokernel/kernel"
)

// echo is the smallest Language: a cell's result is its code.
type echo struct{}

func (echo) Info() kernel.Info                               { return kernel.Info{Banner: "Echo"} }
func (echo) IsComplete(string) (status, indent string)       { return "complete", "" }
func (echo) Complete(_ string, at int) ([]kernel.Match, int) { return nil, at }
func (echo) Inspect(string, int) kernel.Bundle               { return nil }

func (echo) Execute(cell kernel.Cell) (kernel.Bundle, error) {
	return kernel.Bundle{"text/plain": cell.Code}, nil
}

// This kernel serves for a moment. A real one gets its Connection from ReadConnection, and serves until it is shut down.
func Example() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(folder)
	k, err := kernel.New(kernel.Connection{
		Transport: "ipc", IP: filepath.Join(folder, "socket"),
		ShellPort: 1, ControlPort: 2, IOPubPort: 3, StdinPort: 4, HeartbeatPort: 5,
	}, echo{})
	if err != nil {
		log.Panic(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	fmt.Println(k.Serve(ctx))
	// Output: <nil>
}
