package kernel

import (
	"bytes"
	"testing"

	"gokernel/kernel/internal/wire"
)

// FuzzRequest gives any content to the requests that run nothing. Each must have a reply that can be sent.
func FuzzRequest(f *testing.F) {
	types := []string{"complete", "inspect", "is_complete", "history", "comm_info", "kernel_info"}
	for i := range types {
		f.Add(uint8(i), []byte(`{"code": "😀 é {", "cursor_pos": 3}`))
		f.Add(uint8(i), []byte(`{"hist_access_type": "search", "pattern": "*a?", "n": 1, "unique": true, "output": true}`))
		f.Add(uint8(i), []byte(`{"session": 1, "start": -1, "stop": null}`))
	}
	k := &Kernel{language: recorded{Language: new(testLanguage)}, models: new(models)}
	for i, code := range []string{"a b", "a b", "\xff"} {
		k.history.add(i+1, code, plain(code))
	}
	f.Fuzz(func(t *testing.T, pick uint8, content []byte) {
		r := request{Message: wire.Message{Type: types[int(pick)%len(types)] + "_request", Content: content}}
		reply, err := k.shellHandler(r.Type)(r)
		if err != nil {
			reply = newErrorReply(err)
		}
		if encoded, err := wire.Marshal(reply); err != nil || !bytes.HasPrefix(encoded, []byte(`{"status":"`)) {
			t.Errorf("the reply is %s, %v", encoded, err)
		}
	})
}
