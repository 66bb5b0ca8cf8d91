package tiff

import (
	"bytes"
	"encoding/binary"
	"image"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"gokernel/internal/dtype"
	"gokernel/internal/files/filetest"
	"gokernel/internal/files/format"
)

// tags holds int, []int or string values.
type tags map[tag]any

type testPage struct {
	tags   tags
	blocks [][]byte
}

// grey is a page of one-sample pixels, unless extra says otherwise.
func grey(height, width, bits int, extra tags, blocks ...[]byte) testPage {
	all := tags{tagHeight: height, tagWidth: width, tagBitsPerSample: bits, tagPhotometric: blackIsZero}
	maps.Copy(all, extra)
	return testPage{all, blocks}
}

func tiff(pages ...testPage) []byte { return buildTIFF(le, false, pages...) }

// buildTIFF gives each page 512 bytes for its directory and long fields, and room for its description, followed by its blocks.
func buildTIFF(order binary.ByteOrder, big bool, pages ...testPage) []byte {
	word := func(n int) []byte { return filetest.Pack(order, uint32(n)) }
	count := func(n int) []byte { return filetest.Pack(order, uint16(n)) }
	file := filetest.Pack(order, uint16(42), word(8))
	if big {
		word = func(n int) []byte { return filetest.Pack(order, uint64(n)) }
		count, file = word, filetest.Pack(order, []uint16{43, 8, 0}, word(16))
	}
	file = slices.Concat(map[binary.ByteOrder][]byte{le: []byte("II"), be: []byte("MM")}[order], file)

	for i, p := range pages {
		description, _ := p.tags[tagDescription].(string)
		fields, longStart, blockStart := tags{}, len(file)+320, len(file)+512+len(description)
		end := blockStart
		var offsets, sizes []int
		for _, b := range p.blocks {
			offsets, sizes, end = append(offsets, end), append(sizes, len(b)), end+len(b)
		}
		if p.tags[tagTileWidth] != nil {
			fields[tagTileOffsets], fields[tagTileByteCounts] = offsets, sizes
		} else {
			fields[tagStripOffsets], fields[tagStripByteCounts] = offsets, sizes
		}
		maps.Copy(fields, p.tags)

		var long []byte
		file = append(file, count(len(fields))...)
		for _, t := range slices.Sorted(maps.Keys(fields)) {
			kind, n, value := encodeField(order, fields[t])
			if len(value) > len(word(0)) {
				long, value = append(long, value...), word(longStart+len(long))
			}
			file = append(file, filetest.Pack(order, t, kind, word(n), filetest.Padded(value, len(word(0))))...)
		}
		if i == len(pages)-1 {
			end = 0
		}
		file = append(filetest.Padded(append(file, word(end)...), longStart), long...)
		file = append(filetest.Padded(file, blockStart), slices.Concat(p.blocks...)...)
	}
	return file
}

func encodeField(order binary.ByteOrder, value any) (kind uint16, count int, b []byte) {
	switch v := value.(type) {
	case string:
		return 2, len(v), []byte(v)
	case int:
		return 4, 1, filetest.Pack(order, uint32(v))
	}
	for _, v := range value.([]int) {
		b = append(b, filetest.Pack(order, uint32(v))...)
	}
	return 4, len(b) / 4, b
}

var (
	onePixel = grey(1, 1, 8, nil, []byte{1})
	twoPages = filetest.BytesOf([]int{2, 1, 2}, 1, 2, 3, 4)
)

