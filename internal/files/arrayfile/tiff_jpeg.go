package arrayfile

import (
	"bufio"
	"bytes"
	"fmt"
	"image/jpeg"
	"io"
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

	config, err := jpeg.DecodeConfig(bytes.NewReader(stream))
	if err != nil {
		return nil, jpegError(err)
	}
	if config.Width != p.blockWidth || config.Height < rows || config.Height > p.blockHeight || jpegChannels(config) != p.blockSamples ||
		config.Width*config.Height > len(block)*jpegRatio {
		return nil, fmt.Errorf("a JPEG image of %d×%d×%d does not fit", config.Height, config.Width, jpegChannels(config))
	}
	pixels := make([]byte, config.Height*p.rowSize())
	return bytes.NewReader(pixels), decodeJPEG(pixels, bytes.NewReader(stream))
}
