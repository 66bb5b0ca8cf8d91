package magics

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"gokernel/internal/frontend/screen"
)

// commandGrace is how long an interrupted command has to clean up.
const commandGrace = 500 * time.Millisecond

var errInterrupted = errors.New("stopped the command")

// system runs a !command. As in IPython, one that fails does not fail the cell.
func (s *Shell) system(c call) (screen.Bundle, error) {
	if c.text == "" {
		return nil, errUsage
	}
	group, err := newProcessGroup()
	if err != nil {
		return nil, err
	}
	defer group.release()

	child := exec.Command(cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", c.text)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group.leader.Process.Pid}
	if err := child.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	select {
	case err := <-ended:
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		return nil, nil
	case <-c.body.Interrupts:
	}

	defer group.signal(syscall.SIGKILL) // for whatever ignores SIGINT, as a shell's background jobs do
	group.signal(syscall.SIGINT)
	select {
	case <-ended:
	case <-c.body.Interrupts:
	case <-time.After(commandGrace):
	}
	return nil, errInterrupted
}

// A processGroup lets one signal reach a command and all its children. It is out of reach of
// what Jupyter sends to the kernel's group, so its leader kills it if the kernel dies.
type processGroup struct{ leader *exec.Cmd }

func newProcessGroup() (processGroup, error) {
	leader := exec.Command("/bin/sh", "-c", "trap '' INT; read -r line; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil { // its read ends when this process does
		return processGroup{}, err
	}
	return processGroup{leader}, leader.Start()
}

func (g processGroup) signal(signal syscall.Signal) {
	_ = syscall.Kill(-g.leader.Process.Pid, signal) // fails only if they are all gone
}

// release leaves the command's background jobs running.
func (g processGroup) release() {
	_ = g.leader.Process.Kill() // fails only if it is dead already
	_ = g.leader.Wait()
}