var goodTIFF = map[string]filetest.Good{
	"big-endian RGB with differences": {
		buildTIFF(be, false, grey(1, 2, 16, tags{tagPhotometric: rgb, tagSamplesPerPixel: 3, tagPredictor: 2, tagCompression: 8},
			filetest.Deflated(filetest.Pack(be, []uint16{255, 2, 3, 1, 65535, 300})))),
		filetest.ArrayOf(dtype.Uint16, []int{1, 2, 3}, []uint16{255, 2, 3, 256, 1, 303}),
	},
	"BigTIFF of floats": {
		buildTIFF(be, true, grey(2, 1, 64, tags{tagSampleFormat: 3, tagRowsPerStrip: 1}, filetest.Pack(be, -1.5), filetest.Pack(be, 1e300))),
		filetest.ArrayOf(dtype.Float64, []int{2, 1}, []float64{-1.5, 1e300}),
	},
	"float predictor": { // 1 is 3f800000 and -2 is c0000000
		tiff(grey(1, 2, 32, tags{tagSampleFormat: 3, tagPredictor: 3}, []byte{0x3f, 0x81, 0xc0, 0x80, 0, 0, 0, 0})),
		filetest.ArrayOf(dtype.Float32, []int{1, 2}, []float32{1, -2}),
	},
	"fill order": {tiff(grey(1, 2, 8, tags{tagFillOrder: lowestBitFirst}, []byte{0x80, 0x40})), filetest.BytesOf([]int{1, 2}, 1, 2)},
	"signed":     {tiff(grey(1, 2, 8, tags{tagSampleFormat: 2}, []byte{255, 5})), filetest.ArrayOf(dtype.Int16, []int{1, 2}, []int16{-1, 5})},
	"12 bits": {
		tiff(grey(2, 1, 12, nil, []byte{0xab, 0xc0, 0x12, 0x30})), filetest.ArrayOf(dtype.Uint16, []int{2, 1}, []uint16{0xabc, 0x123}),
	},
	"white is zero": {tiff(grey(1, 2, 8, tags{tagPhotometric: whiteIsZero}, []byte{0, 9})), filetest.BytesOf([]int{1, 2}, 0, 9)},
	"bilevel":       {tiff(grey(1, 3, 1, nil, []byte{0b1000_0000})), filetest.ArrayOf(dtype.Bool, []int{1, 3}, []byte{1, 0, 0})},
	"bilevel, white is zero": {
		tiff(grey(1, 3, 1, tags{tagPhotometric: whiteIsZero}, []byte{0b1000_0000})), filetest.ArrayOf(dtype.Bool, []int{1, 3}, []byte{0, 1, 1}),
	},
	"palette": {
		tiff(grey(1, 2, 1, tags{tagPhotometric: paletted, tagColorMap: []int{0x100, 0x200, 0x300, 0x400, 0x500, 0xffff}}, []byte{0x80})),
		filetest.BytesOf([]int{1, 2, 3}, 2, 4, 255, 1, 3, 5),
	},
	"separate planes": {
		tiff(grey(1, 2, 8, tags{tagSamplesPerPixel: 3, tagPlanar: separatePlanes}, []byte{1, 4}, []byte{2, 5}, []byte{3, 6})),
		filetest.BytesOf([]int{1, 2, 3}, 1, 2, 3, 4, 5, 6),
	},
	"overhanging tiles": {
		tiff(grey(3, 3, 8, tags{tagTileWidth: 2, tagTileHeight: 2}, []byte{1, 2, 4, 5}, []byte{3, 0, 6, 0}, []byte{7, 8, 0, 0}, []byte{9, 0, 0, 0})),
		filetest.BytesOf([]int{3, 3}, 1, 2, 3, 4, 5, 6, 7, 8, 9),
	},
	"PackBits": {
		tiff(grey(1, 5, 8, tags{tagCompression: 32773}, []byte{0xfe, 7, 0x80, 1, 8, 9})), filetest.BytesOf([]int{1, 5}, 7, 7, 7, 8, 9),
	},
	"LZW": { // clear, 7, the string 7 7, end
		tiff(grey(1, 3, 8, tags{tagCompression: 5}, []byte{0x80, 0x01, 0xe0, 0x50, 0x10})), filetest.BytesOf([]int{1, 3}, 7, 7, 7),
	},
	"Zstandard": {tiff(grey(1, 3, 8, tags{tagCompression: 50000}, zstandardOf([]byte{7, 8, 9}))), filetest.BytesOf([]int{1, 3}, 7, 8, 9)},
	"LZMA":      {tiff(grey(1, 3, 8, tags{tagCompression: 34925}, []byte(sevensInXZ))), filetest.BytesOf([]int{1, 3}, 7, 7, 7)},
	"JPEG":      {tiff(grey(1, 2, 8, tags{tagCompression: 7}, filetest.JPEG(image.NewGray(image.Rect(0, 0, 2, 1))))), filetest.BytesOf([]int{1, 2}, 0, 0)},
	"Group 4": { // a row like the imaginary white one above it
		tiff(grey(1, 2, 1, tags{tagCompression: 4, tagPhotometric: whiteIsZero}, []byte{0x80, 0x08, 0x00, 0x80})), filetest.ArrayOf(dtype.Bool, []int{1, 2}, []byte{1, 1}),
	},
	"padded last strip": {
		tiff(grey(1, 2, 8, tags{tagCompression: 8, tagRowsPerStrip: 2}, filetest.Deflated([]byte{1, 2, 0, 0}))), filetest.BytesOf([]int{1, 2}, 1, 2),
	},
	"stack with a thumbnail": {
		tiff(grey(1, 2, 8, nil, []byte{1, 2}), grey(1, 1, 8, tags{tagSubfileType: subfileThumbnail}, []byte{0}), grey(1, 2, 8, nil, []byte{3, 4})),
		twoPages,
	},
	"ImageJ stack in one directory":   {unlisted(tags{tagDescription: "ImageJ=1.54\nimages=2\n"}), twoPages},
	"tifffile stack in one directory": {unlisted(tags{tagDescription: `{"shape": [2, 1, 2], "truncated": true}`}), twoPages},
	"part of an ImageJ stack": {
		tiff(grey(1, 2, 8, tags{tagDescription: "ImageJ=1.54\nimages=9\n"}, []byte{1, 2}), grey(1, 2, 8, nil, []byte{3, 4})), twoPages,
	},
	"16-bit counts with a palette": {
		tiff(grey(1, 1, 16, tags{tagPhotometric: paletted}, []byte{1, 2})), filetest.ArrayOf(dtype.Uint16, []int{1, 1}, []uint16{0x201}),
	},
	"ImageJ's counts with a palette": {
		tiff(grey(1, 2, 8, tags{tagPhotometric: paletted, tagDescription: "ImageJ=1.54\n"}, []byte{1, 2}), grey(1, 2, 8, tags{tagPhotometric: paletted}, []byte{3, 4})),
		twoPages,
	},
	"OME's counts with a palette": {
		tiff(grey(1, 2, 8, tags{tagPhotometric: paletted, tagDescription: "<OME></OME>"}, []byte{1, 2})), filetest.BytesOf([]int{1, 2}, 1, 2),
	},
	"sparse tiles":           {sparse(nil), filetest.BytesOf([]int{1, 3}, 0, 0, 7)},
	"sparse tiles from GDAL": {sparse(tags{tagNoData: "255\x00"}), filetest.BytesOf([]int{1, 3}, 255, 255, 7)},
	"MetaMorph stack":        {unlisted(tags{tagMetaMorphPlanes: []int{0, 0}}), twoPages},
}

