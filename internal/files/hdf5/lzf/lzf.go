// Package lzf decodes LibLZF's format, which is h5py's "lzf" filter.
package lzf

import (
	"encoding/binary"
	"errors"
)

// ErrTooLong means that the stream stands for more bytes than there is room for.
var ErrTooLong = errors.New("an lzf stream expands to more than its size")

var errCorrupt = errors.New("an lzf stream is cut short, or refers to bytes before its start")

// Decode expands src into dst, and returns the number of bytes. It may also change the rest of dst.
//
// A stream is a series of runs. The top three bits of a run's first byte are 0 for up to 32 literal bytes.
// Otherwise they start the length of a copy of earlier output, and the other five start its distance.
func Decode(dst, src []byte) (int, error) {
	const longestLiteral, word = 32, 8
	in, out := 0, 0
	for in < len(src) {
		first := int(src[in])
		in++
		if first < longestLiteral {
			n := first + 1
			switch {
			case in+longestLiteral <= len(src) && out+longestLiteral <= len(dst): // a fixed size needs no call
				*(*[16]byte)(dst[out:]) = [16]byte(src[in:])
				*(*[16]byte)(dst[out+16:]) = [16]byte(src[in+16:])
			case in+n > len(src):
				return 0, errCorrupt
			case out+n > len(dst):
				return 0, ErrTooLong
			default:
				copy(dst[out:], src[in:in+n])
			}
			in, out = in+n, out+n
			continue
		}

		n := first>>5 + 2
		if first>>5 == 7 && in < len(src) {
			n += int(src[in])
			in++
		}
		if in == len(src) {
			return 0, errCorrupt
		}
		from := out - (first&31<<8 | int(src[in])) - 1
		in++
		switch end := out + n; {
		case from < 0:
			return 0, errCorrupt
		case end > len(dst):
			return 0, ErrTooLong
		case n <= word && n <= out-from && out+word <= len(dst):
			binary.LittleEndian.PutUint64(dst[out:], binary.LittleEndian.Uint64(dst[from:]))
			out = end
		default:
			for out < end { // a copy that overlaps itself repeats, so each pass doubles it
				out += copy(dst[out:end], dst[from:out])
			}
		}
	}
	return out, nil
}
