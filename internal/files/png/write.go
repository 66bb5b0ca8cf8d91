package png

import (
	"bufio"
	"cmp"
	"compress/zlib"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"gokernel/internal/dtype"
	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// The writer is our own because image/png has no one-bit grey or grey with alpha, drops an alpha
// channel that is opaque, and needs the whole image in memory.

// Extensions implements [format.Writer].
func (Format) Extensions() []string { return []string{".png"} }

// Write implements [format.Writer].
func (Format) Write(w io.Writer, a format.Array) error {
	bits := map[dtype.DType]int{dtype.Bool: 1, dtype.Uint8: 8, dtype.Uint16: 16}[a.DType]
	if bits == 0 {
		return fmt.Errorf("PNG holds Uint8, Uint16 or Bool, not %v; save it as .tif or .npy to keep the values, "+
			"or scale them to 0..255 and convert with To(tensor.Uint8)", a.DType)
	}
	shape := append(slices.Clone(a.Shape), 1)
	if len(a.Shape) < 2 || len(a.Shape) > 3 || shape[2] > 4 || a.Size() == 0 || slices.Max(shape) > math.MaxInt32 {
		return fmt.Errorf("PNG holds one image, height×width or with up to 4 colours as a last axis, not the shape %v; save a stack as .tif, and any shape as .npy", a.Shape)
	}
	height, width, channels := shape[0], shape[1], shape[2]
	if bits == 1 && channels > 1 {
		return fmt.Errorf("PNG holds Bool only as height×width, not the shape %v; convert with To(tensor.Uint8), or save it as .tif or .npy", a.Shape)
	}

	kind := []byte{grey, greyAlpha, rgb, rgba}[channels-1]
	header := append(be.AppendUint32(be.AppendUint32(nil, uint32(width)), uint32(height)), byte(bits), kind, 0, 0, 0)
	if _, err := io.WriteString(w, magic); err != nil {
		return err
	}
	if _, err := (chunkWriter{w, "IHDR"}).Write(header); err != nil {
		return err
	}
	if err := writeRows(chunkWriter{w, "IDAT"}, a, height); err != nil {
		return err
	}
	_, err := chunkWriter{w, "IEND"}.Write(nil)
	return err
}

func writeRows(w io.Writer, a format.Array, height int) error {
	const differenceFromRowAbove = 2
	chunks := bufio.NewWriterSize(w, 1<<16)
	compressed := zlib.NewWriter(chunks)
	var above, filtered []byte
	err := a.EachRow(int(a.Size())/height, func(row []byte) error {
		switch a.DType {
		case dtype.Bool:
			row = raw.PackBits(row)
		case dtype.Uint16:
			raw.Element{Kind: 'u', Size: 2}.SwapBytes(row)
		}
		if above == nil {
			above, filtered = make([]byte, len(row)), make([]byte, 1+len(row))
			filtered[0] = differenceFromRowAbove
		}
		for i, b := range row {
			filtered[1+i], above[i] = b-above[i], b
		}
		_, err := compressed.Write(filtered)
		return err
	})
	return cmp.Or(err, compressed.Close(), chunks.Flush())
}

// A chunkWriter wraps each write in a PNG chunk.
type chunkWriter struct {
	w    io.Writer
	kind string
}

func (c chunkWriter) Write(data []byte) (int, error) {
	chunk := append(append(be.AppendUint32(nil, uint32(len(data))), c.kind...), data...)
	if _, err := c.w.Write(be.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))); err != nil {
		return 0, err
	}
	return len(data), nil
}
