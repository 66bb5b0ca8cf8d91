package stdio

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// BytesPerSecond is the rate of output. Jupyter's server drops what is beyond 3 MB in three
	// seconds, and this leaves room for a server that was busy for two more to catch up.
	BytesPerSecond = 600_000
	batchDelay     = 20 * time.Millisecond

	// readBytes is the most that a pipe holds, so that one read empties it.
	readBytes = 1 << 20
)

// A Sink sends on some text of the stream "stdout" or "stderr", and returns
// how many bytes that took. It is never called concurrently, and must not print.
type Sink func(stream, text string) (sent int)

// A Capture passes the process's output to a Sink between Start and Stop. A
// process can run one at a time.
type Capture struct {
	// LastWords, if it is set before Start, gets appended to it what is on standard error when the process dies.
	LastWords *os.File

	sink    Sink
	unpaced atomic.Bool
	cleanUp []func()

	mu      sync.Mutex
	streams []*stream
	buffer  []byte
}

// New returns a Capture that has not started.
func New(sink Sink) *Capture {
	return &Capture{sink: sink, buffer: make([]byte, readBytes)}
}

// Start redirects the descriptors.
func (c *Capture) Start() error {
	if err := c.start(); err != nil {
		c.Stop()
		return fmt.Errorf("capture standard output and error: %w", err)
	}
	return nil
}

func (c *Capture) start() error {
	stdout, err := c.open("stdout", unix.Stdout)
	if err != nil {
		return err
	}
	stderr, err := c.open("stderr", unix.Stderr)
	if err != nil {
		return err
	}
	stopRelay, err := relayCrashes(stderr, c.LastWords)
	if err != nil {
		return err
	}
	c.cleanUp = append(c.cleanUp, stopRelay)

	stopped, stop, err := os.Pipe() // poll can wait for a pipe, but not for a channel
	if err != nil {
		return err
	}
	var pumping sync.WaitGroup
	pumping.Go(func() { c.pump(stopped, stdout.reader, stderr.reader) })
	c.cleanUp = append(c.cleanUp, func() {
		stop.Close()
		pumping.Wait()
		stopped.Close()
	})
	return nil
}

func (c *Capture) open(name string, fd int) (*stream, error) {
	s, err := redirect(name, fd)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.streams = append(c.streams, s)
	return s, nil
}

// Stop passes on the remaining output and restores the descriptors.
func (c *Capture) Stop() {
	for _, cleanUp := range c.cleanUp {
		cleanUp()
	}
	c.cleanUp = nil
	c.FlushAll()

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.streams {
		s.restore()
	}
	c.streams = nil
}

// Flush passes on everything written so far, except the first bytes of a
// character whose rest is still to come. It waits for no timer.
func (c *Capture) Flush() { c.flush(false) }

// FlushAll is like Flush, but holds nothing back.
func (c *Capture) FlushAll() { c.flush(true) }

// SetPaced turns the limit on the rate of output on or off. It starts on.
func (c *Capture) SetPaced(paced bool) { c.unpaced.Store(!paced) }

func (c *Capture) flush(all bool) (sent int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.streams {
		if text := s.read(c.buffer, all); text != "" {
			sent += c.sink(s.name, text)
		}
	}
	return sent
}

// pump passes on the output that nobody flushes.
func (c *Capture) pump(stopped, stdout, stderr *os.File) {
	for poll(forever, stopped, stdout, stderr) != stopped {
		c.pause(batchDelay)
		sent := c.flush(false)
		c.pause(time.Duration(sent)*time.Second/BytesPerSecond - batchDelay)
	}
}

func (c *Capture) pause(d time.Duration) {
	if !c.unpaced.Load() {
		time.Sleep(d)
	}
}
