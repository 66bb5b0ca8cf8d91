package npy

import (
	"archive/zip"
	"bytes"
	"hash/crc32"
	"slices"
	"testing"

	"gokernel/internal/files/filetest"
)

// zipped is an archive of one member, whose header lie may change.
func zipped(name string, method uint16, content []byte, lie func(*zip.FileHeader)) []byte {
	stored := content
	if method == zip.Deflate {
		stored = filetest.WithoutLast(4, filetest.Deflated(content)[2:]) // less zlib's header and checksum
	}
	header := &zip.FileHeader{
		Name: name, Method: method, CRC32: crc32.ChecksumIEEE(content),
		CompressedSize64: uint64(len(stored)), UncompressedSize64: uint64(len(content)),
	}
	if lie != nil {
		lie(header)
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	w, _ := archive.CreateRaw(header) // a buffer does not fail
	_, _ = w.Write(stored)
	_ = archive.Close()
	return out.Bytes()
}

var twoBytes, terabyte = vector("|u1", 2, []byte{1, 2}), vector("|u1", 1<<40, nil)

var goodNPZ = map[string]filetest.Good{
	"stored":   {zipped("a.npy", zip.Store, twoBytes, nil), filetest.BytesOf([]int{2}, 1, 2)},
	"deflated": {zipped("../a.npy", zip.Deflate, twoBytes, nil), filetest.BytesOf([]int{2}, 1, 2)},
}

var badNPZ = map[string]filetest.Bad{
	"another zip":  {zipped("data.pkl", zip.Store, nil, nil), "no .npy file in it"},
	"not a .npy":   {zipped("a.npy", zip.Store, []byte("some other text"), nil), "header is missing"},
	"bzip2":        {zipped("a.npy", 12, twoBytes, nil), "zip method 12"},
	"encrypted":    {zipped("a.npy", zip.Store, twoBytes, func(h *zip.FileHeader) { h.Flags = 1 }), "encrypted"},
	"bad checksum": {zipped("a.npy", zip.Store, twoBytes, func(h *zip.FileHeader) { h.CRC32++ }), "checksum"},
	"lying .npy":   {zipped("a.npy", zip.Deflate, terabyte, nil), "the archive has"},
	"both lying":   {zipped("a.npy", zip.Deflate, terabyte, func(h *zip.FileHeader) { h.UncompressedSize64 += 1 << 40 }), "cannot hold"},
	"all lying": {
		zipped("a.npy", zip.Deflate, terabyte, func(h *zip.FileHeader) { h.UncompressedSize64 += 1 << 40; h.CompressedSize64 = 1 << 39 }), "but the file has",
	},
	"bomb": {
		zipped("a.npy", zip.Deflate, slices.Concat(twoBytes, make([]byte, 1<<20)), func(h *zip.FileHeader) { h.UncompressedSize64 -= 1 << 20 }), "corrupt",
	},
}

func TestReadNPZ(t *testing.T) { filetest.Check(t, Archive{}, goodNPZ, badNPZ) }

func FuzzNPZ(f *testing.F) { filetest.Fuzz(f, Archive{}, goodNPZ, badNPZ) }
