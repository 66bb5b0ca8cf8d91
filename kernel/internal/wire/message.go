package wire

import (
	"bytes"
	"encoding/json"
)

// ProtocolVersion is the version of Jupyter's messaging protocol that is spoken.
const ProtocolVersion = "5.5"

// A Message is an authentic message from a client.
type Message struct {
	Route    [][]byte // the frames before the delimiter, which a reply repeats
	Type     string
	Header   Parent
	Metadata json.RawMessage
	Content  json.RawMessage
}

// A Parent is the header of the message that caused another. It stays raw so
// that fields unknown to us go back to the client. Nil means no parent.
type Parent []byte

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// Marshal is json.Marshal without the escaping of HTML, which only adds bytes.
func Marshal(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), nil
}
