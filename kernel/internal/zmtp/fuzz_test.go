package zmtp

import (
	"bytes"
	"io"
	"testing"
	"testing/synctest"
)

// FuzzPeer sends anything at all after the greeting, and then needs the socket to serve another client.
func FuzzPeer(f *testing.F) {
	f.Add(bytes.Join([][]byte{ready("SUB"), frame(0, "\x01topic"), frame(0, "\x00topic")}, nil))
	f.Add(bytes.Join([][]byte{ready("SUB"), frame(flagCommand, "\x04PING\x00\x01x"), {flagMore, 1, 1, 0, 0}}, nil))
	f.Add(append(ready("XSUB"), header(0, maxMessageBytes)...))
	f.Add([]byte("\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03SUB"))
	f.Fuzz(func(t *testing.T, data []byte) {
		synctest.Test(t, func(t *testing.T) {
			listener := newPipeListener()
			publisher := NewPublisher(listener, func(string) Message { return Message{[]byte("welcome")} })
			defer publisher.Close()

			bad := listener.dial(t).greet()
			go func() { _, _ = io.Copy(io.Discard, bad) }()
			_, _ = bad.Write(data) // it may be hung up on
			synctest.Wait()
			bad.Close()

			good := listener.dial(t).as("SUB")
			good.write(frame(0, "\x01"))
			good.want("welcome")
			synctest.Wait()
			if held := len(publisher.largeMessages); held > 0 {
				t.Errorf("%d large messages are still counted", held)
			}
		})
	})
}
