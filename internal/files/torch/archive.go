package torch

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/flate"

	"gokernel/internal/files/format"
)

const (
	zipMagic   = "PK\x03\x04"
	pickleName = "data.pkl"
)

// IsArchive reports whether a zip archive is PyTorch's, and not a .npz. If it has lost its directory, its first member decides.
func IsArchive(f format.Source) bool {
	members, err := directory(f)
	if err != nil {
		first := firstName(f)
		return isPickle(first) || strings.HasSuffix(first, "/version") || strings.HasSuffix(first, "/data/0")
	}
	return slices.ContainsFunc(members, func(m *zip.File) bool { return isPickle(m.Name) }) &&
		!slices.ContainsFunc(members, func(m *zip.File) bool { return strings.HasSuffix(m.Name, ".npy") })
}

// isPickle looks for data.pkl in the archive's one folder, which is named after the file as it was first saved.
func isPickle(member string) bool {
	_, name, _ := strings.Cut(member, "/")
	return name == pickleName
}

func firstName(f format.Source) string {
	const lengthAt, nameAt = 26, 30
	length, err := f.Bytes("", lengthAt, 2)
	if err != nil {
		return ""
	}
	name, _ := f.Bytes("", nameAt, int64(binary.LittleEndian.Uint16(length))) // it is empty after an error
	return string(name)
}

func directory(f format.Source) ([]*zip.File, error) {
	z, err := zip.NewReader(f, f.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		return nil, format.DecodeError("the directory at the end of a PyTorch file", err)
	}
	return z.File, nil
}

// An archive has the members data.pkl, byteorder, and data/KEY for each storage. PyTorch never compresses
// those, but it reads a file that was unzipped and zipped again.
type archive struct {
	file    format.Source
	members map[string]*zip.File // by their names within the folder
	latest  atomic.Pointer[inflated]
}

// inflated is a compressed storage, which is kept because the next tensor may be another view of it.
type inflated struct {
	member *zip.File
	data   []byte
}

func listArchive(f format.Source) ([]format.Entry, error) {
	a, err := openArchive(f)
	if err != nil {
		return nil, err
	}
	if a.members["constants.pkl"] != nil {
		return nil, errors.New("it is a TorchScript program, which is not read; " +
			"save its weights in Python with torch.save(torch.jit.load(path).state_dict(), other)")
	}
	all := newStorages(f)
	all.bigEndian, err = a.isBigEndian()
	if err != nil {
		return nil, err
	}
	value, instructions, err := a.unpickle(all)
	if err != nil {
		return nil, err
	}
	for key, s := range all.byKey {
		if err := a.place(s, a.members["data/"+key]); err != nil {
			return nil, err
		}
	}
	return entriesOf(f, value, instructions)
}

func openArchive(f format.Source) (*archive, error) {
	members, err := directory(f)
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, m := range members {
		if isPickle(m.Name) {
			folders = append(folders, strings.TrimSuffix(m.Name, pickleName))
		}
	}
	if len(folders) != 1 {
		return nil, fmt.Errorf("it is a zip archive with %d members named %s, and a PyTorch file has one", len(folders), pickleName)
	}
	a := &archive{file: f, members: map[string]*zip.File{}}
	for _, m := range members {
		if name, inside := strings.CutPrefix(m.Name, folders[0]); inside {
			a.members[name] = m
		}
	}
	return a, nil
}

func (a *archive) isBigEndian() (bool, error) {
	m := a.members["byteorder"]
	if m == nil {
		return false, nil
	}
	if m.UncompressedSize64 <= uint64(len("little")) {
		order, err := a.readAll(m)
		if err != nil || string(order) == "little" || string(order) == "big" {
			return string(order) == "big", err
		}
	}
	return false, errors.New("the file is corrupt: its byte order is neither little nor big")
}

func (a *archive) unpickle(all *storages) (value any, instructions int, err error) {
	m := a.members[pickleName]
	r, err := a.open(m)
	if err != nil {
		return nil, 0, err
	}
	sum := crc32.NewIEEE()
	u := newUnpickler(io.TeeReader(r, sum), int64(m.UncompressedSize64), all.resolve)
	// A real pickle has a few instructions for each compressed byte, so a small file cannot ask for much work.
	const anyFile, perByte = 1 << 20, 16
	u.limit = min(u.limit, anyFile+perByte*int(m.CompressedSize64))
	value = u.load()
	if u.err == nil {
		u.fail(format.Drain(u.r, "its pickle", u.left))
	}
	if m.CRC32 != 0 && sum.Sum32() != m.CRC32 {
		u.fail(errChecksum)
	}
	return value, u.instructions, u.err
}

// place says where a storage's data is.
func (a *archive) place(s *storage, m *zip.File) error {
	if m == nil {
		return errors.New("the file is corrupt: it lacks the data of a tensor")
	}
	if m.UncompressedSize64 != uint64(s.size) {
		return fmt.Errorf("the file is truncated or corrupt: a tensor's data needs %d bytes, but the archive has %d for it", s.size, m.UncompressedSize64)
	}
	stored, err := a.file.ZipMember(m)
	s.checksum, s.compressed = m.CRC32, m.Method != zip.Store
	s.open = func() (io.ReaderAt, error) {
		if s.compressed {
			return a.inflate(m)
		}
		return stored, nil
	}
	return err
}

// open does not use zip.File.Open, which fails on the checksum 0 of a file that was saved without checksums.
func (a *archive) open(m *zip.File) (io.Reader, error) {
	r, err := a.file.ZipMember(m)
	if err != nil || m.Method == zip.Store {
		return r, err
	}
	return io.LimitReader(flate.NewReader(r), int64(m.UncompressedSize64)), nil
}

func (a *archive) readAll(m *zip.File) ([]byte, error) {
	r, err := a.open(m)
	if err == nil {
		err = format.CheckMemory(int64(m.UncompressedSize64))
	}
	if err != nil {
		return nil, err
	}
	data := make([]byte, m.UncompressedSize64)
	if err := format.ReadFull(r, "a member of the archive", data); err != nil {
		return nil, err
	}
	if m.CRC32 != 0 && crc32.ChecksumIEEE(data) != m.CRC32 {
		return nil, errChecksum
	}
	return data, nil
}

func (a *archive) inflate(m *zip.File) (io.ReaderAt, error) {
	latest := a.latest.Load()
	if latest == nil || latest.member != m {
		data, err := a.readAll(m)
		if err != nil {
			return nil, err
		}
		latest = &inflated{m, data}
		a.latest.Store(latest)
	}
	return bytes.NewReader(latest.data), nil
}
