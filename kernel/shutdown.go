package kernel

import (
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

const parentPollInterval = 250 * time.Millisecond

type shutdownRequest struct {
	Restart bool `json:"restart"`
}

type shutdownReply struct {
	Status  string `json:"status"`
	Restart bool   `json:"restart"`
}

// shutdown only ever stops the kernel. For a restart, Jupyter starts another.
func (k *Kernel) shutdown(r request) (any, error) {
	var content shutdownRequest
	if err := r.decode(&content); err != nil {
		return nil, err
	}
	reply := shutdownReply{Status: "ok", Restart: content.Restart}
	k.iopub.publish("shutdown_reply", r.Header, reply) // tells the other front ends
	k.stop()
	return reply, nil
}

// launcher is the process that started this one, noted before it can have gone.
var launcher = os.Getppid()

// owner is the process that the kernel must not outlive, or 0 for none. Jupyter names itself, but
// VS Code does not. Whoever uses nohup means the kernel to stay.
func owner() int {
	if text, isSet := os.LookupEnv("JPY_PARENT_PID"); isSet {
		pid, _ := strconv.Atoi(text)
		return max(pid, 0)
	}
	if signal.Ignored(syscall.SIGHUP) {
		return 0
	}
	return launcher
}

// watchParent stops the kernel when its owner dies. An orphan would hold its
// GPU memory with nobody left to shut it down.
func (k *Kernel) watchParent() {
	pid := owner()
	if pid == 0 {
		return
	}
	// A dead process exists until it is reaped, but loses its children at once.
	isChild := launcher == pid
	for exists(pid) && (!isChild || os.Getppid() == pid) {
		select {
		case <-time.After(parentPollInterval):
		case <-k.stopping:
			return
		}
	}
	k.stop()
}

func exists(pid int) bool {
	return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
