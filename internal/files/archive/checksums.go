package archive

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const checksumsName = "checksums.txt"

// checksumLine has the same length whatever the checksum, so that a file's size is known before it is written.
func checksumLine(name string, size int64, crc uint32) string {
	return fmt.Sprintf("%08x %d %s\n", crc, size, name)
}

func checksums(entries []entry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(checksumLine(e.name, e.size, e.crc))
	}
	return text.String()
}

// checkList compares the zip's directory with the list of checksums.
func (r *Reader) checkList() error {
	content, size, err := r.Member(checksumsName)
	if err != nil || size > mostDirectory {
		return fmt.Errorf("it is a zip file, but not a session: it has no %s", checksumsName)
	}
	text, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	unlisted := maps.Clone(r.members)
	delete(unlisted, checksumsName)
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		name := fields[len(fields)-1]
		member := unlisted[name]
		if member == nil {
			return fmt.Errorf("it has been altered: %.255q is missing", name)
		}
		if line != checksumLine(name, int64(member.UncompressedSize64), member.CRC32) {
			return fmt.Errorf("it has been altered: %q is not as it was saved", name)
		}
		delete(unlisted, name)
	}
	if len(unlisted) > 0 {
		return fmt.Errorf("it has been altered: %q was added", slices.Min(slices.Collect(maps.Keys(unlisted))))
	}
	return nil
}
