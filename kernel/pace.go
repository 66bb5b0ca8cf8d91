package kernel

import (
	"time"

	"gokernel/kernel/internal/stdio"
)

const (
	// Jupyter's server drops all output, errors too, beyond 3,000 messages or 3 MB of text in three seconds.
	messagesPerSecond = 600
	burst             = 250 * time.Millisecond

	// longestPause keeps a cell that is held back quick to interrupt.
	longestPause = 100 * time.Millisecond
)

// A pace tracks how far output is ahead of the rate that Jupyter's server accepts.
type pace struct{ due time.Time }

// count notes a message with that many bytes of printed text.
func (p *pace) count(textBytes int) {
	if now := time.Now(); p.due.Before(now) {
		p.due = now
	}
	p.due = p.due.Add(max(time.Second/messagesPerSecond, time.Duration(textBytes)*time.Second/stdio.BytesPerSecond))
}

// pause is how long to wait before sending more.
func (p *pace) pause() time.Duration { return min(time.Until(p.due)-burst, longestPause) }
