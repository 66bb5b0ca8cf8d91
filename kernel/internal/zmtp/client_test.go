package zmtp

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"
)

// A pipeListener connects in memory, so that tests can run on synctest's clock.
type pipeListener struct {
	net.Listener
	conns chan net.Conn
}

func newPipeListener() pipeListener { return pipeListener{conns: make(chan net.Conn)} }

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error {
	close(l.conns)
	return nil
}

func (l pipeListener) dial(t *testing.T) client {
	ours, theirs := net.Pipe()
	l.conns <- theirs
	return client{t, ours}
}

// A client speaks ZMTP byte by byte, so that it can also speak it wrongly.
type client struct {
	t *testing.T
	net.Conn
}

func header(flags byte, length uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{flags | flagLong}, length)
}

func frame(flags byte, body string) []byte {
	return append(header(flags, uint64(len(body))), body...)
}

func ready(socketType string) []byte {
	return frame(flagCommand, "\x05READY\x0bSocket-Type\x00\x00\x00"+string(rune(len(socketType)))+socketType)
}

// greet does the handshake up to the client's READY.
func (c client) greet() client {
	greeting := make([]byte, greetingBytes)
	copy(greeting, "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x01NULL")
	c.read(greetingBytes)
	c.write(greeting)
	c.receive()
	return c
}

func (c client) as(socketType string) client {
	c.greet().write(ready(socketType))
	return c
}

func (c client) write(data ...[]byte) {
	c.t.Helper()
	if _, err := c.Write(bytes.Join(data, nil)); err != nil {
		c.t.Fatal(err)
	}
}

func (c client) read(n int) []byte {
	c.t.Helper()
	data := make([]byte, n)
	if _, err := io.ReadFull(c, data); err != nil {
		c.t.Fatal(err)
	}
	return data
}

func (c client) receive() (frames []string) {
	c.t.Helper()
	for {
		head := c.read(shortHeaderBytes)
		length := int(head[1])
		if head[0]&flagLong != 0 {
			length = int(binary.BigEndian.Uint64(append(head[1:], c.read(longHeaderBytes-shortHeaderBytes)...)))
		}
		frames = append(frames, string(c.read(length)))
		if head[0]&flagMore == 0 {
			return frames
		}
	}
}

func (c client) want(frames ...string) {
	c.t.Helper()
	if got := c.receive(); !slices.Equal(got, frames) {
		c.t.Fatalf("received %.40q, want %.40q", got, frames)
	}
}

func (c client) wantEcho() {
	c.t.Helper()
	c.write(frame(flagMore, ""), frame(0, "beat"))
	c.want("", "beat")
}

func (c client) wantHangUp() {
	c.t.Helper()
	if n, err := c.Read(make([]byte, 1)); n > 0 || err == nil {
		c.t.Fatal("the connection is still open")
	}
}
