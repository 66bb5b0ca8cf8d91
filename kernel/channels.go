package kernel

import (
	"fmt"
	"net"

	"gokernel/kernel/internal/zmtp"
)

// A channel is one of the five sockets between a kernel and its clients.
type channel string

const (
	shellChannel     channel = "shell"
	controlChannel   channel = "control"
	iopubChannel     channel = "iopub"
	stdinChannel     channel = "stdin"
	heartbeatChannel channel = "heartbeat"
)

// listen binds every channel, or none.
func listen(connection Connection) (map[channel]net.Listener, error) {
	listeners := map[channel]net.Listener{}
	for channel, port := range connection.ports() {
		listener, err := zmtp.Listen(connection.endpoint(port))
		if err != nil {
			for _, bound := range listeners {
				bound.Close()
			}
			return nil, fmt.Errorf("open the %s channel: %w", channel, err)
		}
		listeners[channel] = listener
	}
	return listeners, nil
}
