package arrayfile

import (
	"bufio"
	"compress/zlib"
	"errors"
	"io"

	"golang.org/x/image/tiff/lzw"
)

// A compression is one value of tagCompression. One without open is known only by name.
type compression struct {
	name string
	open func(r *bufio.Reader) (io.Reader, error)
	// bestRatio is the most bytes that one stored byte can stand for.
	bestRatio int
	// checksummed says that reading to the end of a block verifies it.
	checksummed bool
}

var deflate = compression{open: func(r *bufio.Reader) (io.Reader, error) { return zlib.NewReader(r) }, bestRatio: 1032, checksummed: true}

var compressions = map[int]compression{
	uncompressed: {open: func(r *bufio.Reader) (io.Reader, error) { return r, nil }, bestRatio: 1},
	5:            {open: openLZW, bestRatio: 2731}, // a 12-bit code for 4096 bytes
	8:            deflate,
	32946:        deflate,
	32773:        {open: func(r *bufio.Reader) (io.Reader, error) { return &packBitsReader{r: r}, nil }, bestRatio: 64},

	2: {name: "CCITT"}, 3: {name: "CCITT Group 3"}, 4: {name: "CCITT Group 4"},
	6: {name: "JPEG"}, 7: {name: "JPEG"}, 34712: {name: "JPEG 2000"},
	34925: {name: "LZMA"}, 50000: {name: "Zstandard"}, 50001: {name: "WebP"},
}

func openLZW(r *bufio.Reader) (io.Reader, error) {
	// A stream starts with the code 256, which shows the order of its bits.
	if b, err := r.Peek(2); err == nil && b[0] == 0 && b[1]&1 == 1 {
		return nil, errors.New("LZW in the style from before TIFF 6 is not supported")
	}
	return lzw.NewReader(r, lzw.MSB, 8), nil
}

// A packBitsReader expands runs. Each starts with a signed byte n, which from 0 up announces
// n+1 literal bytes, and from -1 to -127 a byte to repeat 1-n times.
type packBitsReader struct {
	r       *bufio.Reader
	run     [128]byte
	pending []byte
}

func (p *packBitsReader) Read(b []byte) (int, error) {
	for len(p.pending) == 0 {
		if err := p.nextRun(); err != nil {
			return 0, err
		}
	}
	n := copy(b, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}

func (p *packBitsReader) nextRun() error {
	header, err := p.r.ReadByte()
	n := int(int8(header))
	if err != nil || n == -128 {
		return err
	}
	if n >= 0 {
		p.pending = p.run[:n+1]
		_, err = io.ReadFull(p.r, p.pending)
		return err
	}
	value, err := p.r.ReadByte()
	p.pending = p.run[:1-n]
	for i := range p.pending {
		p.pending[i] = value
	}
	return err
}
