package archive

import (
	"io"
	"os"

	"gokernel/internal/files/atomicfile"
)

// sector is the most that a disk writes all at once or not at all.
const sector = 512

// extend adds to the file in place. A zip is read from its end, so the old archive stays in force
// for as long as a copy of its directory ends the file:
//
//	| old members | old directory | new members | new directory | copy of the old directory |
//
// Cutting off that copy is the one step that changes from the old archive to the new.
func (f *File) extend(file *os.File, next *layout, members []Member) error {
	old := f.last
	defer func() {
		f.left = nil
		if f.last == next || file.Truncate(old.size) == nil {
			f.left, _ = file.Stat()
		}
	}()
	if err := copyDirectory(file, old, next.size); err != nil {
		return err
	}
	if _, err := file.Seek(next.start, io.SeekStart); err != nil {
		return err
	}
	if err := atomicfile.Stream(file, func(w io.Writer) error { return next.write(w, members) }); err != nil {
		return err
	}
	if err := file.Truncate(next.size); err != nil {
		return err
	}
	f.last = next
	// Without its end record, the old archive cannot be taken for the whole of a truncated file.
	if _, err := file.WriteAt(make([]byte, endSize), old.size-endSize); err != nil {
		return err
	}
	return file.Sync()
}

// copyDirectory ends the file with a copy of an archive's directory, at or after an offset.
// A long write can be cut short, so the end of the file first leads to the original.
func copyDirectory(file *os.File, l *layout, after int64) error {
	size := l.size - l.directory
	end := (after + size + sector - 1) / sector * sector
	original, moved := directory(l.entries, l.directory), directory(l.entries, end-size)
	for _, step := range []struct {
		bytes  []byte
		offset int64
	}{
		{original.trailer(), end - trailerSize},
		{moved[:size-trailerSize], end - size},
	} {
		if _, err := file.WriteAt(step.bytes, step.offset); err != nil {
			return err
		}
		if err := file.Sync(); err != nil {
			return err
		}
	}
	// Python's zipfile needs the directory to be next to the trailer.
	_, err := file.WriteAt(moved.trailer(), end-trailerSize)
	return err
}
