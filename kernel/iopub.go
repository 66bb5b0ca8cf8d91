package kernel

import (
	"net"

	"gokernel/kernel/internal/wire"
	"gokernel/kernel/internal/zmtp"
)

type statusContent struct {
	State string `json:"execution_state"`
}

type welcomeContent struct {
	Subscription string `json:"subscription"`
}

// iopub broadcasts to every front end.
type iopub struct {
	socket  zmtp.Publisher
	session *wire.Session
}

func newIOPub(listener net.Listener, session *wire.Session) *iopub {
	welcome := func(topic string) zmtp.Message {
		return session.Encode([][]byte{[]byte(topic)}, "iopub_welcome", nil, welcomeContent{topic})
	}
	return &iopub{socket: zmtp.NewPublisher(listener, welcome), session: session}
}

// publish sends a message, with its type as the topic, and returns the size of its content.
func (p *iopub) publish(messageType string, parent wire.Parent, content any) (size int) {
	frames := p.session.Encode([][]byte{[]byte(messageType)}, messageType, parent, content)
	p.socket.Publish(frames)
	return len(frames[len(frames)-1])
}