func unlisted(declaration tags) []byte {
	return append(tiff(grey(1, 2, 8, declaration, []byte{1, 2})), 3, 4)
}

func sparse(extra tags) []byte {
	const firstBlock = 8 + 512
	p := grey(1, 3, 8, tags{tagTileWidth: 2, tagTileHeight: 1, tagTileOffsets: []int{0, firstBlock}, tagTileByteCounts: []int{0, 2}}, []byte{7, 9})
	maps.Copy(p.tags, extra)
	return tiff(p)
}

func looped() []byte {
	file := tiff(onePixel)
	le.PutUint32(file[10+12*le.Uint16(file[8:]):], 8)
	return file
}

func zstandardOf(b []byte) []byte {
	w, _ := zstd.NewWriter(nil) // it has no options to refuse
	return w.EncodeAll(b, nil)
}

// sevensInXZ is the bytes 7, 7, 7, as xz writes them with a dictionary of 4 KiB and no checksum.
const sevensInXZ = "\xfd\x37\x7a\x58\x5a\x00\x00\x00\xff\x12\xd9\x41\x02\x00\x21\x01\x00\x00\x00\x00\x37\x27\x97\xd6\x01\x00\x02\x07" +
	"\x07\x07\x00\x00\x00\x01\x13\x03\x03\xa5\x60\xd8\x06\x72\x9e\x7a\x01\x00\x00\x00\x00\x00\x59\x5a"

