package atomicfile

import (
	"io"
	"os"
)

// Stream lets write add to a file at its offset, and returns once all of that is on the disk.
// The disk works meanwhile, since one wait at the end could take minutes, and cannot be interrupted.
func Stream(file *os.File, write func(io.Writer) error) error {
	w := &syncingWriter{file: file}
	if err := write(w); err != nil {
		return err
	}
	if err := w.wait(); err != nil {
		return err
	}
	return file.Sync()
}

type syncingWriter struct {
	file     *os.File
	unsynced int
	syncing  chan error // gives the result of the sync that is under way
}

func (w *syncingWriter) Write(b []byte) (int, error) {
	const mostUnsynced = 64 << 20
	n, err := w.file.Write(b)
	w.unsynced += n
	if err != nil || w.unsynced < mostUnsynced {
		return n, err
	}
	if err := w.wait(); err != nil {
		return n, err
	}
	result := make(chan error, 1)
	go func() { result <- w.file.Sync() }()
	w.unsynced, w.syncing = 0, result
	return n, nil
}

func (w *syncingWriter) wait() error {
	if w.syncing == nil {
		return nil
	}
	err := <-w.syncing
	w.syncing = nil
	return err
}
