package lzf

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

var streams = map[string]string{
	"":                               "",
	"\x02abc":                        "abc",
	"\x02abc\x20\x02":                "abcabc",
	"\x01ab\x80\x01":                 "abababab",
	"\x00a\xe0\xff\x00\x00b":         strings.Repeat("a", 265) + "b",
	"\x00b\x00a\xe0\xff\x00\x21\x09": "b" + strings.Repeat("a", 265) + "baa",
}

func TestDecode(t *testing.T) {
	for stream, want := range streams {
		dst := make([]byte, len(want))
		if n, err := Decode(dst, []byte(stream)); err != nil || string(dst[:n]) != want {
			t.Errorf("%q gives %q and %v, want %q", stream, dst[:n], err, want)
		}
		if _, err := Decode(dst[:len(want)/2], []byte(stream)); want != "" && !errors.Is(err, ErrTooLong) {
			t.Errorf("%q gives %v in half its room", stream, err)
		}
	}
	for _, stream := range []string{"\x02ab", "\x00a\x20", "\x00a\xe0", "\x00a\xe0\x00", "\x00a\x20\x01"} {
		if _, err := Decode(make([]byte, 100), []byte(stream)); !errors.Is(err, errCorrupt) {
			t.Errorf("%q gives %v", stream, err)
		}
	}
}

// plainly decodes a byte at a time.
func plainly(src []byte) (out []byte, ok bool) {
	defer func() { ok = recover() == nil }()
	for in := 0; in < len(src); in++ {
		first := int(src[in])
		if first < 32 {
			for range first + 1 {
				in++
				out = append(out, src[in])
			}
			continue
		}
		n := first >> 5
		if n == 7 {
			in++
			n += int(src[in])
		}
		in++
		for range n + 2 {
			out = append(out, out[len(out)-1-first%32*256-int(src[in])])
		}
	}
	return out, true
}

func FuzzDecode(f *testing.F) {
	for stream := range streams {
		f.Add([]byte(stream+stream+strings.Repeat("\x03wxyz\x20\x03", 8)), uint8(len(stream)))
	}
	f.Fuzz(func(t *testing.T, src []byte, spare uint8) {
		want, ok := plainly(src)
		dst := make([]byte, len(want)+int(spare))
		if n, err := Decode(dst, src); ok != (err == nil) || ok && !bytes.Equal(dst[:n], want) {
			t.Errorf("got %q and %v, want %q and success %v", dst[:n], err, want, ok)
		}
	})
}
