package kernel

import "sync"

// maxPendingInterrupts is how many interrupts wait for a cell that is not listening.
const maxPendingInterrupts = 16

func (k *Kernel) interruptRequest(request) (any, error) {
	k.interrupt()
	return okReply{Status: "ok"}, nil
}

func (k *Kernel) interrupt() {
	if k.interrupts.deliver() > 1 {
		// The cell may be stuck in one enormous print, which only reading can end.
		k.output.capture.SetPaced(false)
	}
}

// An interrupter passes interrupts to the running cell, and drops them when none runs.
type interrupter struct {
	mu           sync.Mutex
	cell         chan struct{}
	delivered    int
	shuttingDown bool
}

// arm starts collecting interrupts for a new cell.
func (i *interrupter) arm() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.cell, i.delivered = make(chan struct{}, maxPendingInterrupts), 0
	if i.shuttingDown {
		i.send()
	}
}

func (i *interrupter) disarm() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.cell, i.delivered = nil, 0
}

func (i *interrupter) current() <-chan struct{} {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.cell
}

// deliver interrupts the running cell, and returns how often it has been interrupted.
func (i *interrupter) deliver() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.send()
	return i.delivered
}

// shutDown interrupts the running cell, and any that is just about to start.
func (i *interrupter) shutDown() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.shuttingDown = true
	i.send()
}

func (i *interrupter) send() {
	select {
	case i.cell <- struct{}{}:
		i.delivered++
	default:
	}
}
