package zmtp

import "time"

const (
	// maxMessageBytes bounds an incoming message, which is held in memory before
	// it can be authenticated. Jupyter's server passes on at most 10 MiB.
	maxMessageBytes = 16 << 20

	// A socket reads only maxLargeMessages at a time of those over largeMessageBytes, so that many
	// connections together cannot fill the memory. Each has largeMessageTimeout to arrive.
	largeMessageBytes   = 256 << 10
	maxLargeMessages    = 4
	largeMessageTimeout = 10 * time.Second

	// maxMessageFrames stops an endless message of empty frames.
	maxMessageFrames = 1024

	// Jupyter's clients make one subscription, to the empty topic.
	maxTopics     = 64
	maxTopicBytes = 255

	// maxQueuedBytes bounds what waits to be sent to one peer. A sender that
	// finds the queue full waits, unless the peer has taken nothing for stallTimeout.
	maxQueuedBytes = 32 << 20
	stallTimeout   = 5 * time.Second

	handshakeTimeout = 5 * time.Second

	// drainTimeout fits well inside the 2.5 s that Jupyter gives a kernel to exit.
	drainTimeout = 500 * time.Millisecond

	// acceptRetryDelay is the pause after a failure such as running out of descriptors.
	acceptRetryDelay = 50 * time.Millisecond
)
