package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
)

// Span selects along one axis.
type Span = format.Span

// A Handle is a file that stays open between jobs, each of which brings its own poll. Goroutines take
// turns at it, so a format need not be safe for concurrent use. Images have the series and the axes
// that the file describes.
type Handle struct {
	turn chan struct{}
	poll atomic.Pointer[func()] // of the job whose turn it is

	file  *File // nil once it is closed
	path  string
	names []string

	// The last array that was found in a tree, which describes each array only once anyway. A loop over frames asks for it again and again.
	lastName string
	last     *Stored
}

// OpenHandle is Open for a Handle. If the file's one array has no name, it also checks that array's header.
func OpenHandle(path string, poll func()) (*Handle, error) {
	h := &Handle{turn: make(chan struct{}, 1), path: path}
	h.poll.Store(&poll)
	defer h.poll.Store(nil)
	file, err := open(path, format.Source{Poll: h.pollJob, Series: true})
	if err != nil {
		return nil, withPath("read", path, err)
	}
	defer func() { // also when poll ends the goroutine
		if h.file == nil {
			_ = file.Close()
		}
	}()
	if len(file.entries) == 1 && file.entries[0].Name == "" {
		if _, err := file.Find(""); err != nil {
			return nil, err
		}
	}
	h.file = file
	return h, nil
}

func (h *Handle) pollJob() {
	if poll := h.poll.Load(); poll != nil {
		(*poll)()
	}
}

func (h *Handle) run(poll func(), job func() error) error {
	h.takeTurn(poll)
	h.poll.Store(&poll)
	defer func() {
		h.poll.Store(nil)
		<-h.turn
	}()
	if h.file == nil {
		return Closed(h.path)
	}
	return job()
}

// takeTurn makes no timer if the file is free.
func (h *Handle) takeTurn(poll func()) {
	const pollInterval = 20 * time.Millisecond
	select {
	case h.turn <- struct{}{}:
		return
	default:
	}
	for {
		select {
		case h.turn <- struct{}{}:
			return
		case <-time.After(pollInterval):
			poll()
		}
	}
}

// Closed is the error for using a file after Close.
func Closed(path string) error { return withPath("read", path, fs.ErrClosed) }

// Close waits for the job in progress.
func (h *Handle) Close(poll func()) error {
	return h.run(poll, func() error {
		file := h.file
		h.file, h.names, h.last = nil, nil, nil
		return file.Close()
	})
}

// Names lists each array once, in the file's order. It leaves out what no tensor can hold, but not what is damaged.
func (h *Handle) Names(poll func()) (names []string, err error) {
	err = h.run(poll, func() error {
		if err := h.file.list(); err != nil {
			return err
		}
		if h.names == nil {
			found := []string{}
			for i, e := range h.file.entries {
				poll()
				if h.file.index[e.Name] == i && e.Numeric() {
					found = append(found, e.Name)
				}
			}
			h.names = found
		}
		names = slices.Clone(h.names)
		return nil
	})
	return names, err
}

// Summary gives the path, and a line for each of the first arrays.
func (h *Handle) Summary(poll func()) (summary string, err error) {
	const most = 30
	err = h.run(poll, func() error {
		if err := h.file.list(); err != nil {
			summary = err.Error()
			return nil
		}
		entries := h.file.entries
		lines := []string{h.path + ":"}
		for _, e := range entries[:min(len(entries), most)] {
			lines = append(lines, fmt.Sprintf("%.200q %s", e.Name, e.Summary()))
		}
		switch {
		case len(entries) == 0:
			lines = []string{h.path + ": no arrays"}
		case len(entries) == 1 && entries[0].Name == "":
			lines = []string{h.path + ": " + entries[0].Summary()}
		case len(entries) > most:
			lines = append(lines, fmt.Sprintf("and %d more", len(entries)-most))
		}
		summary = strings.Join(lines, "\n  ")
		return nil
	})
	return summary, err
}

// Find is [File.Find], but the array always has a DecodePart.
func (h *Handle) Find(name string, poll func()) (Stored, error) {
	var s *Stored
	err := h.run(poll, func() (err error) {
		s, err = h.find(name)
		return err
	})
	if err != nil {
		return Stored{}, err
	}
	found := *s
	found.Decode = func(dst []byte) error { return h.run(poll, func() error { return s.Decode(dst) }) }
	found.DecodePart = func(part []Span, dst []byte) error {
		return h.run(poll, func() error {
			switch {
			case slices.EqualFunc(part, s.Shape, func(span Span, n int) bool { return span.Count == n }):
				return s.Decode(dst) // which may verify a checksum
			case len(dst) == 0:
				return nil
			case s.DecodePart != nil:
				return s.DecodePart(part, dst)
			}
			return withPath("read", h.path, cut(*s, part, dst))
		})
	}
	return found, nil
}

func (h *Handle) find(name string) (*Stored, error) {
	if h.last != nil && h.lastName == name {
		return h.last, nil
	}
	s, err := h.file.Find(name)
	if err == nil && format.TreeOf(h.file.contents) != nil {
		h.lastName, h.last = name, &s
	}
	return &s, err
}

// cut decodes all of an array, and keeps a part.
func cut(s Stored, part []Span, dst []byte) error {
	size := Array{DType: s.DType, Shape: s.Shape}.Size()
	if err := format.CheckMemory(size); err != nil {
		return errors.New("this array can only be read whole, and " + err.Error())
	}
	whole := raw.Aligned(int(size))
	if err := s.Decode(whole); err != nil {
		return err
	}
	layout := raw.Dense{Element: raw.ElementOf(s.DType), Convert: raw.Conversion{To: s.DType, Apply: raw.Unchanged}, Shape: s.Shape}
	return layout.Strided().ReadPart(dst, bytes.NewReader(whole), part)
}
