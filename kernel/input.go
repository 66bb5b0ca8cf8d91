package kernel

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"gokernel/kernel/internal/wire"
	"gokernel/kernel/internal/zmtp"
)

const (
	// endOfInput is what a console sends for Ctrl-D.
	endOfInput = "\x04"

	// A client's stdin socket may connect after its first cell has arrived on shell.
	connectPatience = 2 * time.Second
	connectPoll     = 10 * time.Millisecond

	// What was printed last is the prompt, and a console shows none that arrives after the request.
	promptPatience = 200 * time.Millisecond
)

type inputRequest struct {
	Prompt   string `json:"prompt"`
	Password bool   `json:"password"`
}

type inputReply struct {
	Value string `json:"value"`
}

// ReadInput reads what the user types, asking the running cell's front end for a line when it
// has none. It gives io.EOF when no cell runs or nobody can answer, and context.Canceled once
// cancelled is closed. It is safe to call from any goroutine.
func (k *Kernel) ReadInput(p []byte, cancelled <-chan struct{}) (int, error) {
	return k.input.read(p, cancelled)
}

// Ask prints a prompt and reads a line, unless the running cell's front end offers no input. Only Language.Execute may call it.
func (k *Kernel) Ask(prompt string, cancelled <-chan struct{}) (answer string, asked bool, err error) {
	k.input.mu.Lock()
	cell := k.input.cell
	k.input.mu.Unlock()
	if cell == nil || !cell.allowed {
		return "", false, nil
	}
	fmt.Print(prompt)
	line := make([]byte, 256)
	n, err := k.input.read(line, cancelled)
	return string(line[:n]), true, err
}

// input is the stdin channel.
type input struct {
	socket  *zmtp.Socket
	session *wire.Session
	output  *output
	turn    chan struct{} // held by the goroutine that is reading

	mu     sync.Mutex
	cell   *inputCell // nil when none runs
	asked  *zmtp.Peer // who is to answer, or nil
	answer chan string
}

// An inputCell is a running cell. What it leaves unread goes with it.
type inputCell struct {
	request request
	allowed bool
	ended   chan struct{}

	// These belong to whoever has the turn.
	unread  string
	refusal string // why nobody can answer, if that is known
	warned  bool
}

// beginCell directs requests for input to the sender of r, until end is called.
func (in *input) beginCell(r request, allowed bool) (end func()) {
	cell := &inputCell{request: r, allowed: allowed, ended: make(chan struct{})}
	if !allowed {
		cell.refusal = "this front end does not offer any"
	}
	in.setCell(cell)
	return func() {
		in.setCell(nil)
		close(cell.ended)
	}
}

func (in *input) setCell(cell *inputCell) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.cell = cell
}

func (in *input) read(p []byte, cancelled <-chan struct{}) (n int, err error) {
	if len(p) == 0 {
		return 0, nil
	}
	in.mu.Lock()
	cell := in.cell
	in.mu.Unlock()
	if cell == nil {
		return 0, io.EOF
	}
	select {
	case in.turn <- struct{}{}:
		defer func() { <-in.turn }()
	case <-cancelled:
		return 0, context.Canceled
	}
	if cell.unread == "" && cell.refusal == "" {
		cell.unread, err = in.ask(cell, cancelled)
	}
	if cell.refusal != "" {
		if !cell.warned {
			fmt.Fprintf(os.Stderr, "Standard input is at its end: %s.\n", cell.refusal)
		}
		cell.warned, err = true, io.EOF
	}
	n = copy(p, cell.unread)
	cell.unread = cell.unread[n:]
	return n, err
}

// ask returns a line, or sets the cell's refusal.
func (in *input) ask(cell *inputCell, cancelled <-chan struct{}) (string, error) {
	var answer <-chan string
	var gone <-chan struct{}
	defer in.expect(nil)
	for deadline, look := time.Now().Add(connectPatience), time.After(0); ; {
		select {
		case <-look:
			if peer := in.socket.Find(cell.request.sender.Identity()); peer != nil {
				answer, gone = in.expect(peer), peer.Gone()
				in.output.flush()
				in.output.iopub.socket.AwaitSent(promptPatience)
				peer.Send(in.session.Encode(cell.request.Route, "input_request", cell.request.Header, inputRequest{}))
			} else if time.Now().Before(deadline) {
				look = time.After(connectPoll)
			} else {
				cell.refusal = "the front end has not connected to the stdin channel"
				return "", nil
			}
		case line := <-answer:
			if line == endOfInput {
				return "", io.EOF
			}
			return line + "\n", nil
		case <-gone:
			cell.refusal = "the front end has gone"
			return "", nil
		case <-cell.ended:
			return "", io.EOF
		case <-cancelled:
			return "", context.Canceled
		}
	}
}

func (in *input) expect(peer *zmtp.Peer) <-chan string {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.asked, in.answer = peer, make(chan string, 1)
	return in.answer
}

// receive drops all but the first authentic answer from the front end that was asked.
func (in *input) receive(sender *zmtp.Peer, frames zmtp.Message) {
	var reply inputReply
	message, err := in.session.Decode(frames)
	if err != nil || message.Type != "input_reply" || (request{Message: message}).decode(&reply) != nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.asked == sender {
		in.asked = nil
		in.answer <- reply.Value
	}
}
