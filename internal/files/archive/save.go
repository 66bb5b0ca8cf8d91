package archive

import (
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"gokernel/internal/files/atomicfile"
)

// A Member is one file of an archive. Write must give exactly Size bytes.
type Member struct {
	Name    string
	Size    int64
	Write   func(io.Writer) error
	Lasting bool // a lasting member with the same name always has the same bytes
}

// A File is an archive that is saved again and again, by one goroutine at a time.
type File struct {
	Path string
	// Hurried makes a save as short as it can be, even if that leaves the file mostly dead bytes.
	Hurried bool

	last *layout     // what Save last wrote
	left fs.FileInfo // how it left the file
}

// Save makes the archive hold just these members, and says how many bytes that took to write.
// Write is not called for a lasting member that the file holds from the last Save.
// However Save ends, the path holds a whole archive, or what it held before. Errors do not name the path.
func (f *File) Save(members []Member) (written int64, err error) {
	if err := validate(members); err != nil {
		return 0, err
	}
	next := layOut(members, &layout{})
	if next.size-next.directory > mostDirectory {
		return 0, fmt.Errorf("its directory would be over %d MiB", mostDirectory>>20)
	}
	if file := f.reopen(); file != nil {
		defer file.Close()
		extended := layOut(members, f.last)
		if extended.kept > 0 && (f.Hurried || !extended.isMostlyDead()) {
			if err := f.extend(file, extended, members); err != nil {
				return 0, atomicfile.WithoutPath(err)
			}
			return extended.size - extended.start, nil
		}
	}
	info, err := atomicfile.WritePrivate(f.Path, func(w io.Writer) error { return next.write(w, members) })
	if err != nil {
		return 0, err
	}
	f.last, f.left = next, info
	return next.size, nil
}

// reopen opens the file if it is still as Save left it. It needs no lock: any other writer makes a new file.
func (f *File) reopen() *os.File {
	if f.left == nil {
		return nil
	}
	file, err := os.OpenFile(f.Path, os.O_RDWR|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	now, err := file.Stat()
	if err != nil || !os.SameFile(now, f.left) || now.Size() != f.last.size || now.Mode() != f.left.Mode() || !now.ModTime().Equal(f.left.ModTime()) {
		_ = file.Close()
		return nil
	}
	return file
}
