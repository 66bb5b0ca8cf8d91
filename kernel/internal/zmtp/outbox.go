package zmtp

import (
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// A packet is a message or, if command is set, a command whose body is its one frame.
type packet struct {
	command string
	frames  Message
	reached chan<- struct{} // if set, nothing is sent, and this is closed instead
}

func (p packet) sendOn(link *zmq4.Conn) error {
	if p.reached != nil {
		close(p.reached)
		return nil
	}
	if p.command != "" {
		return link.SendCmd(p.command, p.frames[0])
	}
	return link.SendMsg(zmq4.NewMsgFrom(p.frames...))
}

// size is about the memory that the packet holds, so even an empty frame counts.
func (p packet) size() int {
	const frameOverhead = 64
	size := frameOverhead
	for _, frame := range p.frames {
		size += frameOverhead + len(frame)
	}
	return size
}

// An outbox is the bounded queue of what waits to be sent to one peer.
type outbox struct {
	mu       sync.Mutex
	changed  sync.Cond
	packets  []packet
	bytes    int
	advanced time.Time // when the packet at the front got there
	closed   bool
}

func newOutbox() *outbox {
	o := new(outbox)
	o.changed.L = &o.mu
	return o
}

// put adds a packet once there is room, or reports that the reader has
// stalled. A closed outbox ignores the packet.
func (o *outbox) put(p packet) (stalled bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.bytes >= maxQueuedBytes && !o.closed {
		patience := stallTimeout - time.Since(o.advanced)
		if patience <= 0 {
			return true
		}
		o.waitAtMost(patience)
	}
	if o.closed {
		return false
	}
	if len(o.packets) == 0 {
		o.advanced = time.Now()
	}
	o.packets = append(o.packets, p)
	o.bytes += p.size()
	o.changed.Broadcast()
	return false
}

// take waits for the next packet. It fails once the outbox is closed and empty.
func (o *outbox) take() (p packet, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.packets) == 0 {
		if o.closed {
			return packet{}, false
		}
		o.changed.Wait()
	}
	p, o.packets[0] = o.packets[0], packet{}
	o.packets = o.packets[1:]
	o.bytes -= p.size()
	o.advanced = time.Now()
	o.changed.Broadcast()
	return p, true
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Broadcast()
}

func (o *outbox) waitAtMost(d time.Duration) {
	timer := time.AfterFunc(d, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.changed.Broadcast()
	})
	defer timer.Stop()
	o.changed.Wait()
}
