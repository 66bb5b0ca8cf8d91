package torch

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"

	"gokernel/internal/files/filetest"
)

// These write pickles by hand, for what today's PyTorch cannot write. tests/test_weights.py has the rest.

func packed(values ...any) string { return string(filetest.Pack(binary.LittleEndian, values...)) }

func str(text string) string { return "X" + packed(uint32(len(text))) + text }

func num(n int) string { return "\x8a\x08" + packed(int64(n)) }

func tuple(items ...string) string { return "(" + strings.Join(items, "") + "t" }

func dict(pairs ...string) string { return "}(" + strings.Join(pairs, "") + "u" }

func call(module, name string, args ...string) string {
	return "c" + module + "\n" + name + "\n" + tuple(args...) + "R"
}

func nums(values ...int) string {
	var items []string
	for _, n := range values {
		items = append(items, num(n))
	}
	return tuple(items...)
}

// ref refers to the storage with the key "0".
func ref(class string, count int, view ...string) string {
	return tuple(append([]string{str("storage"), "ctorch\n" + class + "Storage\n", str("0"), str("cuda:1"), num(count)}, view...)...) + "Q"
}

func tensor(storage string, offset int, shape, strides string, flags ...string) string {
	return call(utils, "_rebuild_tensor_v2", append([]string{storage, num(offset), shape, strides, "\x89", "N"}, flags...)...)
}

// six is the storage of most files here, and vector is all of it.
const six = "\x01\x02\x03\x04\x05\x06"

var vector = tensor(ref("Byte", 6), 0, nums(6), nums(1))

func pickle(value string) string { return "\x80\x02" + value + "." }

func legacy(value string, count int, data string) []byte {
	return []byte(pickle(legacyMagic) + pickle(num(1001)) + pickle("}") + pickle(value) + pickle("]"+str("0")+"a") + packed(int64(count)) + data)
}

// zipped takes names and contents in turn. Each header passes through change.
func zipped(method uint16, change func(*zip.FileHeader), members ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(members); i += 2 {
		content := []byte(members[i+1])
		stored := content
		if method == zip.Deflate {
			stored = filetest.WithoutLast(4, filetest.Deflated(content)[2:]) // less zlib's header and checksum
		}
		header := &zip.FileHeader{
			Name: "a/" + members[i], Method: method, CRC32: crc32.ChecksumIEEE(content),
			CompressedSize64: uint64(len(stored)), UncompressedSize64: uint64(len(content)),
		}
		change(header)
		w, _ := archive.CreateRaw(header) // a buffer does not fail
		_, _ = w.Write(stored)
	}
	_ = archive.Close()
	return out.Bytes()
}

// modern has no checksums, so that a fuzzer's changes are read.
func modern(value, data string, more ...string) []byte {
	return zipped(zip.Store, func(h *zip.FileHeader) { h.CRC32 = 0 }, append([]string{pickleName, pickle(value), "data/0", data}, more...)...)
}

// lying changes the header of one member.
func lying(value string, method uint16, member string, lie func(*zip.FileHeader)) []byte {
	return zipped(method, func(h *zip.FileHeader) {
		if h.Name == "a/"+member {
			lie(h)
		}
	}, pickleName, pickle(value), "data/0", six)
}

// doubled has 2ⁿ paths to a value.
func doubled(value string, n int) string { return value + strings.Repeat("2\x86", n) }

func numpy(code, order, shape, data string) string {
	dtype := call("numpy", "dtype", str(code)) + tuple(num(3), str(order)) + "b"
	return call("numpy.core.multiarray", "_reconstruct") + tuple(num(1), shape, dtype, "\x89", data) + "b"
}

func shortString(text string) string { return fmt.Sprintf("U%c%s", len(text), text) }
