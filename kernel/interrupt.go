package kernel

import (
	"encoding/json"
	"sync"
	"time"
)

// maxPendingInterrupts is how many interrupts wait for a cell that is not listening.
const maxPendingInterrupts = 16

func (k *Kernel) interruptRequest(r request) (any, error) {
	k.interrupt(r)
	return okReply{Status: "ok"}, nil
}

// sentBefore reports whether one client sent both requests, in this order. Different clients' clocks cannot be compared.
func sentBefore(a, b request) bool {
	var first, second struct {
		Session string    `json:"session"`
		Date    time.Time `json:"date"`
	}
	if json.Unmarshal(a.Header, &first) != nil || json.Unmarshal(b.Header, &second) != nil {
		return false
	}
	return first.Session == second.Session && !first.Date.IsZero() && first.Date.Before(second.Date)
}

// interrupt takes the zero request for a signal.
func (k *Kernel) interrupt(r request) {
	if k.interrupts.deliver(r) > 1 {
		// The cell may be stuck in one enormous print, which only reading can end.
		k.output.capture.SetPaced(false)
	}
}

// An interrupter passes interrupts to the running cell, and drops them when none runs.
type interrupter struct {
	mu           sync.Mutex
	cell         chan struct{}
	request      request // that the cell came in
	delivered    int
	shuttingDown bool
}

// arm starts collecting interrupts for a new cell.
func (i *interrupter) arm(r request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.cell, i.request, i.delivered = make(chan struct{}, maxPendingInterrupts), r, 0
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
func (i *interrupter) deliver(r request) int {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !sentBefore(r, i.request) { // each channel has its own socket, so a cell can overtake an interrupt
		i.send()
	}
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
