package tiff

import (
	"bufio"
	"io"
)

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
