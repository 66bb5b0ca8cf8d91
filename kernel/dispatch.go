package kernel

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"gokernel/kernel/internal/wire"
	"gokernel/kernel/internal/zmtp"
)

// maxQueuedRequests is more cells than Run All sends. Further requests wait in their sockets.
const maxQueuedRequests = 4096

// A request is an authentic message, and the way back to its sender.
type request struct {
	wire.Message
	sender   *zmtp.Peer
	received time.Time
}

// decode fills in those fields of content that the request has.
func (r request) decode(content any) error {
	if err := json.Unmarshal(r.Content, content); err != nil {
		return &Error{Name: "BadRequest", Message: fmt.Sprintf("malformed %s: %v", r.Type, err)}
	}
	return nil
}

// A handler returns the content of a request's reply.
type handler func(request) (reply any, err error)

func (k *Kernel) serveShell(r request) {
	if r.Type == "execute_request" || r.Type == "comm_msg" {
		k.catchUpWithSignals()
	}
	// Armed before the busy status, so that a client who has seen that can interrupt.
	k.interrupts.arm(r)
	defer k.interrupts.disarm()
	k.respond(r, k.shellHandler(r.Type))
}

func (k *Kernel) serveControl(r request) {
	if r.Type == "debug_request" && k.debugger != nil {
		k.respond(r, k.debugger.answer)
		return
	}
	k.respond(r, k.controlHandler(r.Type))
}

func (k *Kernel) shellHandler(messageType string) handler {
	switch messageType {
	case "execute_request":
		return k.execute
	case "is_complete_request":
		return k.isComplete
	case "complete_request":
		return k.complete
	case "inspect_request":
		return k.inspect
	case "history_request":
		return k.history.answer
	case "comm_info_request":
		return k.commInfo
	case "comm_open":
		return k.commOpen
	case "comm_msg":
		return k.commMessage
	}
	return k.controlHandler(messageType)
}

// controlHandler has the requests that are safe to answer while a cell runs.
func (k *Kernel) controlHandler(messageType string) handler {
	switch messageType {
	case "kernel_info_request":
		return k.kernelInfo
	case "interrupt_request":
		return k.interruptRequest
	case "shutdown_request":
		return k.shutdown
	}
	if handle := k.handlers[messageType]; handle != nil {
		return handle
	}
	return unsupported
}

// receiveInto queues authentic messages. The others get no answer of any kind.
func (k *Kernel) receiveInto(queue chan<- *request) func(*zmtp.Peer, zmtp.Message) {
	return func(sender *zmtp.Peer, frames zmtp.Message) {
		message, err := k.session.Decode(frames)
		if err != nil {
			return
		}
		r := request{Message: message, sender: sender, received: time.Now()}
		if k.answerEarly(r) {
			return
		}
		select {
		case queue <- &r:
		case <-k.stopping:
		}
	}
}

func (k *Kernel) serveQueue(queue <-chan *request, serve func(request)) {
	for !k.isStopping() {
		select {
		case r := <-queue:
			serve(*r)
		case <-k.stopping:
		}
	}
}

func (k *Kernel) isStopping() bool {
	select {
	case <-k.stopping:
		return true
	default:
		return false
	}
}

func (k *Kernel) respond(r request, handle handler) {
	k.iopub.publish("status", r.Header, statusContent{State: "busy"})
	defer k.iopub.publish("status", r.Header, statusContent{State: "idle"})

	reply, err := recovering(handle, r)
	if err != nil {
		reply = newErrorReply(err)
	}
	if name, wantsReply := strings.CutSuffix(r.Type, "_request"); wantsReply {
		r.sender.Reply(k.session.Encode(r.Route, name+"_reply", r.Header, reply))
	}
}

func unsupported(r request) (any, error) {
	return nil, &Error{Name: "Unsupported", Message: r.Type + " is not supported on this channel"}
}
