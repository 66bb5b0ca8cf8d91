package archive

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"gokernel/internal/files/atomicfile"
)

// A Reader reads an archive as it was when it was opened, even if it is saved again.
// Several goroutines may each read a member.
type Reader struct {
	file    *os.File
	members map[string]*zip.File
}

// Open checks all of an archive but the members' content. Errors do not name the path.
func Open(path string) (*Reader, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) // opening a pipe would wait
	if err != nil {
		return nil, atomicfile.WithoutPath(err)
	}
	r := &Reader{file: file}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if err == nil {
		err = r.list(file, info.Size())
	}
	if err != nil {
		_ = file.Close()
		return nil, atomicfile.WithoutPath(err)
	}
	return r, nil
}

// Close ends the reading of all members.
func (r *Reader) Close() error { return r.file.Close() }

func (r *Reader) list(file io.ReaderAt, size int64) error {
	if err := checkEnds(file, size); err != nil {
		return err
	}
	limited := &limitedReader{file, mostDirectory + chunk}
	z, err := zip.NewReader(limited, size)
	switch {
	case errors.Is(err, errLongDirectory):
		return err
	case err != nil:
		return fmt.Errorf("it is damaged: its directory cannot be read: %w", err)
	case len(z.File) > mostMembers:
		return fmt.Errorf("it has more than %d members", mostMembers)
	}
	limited.left = math.MaxInt64
	r.members = make(map[string]*zip.File, len(z.File))
	room := uint64(size)
	for _, m := range z.File {
		switch {
		case len(m.Name) > longestName:
			return fmt.Errorf("it has a member whose name is over %d bytes", longestName)
		case strings.HasSuffix(m.Name, "/"): // zip tools add folders
			continue
		case m.Method != zip.Store:
			return fmt.Errorf("it has been altered, or is not a session: %q is compressed", m.Name)
		case m.UncompressedSize64 != m.CompressedSize64 || m.UncompressedSize64 > room:
			return fmt.Errorf("it is damaged: %q does not fit in the file", m.Name)
		case r.members[m.Name] != nil:
			return fmt.Errorf("it has been altered: two members are named %q", m.Name)
		}
		room -= m.UncompressedSize64
		r.members[m.Name] = m
	}
	return r.checkList()
}

// checkEnds is stricter than archive/zip, which searches back for an end record, and may find one inside a member.
func checkEnds(file io.ReaderAt, size int64) error {
	has := func(signature uint32, offset int64) bool {
		var found [4]byte
		_, err := file.ReadAt(found[:], offset)
		return err == nil && bytes.Equal(found[:], record{}.u32(signature))
	}
	switch {
	case size == 0:
		return errors.New("it is empty")
	case !has(localSignature, 0):
		return errors.New("it is not a session: it is not a zip file")
	case size < endSize || !has(endSignature, size-endSize):
		return errors.New("it is truncated, or something was added to its end")
	}
	return nil
}

var errLongDirectory = fmt.Errorf("its directory is over %d MiB", mostDirectory>>20)

// A limitedReader bounds the memory that archive/zip takes for a directory.
type limitedReader struct {
	io.ReaderAt
	left int64 // MaxInt64 for no limit
}

func (r *limitedReader) ReadAt(b []byte, offset int64) (int, error) {
	if r.left < int64(len(b)) {
		return 0, errLongDirectory
	}
	if r.left != math.MaxInt64 {
		r.left -= int64(len(b))
	}
	return r.ReaderAt.ReadAt(b, offset)
}

// Member opens a member. The error for a missing one wraps fs.ErrNotExist.
// If its checksum is wrong, the read that would give its last byte fails instead, so io.ReadFull sees that too.
func (r *Reader) Member(name string) (content io.Reader, size int64, err error) {
	m := r.members[name]
	if m == nil {
		return nil, 0, &fs.PathError{Op: "member", Path: name, Err: fs.ErrNotExist}
	}
	raw, err := m.OpenRaw()
	if err != nil {
		return nil, 0, fmt.Errorf("it is damaged: %q cannot be read: %w", name, err)
	}
	size = int64(m.UncompressedSize64)
	return &contentReader{from: raw, member: m, left: size}, size, nil
}

type contentReader struct {
	from   io.Reader
	member *zip.File
	left   int64
	crc    uint32
	err    error
}

func (r *contentReader) Read(b []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := io.ReadFull(r.from, b[:min(int64(len(b)), r.left, chunk)])
	r.crc = crc32.Update(r.crc, crc32.IEEETable, b[:n])
	r.left -= int64(n)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		r.err = fmt.Errorf("it is truncated: %q is cut short", r.member.Name)
	case err != nil:
		r.err = atomicfile.WithoutPath(err)
	case r.left > 0:
		return n, nil
	case r.crc != r.member.CRC32:
		r.err = fmt.Errorf("it is damaged: the checksum of %q is wrong", r.member.Name)
	default:
		r.err = io.EOF
		if n > 0 {
			return n, nil
		}
	}
	return 0, r.err
}
