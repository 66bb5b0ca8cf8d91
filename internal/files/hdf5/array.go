package hdf5

import (
	"runtime"
	"slices"

	"gokernel/internal/files/format"
	"gokernel/internal/files/hdf5/worker"
	"gokernel/internal/files/raw"
	"gokernel/internal/units"
)

// An Array is a dataset of numbers, and how to read it.
type Array struct {
	// Convert is for an element or, in a complex one, for each of its parts.
	Convert raw.Conversion
	// Transposed reverses the axes, which is how MATLAB's column-major arrays are stored.
	Transposed bool

	file   *File
	at     Location
	object Object
}

// Array reads o as the narrowest type that holds it.
func (f *File) Array(at Location, o Object) Array {
	a := Array{Convert: raw.Conversions[o.Type.Element], file: f, at: at, object: o}
	if o.Type.Complex {
		a.Convert = raw.Cast(o.Type.Element, raw.ComplexFor(a.Convert.To).Real())
	}
	return a
}

// Stored gives decoders that can be called any number of times.
func (a Array) Stored() format.Stored {
	s := format.Stored{DType: a.Convert.To, Shape: slices.Clone(a.object.Shape)}
	if a.object.Type.Complex {
		s.DType = s.DType.Complex()
	}
	if a.Transposed {
		slices.Reverse(s.Shape)
	}
	s.Decode = func(dst []byte) error { return a.read(wholeOf(a.object.Shape), dst) }
	s.DecodePart = func(part []format.Span, dst []byte) error {
		if a.Transposed {
			part = slices.Clone(part)
			slices.Reverse(part)
		}
		return a.read(part, dst)
	}
	return s
}

func wholeOf(shape []int) []format.Span {
	whole := make([]format.Span, len(shape))
	for axis, n := range shape {
		whole[axis] = format.Span{Count: n, Step: 1}
	}
	return whole
}

// read takes a part in the dataset's own order of axes.
func (a Array) read(part []format.Span, dst []byte) error {
	if len(dst) == 0 {
		return nil
	}
	if a.Transposed && len(slices.DeleteFunc(slices.Clone(part), func(s format.Span) bool { return s.Count == 1 })) <= 1 {
		a.Transposed = false // it would move nothing
	}
	data, ok, err := a.plain(part)
	if err != nil {
		return err
	}
	if ok {
		return a.readStored(data, part, dst)
	}
	if done, err := a.readAhead(part, dst); done {
		return err
	}
	return a.readBlocks(part, newPlacer(a, part, dst))
}

// A job is a block that a process has been asked to put in one of the two halves of its memory.
type job struct {
	process *process
	offset  int
	block   []format.Span
}

// teamFor is how many processes should decode that many bytes. Each must be started, and has a cache of its own.
func (f *File) teamFor(size int, revisits bool) int {
	const worthStarting, most = 16 * units.MiB, 8
	f.decoded += size
	work := f.decoded
	if revisits {
		work = size
	}
	return min(work/worthStarting+1, max(size/smallestBlock, 1), runtime.GOMAXPROCS(0), most)
}

// readBlocks places one block while the processes decode the next ones.
func (a Array) readBlocks(part []format.Span, place *placer) error {
	o := a.object
	cutter := cutter{size: o.Type.Size(), limit: blockBytes, chunk: o.Chunk, filtered: o.Filtered, transposed: a.Transposed}
	request := worker.Request{Op: worker.Read, File: a.file.remote, At: a.at, Type: o.Type}
	request.Revisits = o.Filtered && cutter.splitsChunks(part, o.Shape)
	half, team := max(cutter.largest(part), usualMemory/2), 1
	if o.Filtered && half == usualMemory/2 {
		size := elementsIn(part) * cutter.size
		team = min(a.file.teamFor(size, request.Revisits), worker.ChunksIn(part, o.Chunk))
		cutter.limit = min(max(size/team, smallestBlock), blockBytes)
	}
	if chunk := cutter.chunkBytes(); o.Filtered && chunk > 4*blockBytes { // the library's copies, and ours
		if err := format.CheckMemory(int64(team * (2*chunk + 2*cutter.largest(part)))); err != nil {
			return err
		}
	}

	return withProcesses(a.file.remote.ID, team, a.file.poll, func(team []*process) error {
		var free, waiting []job
		for _, p := range team {
			if err := p.share(2 * half); err != nil {
				return err
			}
			free = append(free, job{process: p})
		}
		for _, p := range team {
			free = append(free, job{process: p, offset: half})
		}
		finishOldest := func() error {
			j := waiting[0]
			waiting, free = waiting[1:], append(free, j)
			if _, err := j.process.receive(); err != nil {
				return err
			}
			src, err := j.process.memory.Bytes(j.offset, elementsIn(j.block)*cutter.size)
			if err != nil {
				return err
			}
			return place.block(j.block, src)
		}
		for block := range cutter.blocks(part) {
			if len(free) == 0 {
				if err := finishOldest(); err != nil {
					return err
				}
			}
			j := job{free[0].process, free[0].offset, block}
			free, waiting = free[1:], append(waiting, j)
			request.Part, request.Offset, request.Size = block, j.offset, elementsIn(block)*cutter.size
			j.process.send(request)
		}
		for len(waiting) > 0 {
			if err := finishOldest(); err != nil {
				return err
			}
		}
		return nil
	})
}