var badTIFF = map[string]filetest.Bad{
	"no pages":             {[]byte("II*\x00\x00\x00\x00\x00"), "no full-size image"},
	"loop":                 {looped(), "loop"},
	"unequal pages":        {tiff(onePixel, grey(1, 1, 16, nil, []byte{1, 2})), "page 2 is [1 1] Uint16"},
	"JPEG":                 {tiff(grey(1, 1, 8, tags{tagCompression: 34712, tagPhotometric: yCbCr})), "compression JPEG 2000"},
	"YCbCr":                {tiff(grey(1, 1, 8, tags{tagPhotometric: yCbCr})), "YCbCr"},
	"Lab":                  {tiff(grey(1, 1, 8, tags{tagPhotometric: 8})), "photometric interpretation 8"},
	"24 bits":              {tiff(grey(1, 1, 24, nil)), "24 bits"},
	"mixed depths":         {tiff(grey(1, 1, 8, tags{tagBitsPerSample: []int{5, 6, 5}})), "[5 6 5]"},
	"predictor":            {tiff(grey(1, 1, 8, tags{tagPredictor: 3})), "predictor 3"},
	"volume":               {tiff(grey(1, 1, 8, tags{tagImageDepth: 4})), "depth 4"},
	"missing palette":      {tiff(grey(1, 1, 8, tags{tagPhotometric: paletted})), "palette of 0 levels"},
	"missing strips":       {tiff(grey(3, 1, 8, tags{tagRowsPerStrip: 1}, []byte{1})), "needs 3 strips"},
	"empty tiles":          {tiff(grey(1, 1, 8, tags{tagTileWidth: 0})), "0×0"},
	"no width":             {tiff(grey(1, 0, 8, nil)), "impossible size"},
	"overflow":             {tiff(grey(math.MaxUint32, math.MaxUint32, 8, nil)), "impossible size"},
	"a terabyte":           {tiff(grey(1<<20, 1<<20, 8, tags{tagCompression: 8}, filetest.Deflated(nil))), "cannot hold 1048576×1048576"},
	"bomb":                 {tiff(grey(1, 1, 8, tags{tagCompression: 8}, filetest.Deflated(make([]byte, 1<<20)))), "expands to more than its header says"},
	"vast tile":            {tiff(grey(1, 1, 8, tags{tagTileWidth: 1 << 31, tagTileHeight: 16}, []byte{1})), "16×2147483648"},
	"JPEG of another size": {tiff(grey(1, 1, 8, tags{tagCompression: 7}, filetest.JPEG(image.NewGray(image.Rect(0, 0, 9, 9))))), "9×9×1 does not fit"},
	"short block":          {tiff(grey(2, 2, 8, tags{tagCompression: 8}, filetest.Deflated([]byte{1, 2, 3}))), "truncated or corrupt"},
	"bad checksum":         {filetest.WithLastByteChanged(tiff(grey(1, 1, 8, tags{tagCompression: 8}, filetest.Deflated([]byte{1})))), "checksum"},
	"old LZW":              {tiff(grey(1, 1, 8, tags{tagCompression: 5}, []byte{0, 1, 0})), "before TIFF 6"},
	"unwritten strip":      {tiff(grey(1, 1, 8, tags{tagStripOffsets: 0, tagStripByteCounts: 0})), "of 0 bytes cannot hold"},
	"filler out of range":  {sparse(tags{tagNoData: "-1"}), `"-1" for missing TIFF tiles`},
	"missing pages":        {tiff(grey(1, 1, 8, tags{tagDescription: "ImageJ=\nimages=3"}, []byte{1})), "stack of 3 pages"},
	"strips that share their bytes": {
		tiff(grey(3, 500, 8, tags{tagRowsPerStrip: 1, tagStripOffsets: []int{0, 0, 0}, tagStripByteCounts: []int{500, 500, 500}})),
		"cannot hold the pixels",
	},
}

func TestReadTIFF(t *testing.T) { filetest.Check(t, Format{}, goodTIFF, badTIFF) }

func FuzzTIFF(f *testing.F) { filetest.Fuzz(f, Format{}, goodTIFF, badTIFF) }

func TestBigTIFFIsWrittenOnlyWhenNeeded(t *testing.T) {
	for pages, want := range map[int]int{4000: 4, 4095: 4, 4096: 8} {
		w, err := newWriter(format.Array{DType: dtype.Uint8, Shape: []int{pages, 1024, 1024}})
		filetest.Must(t, err)
		if w.word != want {
			t.Errorf("%d MiB has offsets of %d bytes, want %d", pages, w.word, want)
		}
	}

	want := filetest.ArrayOf(dtype.Uint16, []int{2, 1, 1, 3}, []uint16{1, 2, 3, 4, 5, 6})
	w, err := newWriter(want.Array())
	filetest.Must(t, err)
	var file bytes.Buffer
	w.word = 8
	filetest.Must(t, w.write(&file))
	got, err := filetest.Decode(Format{}, file.Bytes(), "")
	filetest.Must(t, err)
	filetest.WantArray(t, got, want)
}

// sparseFile is zeros, after its start.
type sparseFile []byte

func (s sparseFile) ReadAt(b []byte, offset int64) (int, error) {
	clear(b)
	copy(b, s[min(offset, int64(len(s))):])
	return len(b), nil
}

func TestImageJStackOver4GiBHasItsShapeWithoutBeingRead(t *testing.T) {
	const pages, pageSize = 700, 2 * 2048 * 2048
	start := buildTIFF(be, false, grey(2048, 2048, 16, tags{tagDescription: "ImageJ=1.54\nimages=700\n", tagStripByteCounts: pageSize}, nil))
	size := int64(len(start) + pages*pageSize)
	s, err := describeStack(format.Source{ReaderAt: sparseFile(start), Size: size})
	filetest.Must(t, err)
	if s.DType != dtype.Uint16 || !slices.Equal(s.Shape, []int{pages, 2048, 2048}) {
		t.Errorf("got %v %v", s.DType, s.Shape)
	}
	_, err = describeStack(format.Source{ReaderAt: sparseFile(start), Size: size - 1})
	filetest.WantError(t, err, "truncated", "700 pages")
}
