package archive

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func text(name, content string, lasting bool) Member {
	return Member{name, int64(len(content)), func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}, lasting}
}

var large = strings.Repeat("0123456789", 300_000)

func newFile(t testing.TB) *File { return &File{Path: filepath.Join(t.TempDir(), "session")} }

func save(t testing.TB, f *File, members ...Member) int64 {
	t.Helper()
	written, err := f.Save(members)
	if err != nil {
		t.Fatal(err)
	}
	return written
}

func bytesOf(t testing.TB, f *File) []byte {
	t.Helper()
	data, err := os.ReadFile(f.Path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// contents reads as a loader does, with io.ReadFull.
func contents(data []byte) (map[string]string, error) {
	var r Reader
	if err := r.list(bytes.NewReader(data), int64(len(data))); err != nil {
		return nil, err
	}
	all := map[string]string{}
	for name := range r.members {
		content, size, err := r.Member(name)
		if err != nil {
			return nil, err
		}
		b := make([]byte, size)
		if _, err := io.ReadFull(content, b); err != nil {
			return nil, err
		}
		all[name] = string(b)
	}
	delete(all, checksumsName)
	return all, nil
}

func wantContents(t *testing.T, f *File, want map[string]string) {
	t.Helper()
	got, err := contents(bytesOf(t, f))
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %.20q with error %v, want %.20q", got, err, want)
	}
}

func TestAnArchiveIsAPrivateZip(t *testing.T) {
	f := newFile(t)
	if err := os.WriteFile(f.Path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	written := save(t, f, text("a/é", large, true), text("empty", "", false))
	if info, err := os.Stat(f.Path); err != nil || info.Mode() != 0o600 || info.Size() != written {
		t.Errorf("got %v with error %v, after writing %d bytes", info, err, written)
	}
	z, err := zip.OpenReader(f.Path)
	if err != nil {
		t.Fatal(err)
	}
	defer z.Close()
	if got, err := fs.ReadFile(z, "a/é"); err != nil || string(got) != large {
		t.Errorf("archive/zip reads %d bytes, with error %v", len(got), err)
	}
	r, err := Open(f.Path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if _, _, err := r.Member("absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got error %v", err)
	}
}

func TestOnlyNewMembersAreWrittenAndTheFileStaysSmall(t *testing.T) {
	f := newFile(t)
	part, rewrites := large[:len(large)/4], 0
	for i := range 13 {
		name := fmt.Sprint("x", i)
		if save(t, f, text("fixed", large, true), text(name, part, true), text("state", name, false)) > int64(len(part))+1000 {
			rewrites++
		}
		wantContents(t, f, map[string]string{"fixed": large, name: part, "state": name})
		if size := len(bytesOf(t, f)); size > 2*(len(large)+len(part)+1000) {
			t.Errorf("the file has grown to %d bytes", size)
		}
	}
	if rewrites != 3 {
		t.Errorf("the whole file was written %d times, want 3", rewrites)
	}
}

func TestAHurriedSaveLeavesDeadBytes(t *testing.T) {
	f, fixed := newFile(t), text("fixed", large[:5000], true)
	save(t, f, fixed, text("dead", large, true))
	f.Hurried = true
	if written := save(t, f, fixed); written > 1000 {
		t.Errorf("it wrote %d bytes", written)
	}
	wantContents(t, f, map[string]string{"fixed": large[:5000]})
}

func TestAnotherWritersFileIsReplaced(t *testing.T) {
	f := newFile(t)
	save(t, f, text("a", large, true))
	save(t, &File{Path: f.Path}, text("b", large, true))
	save(t, f, text("a", large, true), text("c", "new", false))
	wantContents(t, f, map[string]string{"a": large, "c": "new"})
}

func TestAnUnfinishedSaveLeavesTheLastArchive(t *testing.T) {
	for name, end := range map[string]func(io.Writer) error{
		"error":     func(io.Writer) error { return io.ErrClosedPipe },
		"panic":     func(io.Writer) error { panic(0) },
		"Goexit":    func(io.Writer) error { runtime.Goexit(); return nil },
		"too short": func(io.Writer) error { return nil },
		"too long":  func(w io.Writer) error { _, _ = io.WriteString(w, large); return nil },
	} {
		for _, extending := range []bool{false, true} {
			t.Run(fmt.Sprint(name, extending), func(t *testing.T) {
				f, fixed := newFile(t), text("fixed", large, extending)
				save(t, f, fixed, text("state", "old", false))
				before := bytesOf(t, f)
				var group sync.WaitGroup
				group.Go(func() {
					defer func() { _ = recover() }()
					_, err := f.Save([]Member{fixed, text("state", "new", false), {Name: "x", Size: int64(len(large)) + 1, Write: func(w io.Writer) error {
						_, _ = io.WriteString(w, large)
						wantContents(t, f, map[string]string{"fixed": large, "state": "old"}) // as kill -9 would leave it
						return end(w)
					}}})
					if err == nil {
						t.Error("the save succeeded")
					}
				})
				group.Wait()
				if !bytes.Equal(bytesOf(t, f), before) {
					t.Error("the file has changed")
				}
				if written := save(t, f, fixed); extending && written > 1000 {
					t.Errorf("the next save wrote %d bytes", written)
				}
			})
		}
	}
}

// extended gives a small archive that was saved twice.
func extended(t testing.TB) ([]byte, map[string]string) {
	f, fixed := newFile(t), text("fixed", large[:700], true)
	save(t, f, fixed, text("state", "old", false))
	save(t, f, fixed, text("state", "new", false))
	return bytesOf(t, f), map[string]string{"fixed": large[:700], "state": "new"}
}

func TestNoTruncationOrFlippedBitGivesOtherContents(t *testing.T) {
	data, want := extended(t)
	for i := range data {
		if _, err := contents(data[:i]); err == nil || i >= 4 && !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("cut to %d bytes: got error %v", i, err)
		}
		for bit := range 8 {
			data[i] ^= 1 << bit
			if got, err := contents(data); err == nil && !maps.Equal(got, want) {
				t.Fatalf("with bit %d of byte %d flipped: got %.20q", bit, i, got)
			}
			data[i] ^= 1 << bit
		}
	}
}

func TestARezippedFileIsRefusedWithTheCause(t *testing.T) {
	list := checksumLine("state", 3, 0x6be34445) // of "new"
	for want, c := range map[string]struct {
		method  uint16
		members []string
	}{
		"<nil>":                          {zip.Store, []string{"state", "new", checksumsName, list}},
		`"state" is not as it was saved`: {zip.Store, []string{"state", "own", checksumsName, list}},
		`"state" is missing`:             {zip.Store, []string{checksumsName, list}},
		`"more" was added`:               {zip.Store, []string{"state", "new", "more", "", checksumsName, list}},
		`two members are named "state"`:  {zip.Store, []string{"state", "new", "state", "new", checksumsName, list}},
		"not a session":                  {zip.Store, []string{"state", "new"}},
		`"bomb" is compressed`:           {zip.Deflate, []string{"bomb", large}},
	} {
		var data bytes.Buffer
		z := zip.NewWriter(&data)
		for i := 0; i < len(c.members); i += 2 {
			w, _ := z.CreateHeader(&zip.FileHeader{Name: c.members[i], Method: c.method})
			_, _ = io.WriteString(w, c.members[i+1])
		}
		_ = z.Close()
		if _, err := contents(data.Bytes()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}

func TestOverlappingMembersAreRefused(t *testing.T) {
	f := newFile(t)
	save(t, f, text("a", large, false))
	twin := f.last.entries[0]
	twin.name = "b"
	data := append(bytesOf(t, f)[:f.last.directory], directory(append(f.last.entries, twin), f.last.directory)...)
	if _, err := contents(data); !strings.Contains(fmt.Sprint(err), "does not fit") {
		t.Errorf("got error %v", err)
	}
}

func FuzzReader(f *testing.F) {
	data, _ := extended(f)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		all, _ := contents(data)
		total := 0
		for _, content := range all {
			total += len(content)
		}
		if total > len(data) {
			t.Errorf("%d bytes came from a file of %d", total, len(data))
		}
	})
}
