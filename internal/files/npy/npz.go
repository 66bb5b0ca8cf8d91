package npy

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"gokernel/internal/files/format"
)

// Archive implements [format.ArchiveWriter] for .npz, which is a zip archive of .npy files.
type Archive struct{}

// Name implements [format.Format].
func (Archive) Name() string { return ".npz" }

// Match implements [format.Format].
func (Archive) Match(head []byte) format.Match {
	return format.MatchMagic(head, "PK\x03\x04", "PK\x05\x06")
}

// List implements [format.Format].
func (Archive) List(f format.Source) ([]format.Entry, error) {
	archive, err := zip.NewReader(f, f.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		return nil, format.DecodeError("the directory at the end of a .npz", err)
	}
	archive.RegisterDecompressor(zip.Deflate, newInflater)
	var entries []format.Entry
	for _, member := range archive.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok && name != "" {
			entries = append(entries, format.Entry{Name: name, Describe: func() (format.Stored, error) { return describeMember(f, member) }})
		}
	}
	if len(entries) == 0 && len(archive.File) > 0 {
		return nil, errors.New("it is a zip archive with no .npy file in it; save the arrays with numpy.savez")
	}
	return entries, nil
}

func describeMember(f format.Source, member *zip.File) (format.Stored, error) {
	stored, err := f.ZipMember(member)
	if err != nil {
		return format.Stored{}, err
	}
	r, err := member.Open()
	if err != nil {
		return format.Stored{}, format.DecodeError("its zip header", err)
	}
	defer r.Close()
	layout, start, err := ReadHeader(r)
	if err != nil {
		return format.Stored{}, err
	}
	size := start + layout.StoredSize()
	if uint64(size) != member.UncompressedSize64 {
		return format.Stored{}, fmt.Errorf("the file is truncated or corrupt: an array of shape %v needs %d bytes, but the archive has %d for it",
			layout.Shape, size, member.UncompressedSize64)
	}
	s := format.Stored{DType: layout.Convert.To, Shape: layout.Shape}
	// Each stream is read to its end, which verifies its checksum.
	stream := func(decode func(elements io.ReaderAt) error) error {
		r, err := member.Open()
		if err != nil {
			return format.DecodeError("its zip header", err)
		}
		defer r.Close()
		forward := &forwardReader{r: r, offset: -start}
		if err := decode(forward); err != nil {
			return err
		}
		return format.Drain(r, "its data", layout.StoredSize()-forward.offset)
	}
	s.Decode = func(dst []byte) error {
		return stream(func(r io.ReaderAt) error { return layout.Decode(dst, io.NewSectionReader(r, 0, layout.StoredSize())) })
	}
	s.DecodePart = func(part []format.Span, dst []byte) error {
		read := func(r io.ReaderAt) error { return layout.Strided().ReadPart(dst, r, part) }
		if member.Method == zip.Store {
			return read(io.NewSectionReader(stored, start, layout.StoredSize()))
		}
		return stream(read)
	}
	return s, nil
}

// inflaters are reused, since making one takes longer than reading a header.
var inflaters = sync.Pool{New: func() any { return flate.NewReader(strings.NewReader("")) }} // faster than the standard one

type inflater struct{ io.Reader }

func newInflater(r io.Reader) io.ReadCloser {
	z := inflaters.Get().(io.Reader)
	_ = z.(flate.Resetter).Reset(r, nil) // it never fails
	return inflater{z}
}

func (z inflater) Close() error {
	inflaters.Put(z.Reader)
	return nil
}

// A forwardReader reads a stream at offsets that never go back.
type forwardReader struct {
	r      io.Reader
	offset int64
}

func (f *forwardReader) ReadAt(b []byte, offset int64) (int, error) {
	if _, err := io.CopyN(io.Discard, f.r, offset-f.offset); err != nil {
		return 0, err
	}
	f.offset = offset + int64(len(b))
	return io.ReadFull(f.r, b)
}

// zipEpoch is every member's date, as with NumPy, so that equal arrays give equal files.
var zipEpoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

// Extensions implements [format.Writer].
func (Archive) Extensions() []string { return []string{".npz"} }

// Write gives the array NumPy's default name.
func (z Archive) Write(w io.Writer, a format.Array) error {
	return z.WriteArchive(w, []format.Named{{Name: "arr_0", Array: a}})
}

// WriteArchive does not compress: measurements hardly shrink, and it would take most of the time.
func (Archive) WriteArchive(w io.Writer, arrays []format.Named) error {
	archive := zip.NewWriter(w)
	seen := map[string]bool{}
	for _, a := range arrays {
		if a.Name == "" || !utf8.ValidString(a.Name) || strings.Contains(a.Name, "\x00") || seen[a.Name] {
			return fmt.Errorf("%q cannot name an array: each needs a name of its own, in plain text", a.Name)
		}
		seen[a.Name] = true
		if _, err := format.ByteSize(a.DType.Size(), a.Shape); err != nil {
			return err
		}
		member, err := archive.CreateHeader(&zip.FileHeader{Name: a.Name + ".npy", Modified: zipEpoch})
		if err != nil {
			return err
		}
		if err := (Format{}).Write(member, a.Array); err != nil {
			return err
		}
	}
	return archive.Close()
}
