package tiff

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"golang.org/x/image/ccitt"
	"golang.org/x/image/tiff/lzw"

	"gokernel/internal/files/format"
	"gokernel/internal/files/jpeg"
)

// A decompressor returns a reader of the rows of one of a page's blocks, which is valid until its next call.
type decompressor func(r *bufio.Reader, p *page, rows int) (io.Reader, error)

// A compression is one value of tagCompression. If start is nil it is unsupported, and name is for the error.
type compression struct {
	name  string
	start func() decompressor
	// maxRatio is the most bytes that one stored byte can stand for.
	maxRatio int
	// checksummed says that reading to the end of a block verifies it.
	checksummed bool
}

var (
	deflate   = compression{start: startDeflate, maxRatio: format.DeflateRatio, checksummed: true}
	zstandard = compression{start: startZstandard, maxRatio: 1 << 15, checksummed: true} // four bytes for a run of 128 KiB
)

var compressions = map[int]compression{
	uncompressed:    {start: stateless(openUncompressed), maxRatio: 1},
	faxGroup3:       {start: stateless(openFax), maxRatio: 256},
	faxGroup4:       {start: stateless(openFax), maxRatio: 1 << 16}, // a bit for a row of up to 65536 pixels
	5:               {start: stateless(openLZW), maxRatio: 2731},    // a 12-bit code for 4096 bytes
	jpegCompression: {start: stateless(openJPEGBlock), maxRatio: 3 * jpeg.MaxRatio},
	8:               deflate,
	32946:           deflate,
	32773:           {start: stateless(openPackBits), maxRatio: 64},
	34925:           {start: startLZMA, maxRatio: 1 << 13, checksummed: true},
	34926:           zstandard,
	50000:           zstandard,

	2: {name: "CCITT run lengths"}, 6: {name: "JPEG from before 1995"}, 33003: {name: "JPEG 2000"}, 33005: {name: "JPEG 2000"},
	34712: {name: "JPEG 2000"}, 34887: {name: "LERC"}, 50001: {name: "WebP"}, 50002: {name: "JPEG XL"},
}

// maxWindow limits the history that a stream may ask for. It is enough for the highest levels of zstd and xz.
const maxWindow = 128 << 20

func stateless(open decompressor) func() decompressor { return func() decompressor { return open } }

func openUncompressed(r *bufio.Reader, _ *page, _ int) (io.Reader, error) { return r, nil }

func openPackBits(r *bufio.Reader, _ *page, _ int) (io.Reader, error) {
	return &packBitsReader{r: r}, nil
}

func openFax(r *bufio.Reader, p *page, rows int) (io.Reader, error) {
	group := map[int]ccitt.SubFormat{faxGroup3: ccitt.Group3, faxGroup4: ccitt.Group4}[p.compression]
	// In TIFF, a white run stands for zeros, whatever colour those are.
	return ccitt.NewReader(r, ccitt.MSB, group, p.blockWidth, rows, &ccitt.Options{Invert: true}), nil
}

// Deflate, Zstandard and LZMA reuse one decoder for all blocks, because its tables are often larger than a strip.

func startDeflate() decompressor {
	var z io.ReadCloser
	return func(r *bufio.Reader, _ *page, _ int) (_ io.Reader, err error) {
		if z == nil {
			z, err = zlib.NewReader(r)
			return z, err
		}
		return z, z.(zlib.Resetter).Reset(r, nil)
	}
}

func startZstandard() decompressor {
	// With a concurrency of one it starts no goroutine, and so needs no Close.
	z, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
	return func(r *bufio.Reader, _ *page, _ int) (io.Reader, error) {
		if err != nil {
			return nil, err
		}
		return z, z.Reset(r)
	}
}

func startLZMA() decompressor {
	z, err := xz.NewReader(nil, maxWindow)
	return func(r *bufio.Reader, _ *page, _ int) (io.Reader, error) {
		if err != nil {
			return nil, err
		}
		return z, z.Reset(r)
	}
}

func openLZW(r *bufio.Reader, _ *page, _ int) (io.Reader, error) {
	// A stream starts with the code 256, which shows the order of its bits.
	if b, err := r.Peek(2); err == nil && b[0] == 0 && b[1]&1 == 1 {
		return nil, errors.New("LZW in the style from before TIFF 6 is not supported")
	}
	return lzw.NewReader(r, lzw.MSB, 8), nil
}
