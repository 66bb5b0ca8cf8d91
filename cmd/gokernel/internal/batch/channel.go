package batch

import (
	"encoding/json"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
	"github.com/google/uuid"

	"gokernel/internal/frontend/ipynb"
)

const delimiter = "<IDS|MSG>"

type header struct {
	ID      string `json:"msg_id"`
	Type    string `json:"msg_type"`
	Session string `json:"session"`
	Date    string `json:"date"`
	Version string `json:"version"`
}

type message struct {
	header, parent header
	content        struct {
		ipynb.Content
		Status   string          `json:"status"`
		Warnings []string        `json:"warnings"`
		State    string          `json:"execution_state"`
		Language json.RawMessage `json:"language_info"`
	}
}

// A channel is a connection to one of the kernel's sockets. Those lie in a folder that only this
// user can enter, so messages need no signature.
type channel struct {
	*zmq4.Conn
	session string
}

func dial(path string, kind zmq4.SocketType) (*channel, error) {
	conn, err := net.Dial("unix", path)
	if err != nil {
		return nil, err
	}
	session := uuid.NewString()
	link, err := zmq4.Open(conn, null.Security(), kind, zmq4.SocketIdentity(session), false, nil)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &channel{link, session}, nil
}

func (c *channel) subscribeToAll() error { return c.SendMsg(zmq4.NewMsg([]byte{1})) }

func (c *channel) send(messageType string, content any) (id string, err error) {
	head := header{uuid.NewString(), messageType, c.session, time.Now().UTC().Format(time.RFC3339), "5.5"}
	frames := [][]byte{[]byte(delimiter), nil}
	for _, part := range []any{head, struct{}{}, struct{}{}, content} {
		frame, err := json.Marshal(part)
		if err != nil {
			return "", err
		}
		frames = append(frames, frame)
	}
	return head.ID, c.SendMsg(zmq4.NewMsgFrom(frames...))
}

func (c *channel) receive() (m message, err error) {
	received, err := c.RecvMsg()
	if err != nil {
		return m, err
	}
	at := slices.IndexFunc(received.Frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(received.Frames) < at+6 {
		return m, errors.New("malformed message")
	}
	parts := received.Frames[at+2:] // header, parent, metadata, content
	return m, errors.Join(json.Unmarshal(parts[0], &m.header), json.Unmarshal(parts[1], &m.parent), json.Unmarshal(parts[3], &m.content))
}
