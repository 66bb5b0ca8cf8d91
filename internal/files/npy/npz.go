package npy

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"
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
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader) // faster than the standard one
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
	if err := checkMember(f, member); err != nil {
		return format.Stored{}, err
	}
	r, err := member.Open()
	if err != nil {
		return format.Stored{}, format.DecodeError("its zip header", err)
	}
	layout, start, err := ReadHeader(r)
	if err != nil {
		return format.Stored{}, err
	}
	size := start + layout.StoredSize()
	if uint64(size) != member.UncompressedSize64 {
		return format.Stored{}, fmt.Errorf("the file is truncated or corrupt: an array of shape %v needs %d bytes, but the archive has %d for it",
			layout.Shape, size, member.UncompressedSize64)
	}
	return format.Stored{DType: layout.Convert.To, Shape: layout.Shape, Decode: func(dst []byte) error {
		if err := layout.Decode(dst, r); err != nil {
			return err
		}
		return format.Drain(r, "its data", 0)
	}}, nil
}

// checkMember accepts a member that lies within the file, and is long enough to expand to its size.
func checkMember(f format.Source, member *zip.File) error {
	const encrypted = 1
	ratio, known := map[uint16]uint64{zip.Store: 1, zip.Deflate: format.DeflateRatio}[member.Method]
	if !known || member.Flags&encrypted != 0 {
		return fmt.Errorf("it is encrypted, or compressed in an unsupported way (zip method %d); save it with numpy.savez or savez_compressed", member.Method)
	}
	offset, err := member.DataOffset()
	if err != nil {
		return format.DecodeError("its zip header", err)
	}
	if _, err := f.Section("its data", offset, int64(member.CompressedSize64)); err != nil {
		return err
	}
	if member.UncompressedSize64 > member.CompressedSize64*ratio {
		return fmt.Errorf("the file is corrupt: %d stored bytes cannot hold the %d that they claim", member.CompressedSize64, member.UncompressedSize64)
	}
	return nil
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
