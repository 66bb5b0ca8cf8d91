package tiff

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"gokernel/internal/files/jpeg"
)

// openJPEGBlock decodes a strip or tile of a TIFF page, whose tables may be stored once for all blocks.
func openJPEGBlock(r *bufio.Reader, p *page, rows int) (io.Reader, error) {
	const start, end = "\xff\xd8", "\xff\xd9"
	block, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	stream := []byte(start)
	if p.photometric == rgb { // Adobe's marker, to say that the colours are not YCbCr
		stream = append(stream, "\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"...)
	}
	stream = append(stream, bytes.TrimSuffix(bytes.TrimPrefix(p.jpegTables, []byte(start)), []byte(end))...)
	stream = append(stream, bytes.TrimPrefix(block, []byte(start))...)

	height, width, channels, err := jpeg.ReadHeader(bytes.NewReader(stream))
	if err != nil {
		return nil, err
	}
	if width != p.blockWidth || height < rows || height > p.blockHeight || channels != p.blockSamples || width*height > len(block)*jpeg.MaxRatio {
		return nil, fmt.Errorf("a JPEG image of %d×%d×%d does not fit", height, width, channels)
	}
	pixels := make([]byte, height*p.rowSize())
	return bytes.NewReader(pixels), jpeg.Decode(pixels, bytes.NewReader(stream))
}
