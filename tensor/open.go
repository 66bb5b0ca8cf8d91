package tensor

import (
	"errors"
	"runtime"
	"sync"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/planner"
	"gokernel/internal/files"
	"gokernel/internal/files/raw"
)

// File is an open file of arrays, from [Open]. Where a method takes a name, "" stands for the file's only array.
// Read returns errors. The methods that cannot, panic with them.
type File struct {
	path    string
	opener  *engine.Engine
	cleanup runtime.Cleanup

	mu     sync.Mutex
	handle *files.Handle // nil once it is closed
}

// Open opens any file that [Load] reads, to list its arrays and to read parts of them. A TIFF has the
// series and the axes that it describes, where Load gives one stack of pages.
// A file that is not closed is closed some time after nothing refers to it.
func Open(path string) (*File, error) {
	handle, err := files.OpenHandle(path, engine.Poller())
	if err != nil {
		return nil, err
	}
	f := &File{path: path, opener: engine.Current(), handle: handle}
	// Closing may wait for a process to end, which a cleanup must not.
	f.cleanup = runtime.AddCleanup(f, func(h *files.Handle) { go func() { _ = h.Close(func() {}) }() }, handle)
	return f, nil
}

var errNilFile = errors.New("the tensor.File is nil; check the error of the Open that gave it")

// use keeps the file from its cleanup while job runs.
func use[T any](f *File, job func(h *files.Handle, poll func()) (T, error)) (none T, err error) {
	if f == nil {
		return none, errNilFile
	}
	defer runtime.KeepAlive(f)
	f.mu.Lock()
	handle := f.handle
	f.mu.Unlock()
	if handle == nil {
		return none, files.Closed(f.path)
	}
	return job(handle, engine.Poller())
}

// Names lists the numeric arrays, in the file's order. A format that holds one array without a name gives "".
func (f *File) Names() []string { return must(use(f, (*files.Handle).Names)) }

// Shape returns the length of each axis of an array.
func (f *File) Shape(name string) []int { return append([]int{}, f.header(name).Shape...) }

// DType returns the type that Read gives an array.
func (f *File) DType(name string) DType { return DType(f.header(name).DType) }

// Axes has a letter for each axis of an image, as in "TZCYX": T is time, R the stage position, Z depth, C the
// channel, Y and X the image, S the colour, and I and Q unknown. It is empty for an array that is not an image.
func (f *File) Axes(name string) string { return f.header(name).Axes }

func (f *File) header(name string) files.Stored {
	return must(use(f, func(h *files.Handle, poll func()) (files.Stored, error) { return h.Find(name, poll) }))
}

// Read loads the part of an array that the indices select, as [Tensor.Slice] would, or all of it.
// Where the format allows, it reads only that part of the file.
func (f *File) Read(name string, indices ...Index) (*Tensor, error) {
	return use(f, func(h *files.Handle, poll func()) (*Tensor, error) {
		array, err := h.Find(name, poll)
		if err != nil {
			return nil, err
		}
		part, err := partOf(array, indices)
		if err != nil {
			return nil, err
		}
		return produce(f.path, part)
	})
}

// partOf is the array that some indices select. Files are read forwards, so a negative step is a flip afterwards.
func partOf(array files.Stored, indices []Index) (part files.Stored, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			misused, ok := failure.(*Error)
			if !ok {
				panic(failure)
			}
			err = misused
		}
	}()
	selected := selectionIn("Read", array.DType, array.Shape, indices)
	spans := make([]files.Span, len(array.Shape))
	var flipped []int
	for i, axis := range selected.axes {
		spans[i] = files.Span{Start: axis.Start, Count: 1, Step: 1}
		if axis.From == planner.Fixed {
			continue
		}
		spans[i].Count = selected.to[axis.From]
		if spans[i].Count > 1 {
			spans[i].Step = max(axis.Step, -axis.Step)
			if axis.Step < 0 {
				spans[i].Start += (spans[i].Count - 1) * axis.Step
				flipped = append(flipped, axis.From)
			}
		}
	}
	return files.Stored{DType: array.DType, Shape: selected.to, Doubt: array.Doubt, Decode: func(dst []byte) error {
		if err := array.DecodePart(spans, dst); err != nil {
			return err
		}
		for _, axis := range flipped {
			raw.Reverse(dst, selected.to, axis)
		}
		return nil
	}}, nil
}

// Close closes the file. Tensors that were read from it stay valid, and closing it again does nothing.
func (f *File) Close() error {
	if f == nil {
		return errNilFile
	}
	f.mu.Lock()
	engine.Journal(&f.handle, &f.mu)
	handle := f.handle
	f.handle = nil
	f.mu.Unlock()
	if handle == nil || f.opener != engine.Current() { // an estimate's end gives an older file its handle back
		return nil
	}
	err := handle.Close(engine.Poller())
	f.cleanup.Stop()
	return err
}

// String gives the path, and the types and shapes of the first arrays.
func (f *File) String() string {
	if f == nil {
		return "<nil>"
	}
	summary, err := use(f, (*files.Handle).Summary)
	if err != nil {
		return f.path + ": closed"
	}
	return summary
}
