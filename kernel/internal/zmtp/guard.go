package zmtp

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"
	"sync"
	"time"
)

// The layout of ZMTP 3: a greeting, then frames of flags, a length and a body.
const (
	greetingBytes    = 64
	shortHeaderBytes = 2
	longHeaderBytes  = 9

	flagMore    = 1 << 0
	flagLong    = 1 << 1
	flagCommand = 1 << 2
)

var errTooLarge = errors.New("message is too large")

// A guardedConn checks each frame's header before zmq4 can read it, because
// zmq4 allocates whatever length a header declares.
type guardedConn struct {
	net.Conn
	in  *bufio.Reader
	out *bufio.Writer // nil during the handshake, which never flushes

	admitted      int // bytes that may be read before the next header
	messageBytes  int
	messageFrames int

	largeMessages chan struct{} // the socket's, with a value for each that is being read
	inLarge       bool

	closed    chan struct{}
	closeOnce sync.Once
}

func newGuardedConn(conn net.Conn, largeMessages chan struct{}) *guardedConn {
	return &guardedConn{
		Conn: conn, in: bufio.NewReader(conn), admitted: greetingBytes,
		largeMessages: largeMessages, closed: make(chan struct{}),
	}
}

func (c *guardedConn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

func (c *guardedConn) Read(p []byte) (int, error) {
	if c.admitted == 0 {
		if err := c.admitFrame(); err != nil {
			return 0, err
		}
	}
	n, err := c.in.Read(p[:min(len(p), c.admitted)])
	c.admitted -= n
	return n, err
}

func (c *guardedConn) admitFrame() error {
	header, err := c.in.Peek(shortHeaderBytes)
	if err != nil {
		return err
	}
	length := uint64(header[1])
	if header[0]&flagLong != 0 {
		if header, err = c.in.Peek(longHeaderBytes); err != nil {
			return err
		}
		length = binary.BigEndian.Uint64(header[1:])
	}
	if length > uint64(maxMessageBytes-c.messageBytes) || c.messageFrames == maxMessageFrames {
		return errTooLarge
	}
	if !c.inLarge && c.messageBytes+int(length) > largeMessageBytes {
		if err := c.beginLargeMessage(); err != nil {
			return err
		}
	}
	c.admitted = len(header) + int(length)
	if header[0]&flagMore != 0 {
		c.messageBytes += int(length)
		c.messageFrames++
	} else {
		c.messageBytes, c.messageFrames = 0, 0
	}
	return nil
}

func (c *guardedConn) beginLargeMessage() error {
	select {
	case c.largeMessages <- struct{}{}:
		c.inLarge = true
		return c.SetReadDeadline(time.Now().Add(largeMessageTimeout))
	case <-c.closed:
		return net.ErrClosed
	}
}

// endMessage follows each message, whether it arrived or not.
func (c *guardedConn) endMessage() {
	if c.inLarge {
		c.inLarge = false
		<-c.largeMessages
		_ = c.SetReadDeadline(time.Time{}) // fails only on a closed connection
	}
}

// atCommand waits, between messages, for the next frame and says if it is a command.
func (c *guardedConn) atCommand() (bool, error) {
	flags, err := c.in.Peek(1)
	return err == nil && flags[0]&flagCommand != 0, err
}

// bufferWrites turns zmq4's two writes for each frame into one for each flush.
func (c *guardedConn) bufferWrites() {
	c.out = bufio.NewWriter(c.Conn)
}

func (c *guardedConn) Write(p []byte) (int, error) {
	if c.out == nil {
		return c.Conn.Write(p)
	}
	return c.out.Write(p)
}

func (c *guardedConn) flush() error {
	return c.out.Flush()
}

// closeWrite asks the peer to hang up. Closing outright with input unread
// would reset the connection, and could destroy output still on its way.
func (c *guardedConn) closeWrite() error {
	if conn, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return c.Close()
}
