package zmtp

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// A Peer is one client's connection to a Socket.
type Peer struct {
	conn          *guardedConn
	outbox        *outbox
	subscriptions subscriptions

	socket   *Socket
	number   int                    // in the order of connecting
	identity atomic.Pointer[string] // set by the handshake
}

// Identity is the name that the client gave its socket, which may be empty. Jupyter's clients
// give the same one to their shell and stdin sockets.
func (p *Peer) Identity() string { return *p.identity.Load() }

// Gone returns a channel that is closed when the connection has ended.
func (p *Peer) Gone() <-chan struct{} { return p.conn.closed }

func (p *Peer) isGone() bool {
	select {
	case <-p.Gone():
		return true
	default:
		return false
	}
}

// Reply is Send, except that it follows a client with an identity to its new connection.
func (p *Peer) Reply(message Message) {
	if p.isGone() && p.Identity() != "" {
		p = cmp.Or(p.socket.Find(p.Identity()), p)
	}
	p.Send(message)
}

// Send queues a message. It waits while the peer is far behind but still
// reading, and disconnects a peer that is far behind and has stopped.
func (p *Peer) Send(message Message) {
	p.enqueue(packet{frames: message})
}

func (p *Peer) enqueue(packet packet) {
	if stalled := p.outbox.put(packet); stalled {
		p.disconnect()
	}
}

func (p *Peer) disconnect() {
	p.outbox.close()
	p.conn.Close()
}

// serve returns when the connection has ended. Why it ended is of no use to
// anyone: the peer is unauthenticated, and a ZeroMQ client simply reconnects.
func (p *Peer) serve(kind zmq4.SocketType, receive func(*Peer, Message)) {
	var writing sync.WaitGroup
	defer writing.Wait()
	defer p.disconnect()

	link, err := p.handshake(kind)
	if err != nil {
		return
	}
	p.identity.Store(new(link.Peer.Meta["Identity"]))
	p.conn.bufferWrites()
	writing.Go(func() {
		if p.write(link) != nil {
			p.disconnect()
		}
	})
	for err == nil {
		err = p.readOne(link, receive)
	}
}

func (p *Peer) handshake(kind zmq4.SocketType) (link *zmq4.Conn, err error) {
	defer time.AfterFunc(handshakeTimeout, p.disconnect).Stop()
	defer p.conn.endMessage()
	defer func() {
		// zmq4 panics on a truncated READY and on an unknown socket type.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed handshake: %v", cause)
		}
	}()
	return zmq4.Open(p.conn, null.Security(), kind, nil, true, nil)
}

// readOne reads commands apart from messages because RecvMsg would answer a
// PING by itself, in the middle of whatever write is sending.
func (p *Peer) readOne(link *zmq4.Conn, receive func(*Peer, Message)) error {
	defer p.conn.endMessage()
	isCommand, err := p.conn.atCommand()
	if err != nil {
		return err
	}
	if isCommand {
		command, err := link.RecvCmd()
		if err == nil && command.Name == zmq4.CmdPing {
			p.enqueue(pong(command.Body))
		}
		return err
	}
	message, err := link.RecvMsg()
	if err == nil {
		receive(p, message.Frames)
	}
	return err
}

// pong returns the context that follows a PING's two-byte time to live.
func pong(ping []byte) packet {
	return packet{command: zmq4.CmdPong, frames: Message{ping[min(2, len(ping)):]}}
}

// write sends what the outbox holds until it is closed and empty.
func (p *Peer) write(link *zmq4.Conn) error {
	for {
		packet, ok := p.outbox.take()
		if !ok {
			return p.conn.closeWrite()
		}
		if err := packet.sendOn(link); err != nil {
			return err
		}
		if err := p.conn.flush(); err != nil {
			return err
		}
	}
}
