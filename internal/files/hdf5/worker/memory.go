package worker

import (
	"os"

	"golang.org/x/sys/unix"
)

// Memory is one side's view of the memory that a worker shares with its parent.
type Memory struct {
	File   *os.File
	mapped []byte
}

// Bytes returns a range that the file must already have. It ends the life of earlier ranges if it lies beyond them all.
func (m *Memory) Bytes(offset, size int) ([]byte, error) {
	if offset+size > len(m.mapped) {
		m.Unmap()
		info, err := m.File.Stat()
		if err != nil {
			return nil, err
		}
		m.mapped, err = unix.Mmap(int(m.File.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			return nil, os.NewSyscallError("mmap", err)
		}
	}
	return m.mapped[offset : offset+size], nil
}

// Unmap ends the life of all ranges.
func (m *Memory) Unmap() {
	if m.mapped != nil {
		_ = unix.Munmap(m.mapped) // it fails only for what is not mapped
		m.mapped = nil
	}
}
