package kernel

import (
	"errors"
	"os"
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

// watchParent stops the kernel when the Jupyter that started it dies. An
// orphan would hold its GPU memory with nobody left to shut it down.
func (k *Kernel) watchParent() {
	pid, err := strconv.Atoi(os.Getenv("JPY_PARENT_PID"))
	if err != nil || pid <= 0 {
		return
	}
	// A dead process exists until it is reaped, but loses its children at once.
	isChild := os.Getppid() == pid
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
