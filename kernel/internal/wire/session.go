package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
)

const (
	delimiter    = "<IDS|MSG>"
	signedFrames = 4
	emptyObject  = "{}"

	// dateLayout stops at microseconds: jupyter_client takes no finer date for a date.
	dateLayout = "2006-01-02T15:04:05.000000Z"
)

var (
	errMalformed = errors.New("malformed message")
	errSignature = errors.New("wrong signature")
	errReplayed  = errors.New("replayed message")
)

// A Session signs and verifies messages. It is safe for concurrent use.
type Session struct {
	id   string
	key  []byte
	seen recentSignatures
}

// NewSession uses HMAC-SHA256 with key. An empty key turns signatures off.
func NewSession(key string) *Session {
	return &Session{id: uuid.NewString(), key: []byte(key)}
}

// Encode returns the frames of a new message. It panics unless content can be
// marshaled, so values from outside the kernel go through Marshal first.
func (s *Session) Encode(route [][]byte, messageType string, parent Parent, content any) [][]byte {
	return s.EncodeWithMetadata(route, messageType, parent, struct{}{}, content)
}

// EncodeWithMetadata is Encode for the few messages that have some.
func (s *Session) EncodeWithMetadata(route [][]byte, messageType string, parent Parent, metadata, content any) [][]byte {
	if parent == nil {
		parent = Parent(emptyObject)
	}
	head := header{
		ID:       uuid.NewString(),
		Type:     messageType,
		Session:  s.id,
		Username: "kernel",
		Date:     time.Now().UTC().Format(dateLayout),
		Version:  ProtocolVersion,
	}
	signed := [][]byte{mustMarshal(head), parent, mustMarshal(metadata), mustMarshal(content)}
	return slices.Concat(route, [][]byte{[]byte(delimiter), s.sign(signed)}, signed)
}

// Decode returns the message in frames, if it is authentic and not a replay.
func (s *Session) Decode(frames [][]byte) (Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+2+signedFrames {
		return Message{}, errMalformed
	}
	route, signature, signed := frames[:at], frames[at+1], frames[at+2:][:signedFrames]
	if err := s.verify(signature, signed); err != nil {
		return Message{}, err
	}
	var head struct {
		Type string `json:"msg_type"`
	}
	if json.Unmarshal(signed[0], &head) != nil || head.Type == "" {
		return Message{}, errMalformed
	}
	return Message{Route: route, Type: head.Type, Header: signed[0], Metadata: signed[2], Content: signed[3]}, nil
}

func (s *Session) sign(frames [][]byte) []byte {
	if len(s.key) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, s.key)
	for _, frame := range frames {
		mac.Write(frame)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

func (s *Session) verify(signature []byte, frames [][]byte) error {
	switch {
	case len(s.key) == 0:
		return nil
	case !hmac.Equal(signature, s.sign(frames)):
		return errSignature
	case !s.seen.add(string(signature)):
		return errReplayed
	}
	return nil
}

func mustMarshal(value any) []byte {
	data, err := Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("wire: cannot encode %T: %v", value, err))
	}
	return data
}
