package zmtp

import (
	"bytes"
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// The first byte of what a subscriber sends. The rest is a topic.
const (
	unsubscribe = 0
	subscribe   = 1
)

// A Publisher is an XPUB socket.
type Publisher struct{ *Socket }

// NewPublisher serves an XPUB socket. The first message of each subscription,
// sent to that subscriber alone, is the one that welcome returns.
func NewPublisher(listener net.Listener, welcome func(topic string) Message) Publisher {
	return Publisher{newSocket(listener, zmq4.XPub, func(peer *Peer, message Message) {
		request := message[0]
		switch {
		case len(request) == 0:
		case request[0] == subscribe:
			peer.subscribe(request[1:], welcome)
		case request[0] == unsubscribe:
			peer.subscriptions.remove(request[1:])
		}
	})}
}

// Publish sends a message to every peer subscribed to a prefix of its first frame.
func (p Publisher) Publish(message Message) {
	for _, peer := range p.connected() {
		if peer.subscriptions.match(message[0]) {
			peer.Send(message)
		}
	}
}

// AwaitSent returns when what has been published has left for every subscriber, or after the timeout.
func (p Publisher) AwaitSent(timeout time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for _, peer := range p.connected() {
		reached := make(chan struct{})
		peer.enqueue(packet{reached: reached})
		select {
		case <-reached:
		case <-ctx.Done():
		}
	}
}

// subscribe holds the lock throughout, so that nothing overtakes the welcome
// and nothing published after it is missed.
func (p *Peer) subscribe(topic []byte, welcome func(string) Message) {
	s := &p.subscriptions
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.topics) == maxTopics || len(topic) > maxTopicBytes {
		p.disconnect()
		return
	}
	s.topics = append(s.topics, topic)
	p.Send(welcome(string(topic)))
}

type subscriptions struct {
	mu     sync.Mutex
	topics [][]byte
}

func (s *subscriptions) remove(topic []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.topics = slices.DeleteFunc(s.topics, func(t []byte) bool { return bytes.Equal(t, topic) })
}

func (s *subscriptions) match(topic []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.topics, func(t []byte) bool { return bytes.HasPrefix(topic, t) })
}
