package archive

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// A layout says where everything in an archive goes. Checksums are filled in as it is written.
type layout struct {
	entries   []entry // one for each member, and then the list of checksums
	start     int64   // entries before this are in the file already
	directory int64   // the offset of the central directory
	size      int64
	kept      int64 // bytes of the entries before start
}

func validate(members []Member) error {
	if len(members) >= mostMembers {
		return fmt.Errorf("it would have more than %d members", mostMembers)
	}
	taken := map[string]bool{checksumsName: true}
	for _, m := range members {
		switch {
		case !fs.ValidPath(m.Name) || len(m.Name) > longestName || strings.ContainsAny(m.Name, "\n\\\x00"):
			return fmt.Errorf("%q cannot be the name of a member", m.Name)
		case taken[m.Name]:
			return fmt.Errorf("two members are named %q", m.Name)
		case m.Size < 0:
			return fmt.Errorf("member %q has a negative size", m.Name)
		}
		taken[m.Name] = true
	}
	return nil
}

// layOut places members after an old archive, which may be empty, and reuses its lasting members.
func layOut(members []Member, old *layout) *layout {
	reusable := map[string]entry{}
	for _, e := range old.entries {
		if e.lasting {
			reusable[e.name] = e
		}
	}
	l := &layout{start: old.size, directory: old.size}
	add := func(name string, size int64, lasting bool) {
		e, found := reusable[name]
		if found && lasting && e.size == size {
			l.kept += e.span()
		} else {
			e = entry{name: name, offset: l.directory, size: size, lasting: lasting}
			l.directory += e.span()
		}
		l.entries = append(l.entries, e)
	}
	for _, m := range members {
		add(m.Name, m.Size, m.Lasting)
	}
	add(checksumsName, int64(len(checksums(l.entries))), false)
	l.size = l.directory + int64(len(directory(l.entries, l.directory)))
	return l
}

// isMostlyDead reports whether most bytes of the file belong to no member.
func (l *layout) isMostlyDead() bool { return l.start-l.kept > l.size/2 }

// write gives the bytes from l.start to l.size.
func (l *layout) write(to io.Writer, members []Member) error {
	w := bufio.NewWriterSize(to, chunk/4) // it passes larger writes on, and keeps its first error for Flush
	list := Member{Write: func(w io.Writer) error {
		_, err := io.WriteString(w, checksums(l.entries[:len(members)]))
		return err
	}}
	for i, m := range append(slices.Clip(members), list) {
		e := &l.entries[i]
		if e.offset < l.start {
			continue
		}
		_, _ = w.Write(e.localHeader())
		content := &contentWriter{to: w, entry: e}
		if err := m.Write(content); err != nil {
			return err
		}
		if content.err != nil {
			return content.err
		}
		if content.written != e.size {
			return fmt.Errorf("member %q has %d bytes, and should have %d", e.name, content.written, e.size)
		}
		_, _ = w.Write(e.descriptor())
	}
	_, _ = w.Write(directory(l.entries, l.directory))
	return w.Flush()
}

// A contentWriter computes an entry's checksum, and keeps the content within its place.
type contentWriter struct {
	to      io.Writer
	entry   *entry
	written int64
	err     error
}

func (w *contentWriter) Write(b []byte) (int, error) {
	if w.err == nil && int64(len(b)) > w.entry.size-w.written {
		w.err = fmt.Errorf("member %q has more than its %d bytes", w.entry.name, w.entry.size)
	}
	done := 0
	for done < len(b) && w.err == nil {
		part := b[done:min(done+chunk, len(b))]
		w.entry.crc = crc32.Update(w.entry.crc, crc32.IEEETable, part)
		var n int
		n, w.err = w.to.Write(part)
		done += n
	}
	w.written += int64(done)
	return done, w.err
}
