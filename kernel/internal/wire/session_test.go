package wire

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"testing"
)

// example returns a route, the delimiter, the signature and the four signed frames.
func example(key string) [][]byte {
	return NewSession(key).Encode([][]byte{[]byte("route")}, "execute_request", nil, map[string]string{"code": "a<b"})
}

func TestRoundTrip(t *testing.T) {
	for _, key := range []string{"secret", ""} {
		frames := append(example(key), []byte("an unsigned buffer"))
		got, err := NewSession(key).Decode(frames)
		if err != nil {
			t.Fatal(err)
		}
		if got.Type != "execute_request" || string(got.Content) != `{"code":"a<b"}` ||
			len(got.Route) != 1 || string(got.Route[0]) != "route" || !bytes.Equal(got.Header, frames[3]) {
			t.Errorf("key %q: decoded %q", key, got)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	session := NewSession("secret")
	wantError := func(name string, frames [][]byte, want error) {
		t.Helper()
		if _, err := session.Decode(frames); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	wantError("unsigned", example(""), errSignature)
	wantError("another key", example("guess"), errSignature)

	frames := example("secret")
	for i := range frames {
		wantError("truncated", frames[:i], errMalformed)
	}
	for i := 2; i < len(frames); i++ {
		altered := slices.Clone(frames)
		altered[i] = append([]byte(" "), frames[i]...)
		wantError("altered", altered, errSignature)
	}
	wantError("the original", frames, nil)
	wantError("replayed", frames, errReplayed)
	frames[2] = bytes.ToUpper(frames[2])
	wantError("replayed in capitals", frames, errSignature)
}

func TestSignatureMemoryIsLongButBounded(t *testing.T) {
	var recent recentSignatures
	for i := range 2*generationSize + 1 {
		if !recent.add(strconv.Itoa(i)) {
			t.Fatalf("signature %d taken for a replay", i)
		}
	}
	if recent.add(strconv.Itoa(generationSize)) {
		t.Error("forgot a recent signature")
	}
	if !recent.add("0") {
		t.Error("never forgets")
	}
}

func FuzzDecode(f *testing.F) {
	separator := []byte{0}
	f.Add(bytes.Join(example(""), separator))
	f.Add([]byte(delimiter + "\x00\x00null\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		frames := bytes.Split(data, separator)
		if message, err := NewSession("").Decode(frames); err == nil && message.Type == "" {
			t.Error("accepted a message with no type")
		}
		if _, err := NewSession("secret").Decode(frames); err == nil {
			t.Error("accepted a message made without the key")
		}
	})
}
