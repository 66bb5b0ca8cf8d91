package zmtp

import (
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// Message is the frames of one message. They must not change once it is sent.
type Message = [][]byte

// A Socket serves the peers that connect to one listener.
type Socket struct {
	listener net.Listener
	kind     zmq4.SocketType
	receive  func(*Peer, Message)

	largeMessages      chan struct{}
	accepting, serving sync.WaitGroup

	mu    sync.Mutex
	peers map[*Peer]struct{}
}

// NewRouter serves a ROUTER socket. It calls receive with each peer's messages
// in order, and with those of different peers concurrently.
func NewRouter(listener net.Listener, receive func(*Peer, Message)) *Socket {
	return newSocket(listener, zmq4.Router, receive)
}

// NewEcho serves a REP socket that answers every message with itself.
func NewEcho(listener net.Listener) *Socket {
	return newSocket(listener, zmq4.Rep, (*Peer).Send)
}

func newSocket(listener net.Listener, kind zmq4.SocketType, receive func(*Peer, Message)) *Socket {
	s := &Socket{
		listener: listener, kind: kind, receive: receive,
		largeMessages: make(chan struct{}, maxLargeMessages), peers: map[*Peer]struct{}{},
	}
	s.accepting.Go(s.accept)
	return s
}

// Close gives the peers a moment to take what is queued for them, disconnects
// them, and waits for the calls of receive to return.
func (s *Socket) Close() {
	s.listener.Close()
	s.accepting.Wait()
	for _, peer := range s.connected() {
		peer.outbox.close()
		defer time.AfterFunc(drainTimeout, peer.disconnect).Stop()
	}
	s.serving.Wait()
}

// Find returns the peer with an identity, or nil. As in libzmq, the first to claim it keeps it.
func (s *Socket) Find(identity string) (found *Peer) {
	for _, peer := range s.connected() {
		claimed := peer.identity.Load()
		if claimed != nil && *claimed == identity && !peer.isGone() && (found == nil || peer.number < found.number) {
			found = peer
		}
	}
	return found
}

func (s *Socket) accept() {
	for number := 0; ; number++ {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptRetryDelay)
		default:
			s.serve(&Peer{conn: newGuardedConn(conn, s.largeMessages), outbox: newOutbox(), socket: s, number: number})
		}
	}
}

func (s *Socket) serve(peer *Peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers[peer] = struct{}{}
	s.serving.Go(func() {
		peer.serve(s.kind, s.receive)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.peers, peer)
	})
}

func (s *Socket) connected() []*Peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.peers))
}
