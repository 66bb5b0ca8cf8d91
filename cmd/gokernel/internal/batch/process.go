package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"

	"gokernel/kernel"
)

const (
	// exitPatience is how long a kernel gets to exit before it is killed.
	exitPatience = 5 * time.Second
	dialInterval = 2 * time.Millisecond
	// maxSocketFolder leaves room for our names in the 107 bytes of a socket's path.
	maxSocketFolder = 70
)

// A process is a running kernel.
type process struct {
	command  *exec.Cmd
	exited   chan struct{}
	crashLog crashLog // complete once it has exited

	terminating sync.Once

	shell, control *channel
	// messages has the replies and the broadcasts, and is closed when the kernel has hung up.
	messages <-chan message
}

func startKernel(binary string) (*process, error) {
	parent := os.TempDir()
	if len(parent) > maxSocketFolder {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "gokernel-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder) // open connections do not need the socket files, so a later kill leaves nothing behind

	connection := kernel.Connection{
		Transport: "ipc", IP: filepath.Join(folder, "k"),
		ShellPort: 1, IOPubPort: 2, ControlPort: 3, StdinPort: 4, HeartbeatPort: 5,
		Supervisor: os.Getpid(),
	}
	file := filepath.Join(folder, "connection.json")
	content, err := json.Marshal(connection)
	if err := errors.Join(err, os.WriteFile(file, content, 0o600)); err != nil {
		return nil, err
	}

	p := &process{command: exec.Command(binary, "kernel", "-f", file), exited: make(chan struct{})}
	p.command.Env = append(os.Environ(), fmt.Sprint("JPY_PARENT_PID=", os.Getpid()))
	p.command.Stderr, p.command.WaitDelay = &p.crashLog, time.Second
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // otherwise Ctrl-C would reach the kernel twice
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = p.command.Wait() // ProcessState has the outcome
	}()
	if err := p.connect(connection); err != nil {
		return nil, errors.New(p.exitReport())
	}
	return p, nil
}

func (p *process) connect(c kernel.Connection) error {
	iopub, err := p.dial(c.IP, c.IOPubPort, zmq4.Sub)
	if err != nil {
		return err
	}
	p.shell, err = p.dial(c.IP, c.ShellPort, zmq4.Dealer)
	if err != nil {
		return err
	}
	p.control, err = p.dial(c.IP, c.ControlPort, zmq4.Dealer)
	if err != nil {
		return err
	}
	if err := iopub.subscribeToAll(); err != nil {
		return err
	}
	if _, err := iopub.receive(); err != nil { // the welcome, after which nothing is missed
		return err
	}

	received := make(chan message)
	p.messages = unbounded(received) // the kernel drops a client that stalls, as we might on a slow disk
	var reading sync.WaitGroup
	for _, c := range []*channel{iopub, p.shell, p.control} {
		reading.Go(func() {
			defer c.Close()
			for m, err := c.receive(); err == nil; m, err = c.receive() {
				received <- m
			}
			p.terminate() // half a connection is of no use
		})
	}
	go func() {
		reading.Wait()
		close(received)
	}()
	return nil
}

// dial waits for the kernel to listen.
func (p *process) dial(prefix string, port int, kind zmq4.SocketType) (*channel, error) {
	for {
		c, err := dial(fmt.Sprintf("%s-%d", prefix, port), kind)
		if !errors.Is(err, syscall.ENOENT) && !errors.Is(err, syscall.ECONNREFUSED) {
			return c, err
		}
		select {
		case <-p.exited:
			return nil, err
		case <-time.After(dialInterval):
		}
	}
}

// interrupt signals the whole group, as Jupyter does, to reach what a cell has started.
func (p *process) interrupt() { _ = syscall.Kill(-p.command.Process.Pid, syscall.SIGINT) }

// terminate asks the kernel to send what it still has and exit, and kills it if it does not.
func (p *process) terminate() {
	p.terminating.Do(func() {
		time.AfterFunc(exitPatience, func() { _ = p.command.Process.Kill() })
		if p.control != nil {
			_, _ = p.control.send("shutdown_request", struct{}{}) // fails only if it has gone
		}
	})
}

// exitReport ends the kernel if it is still running, and says how it ended.
func (p *process) exitReport() string {
	p.terminate()
	<-p.exited
	text := fmt.Sprintf("the kernel died (%v)", p.command.ProcessState)
	if status, ok := p.command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGKILL {
		text += ", as it does when the machine or the job runs out of memory"
	}
	return strings.TrimSpace(text + "\n" + p.crashLog.String())
}

// crashLog keeps the start of what the kernel writes outside any cell. After a crash, that gives the cause.
type crashLog struct{ text []byte }

func (w *crashLog) Write(p []byte) (int, error) {
	const limit = 8 << 10
	w.text = append(w.text, p[:min(len(p), limit-len(w.text))]...)
	return len(p), nil
}

// String leaves out the stacks of a Go crash, which show the interpreter and not the cell.
func (w *crashLog) String() string {
	cause, _, _ := strings.Cut(string(w.text), "\ngoroutine ")
	cause, _, _ = strings.Cut(cause, "\nruntime stack:")
	return cause
}
