package hdf5

import (
	"io"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"gokernel/internal/files/format"
	"gokernel/internal/files/hdf5/worker"
	"gokernel/internal/files/raw"
	"gokernel/internal/units"
)

// Elements that lie in a file just as the library would give them are read from here, which saves a copy and a message.

// plainData reads a dataset's bytes as if its slabs lay one after another.
type plainData struct {
	file *os.File
	*worker.Plain
}

// plain gives the data that holds a part, if that can be read from here, in the very file that the library saw.
func (a Array) plain(part []format.Span) (data plainData, ok bool, err error) {
	p, err := a.locate(part)
	if p == nil || a.Transposed {
		return data, false, err
	}
	if a.object.Chunk != nil {
		rows, length := part[0], a.object.Chunk[0]
		if slices.Contains(p.Offsets[rows.Start/length:(rows.Start+(rows.Count-1)*rows.Step)/length+1], 0) {
			return data, false, nil
		}
	}
	f, file := a.file, a.file.source
	if p.Path != f.remote.Path {
		if f.linked == nil || f.linked.Name() != p.Path {
			f.linked.Close()
			f.linked, _ = os.OpenFile(p.Path, format.ReadFlags, 0) // the worker may still have it open
		}
		file = f.linked
	}
	return plainData{file, p}, p.Version.IsOf(file), nil
}

// locate asks where a dataset's chunks are, once its reads have cost as much as that does.
func (a Array) locate(part []format.Span) (*worker.Plain, error) {
	const chunksPerRead = 32 // that can be located in the time that it takes to have one read
	if a.object.Slabs == 0 || a.Transposed {
		return a.object.Plain, nil
	}
	s := a.file.slabs[a.at]
	s.reads += worker.ChunksIn(part, a.object.Chunk)
	if !s.asked && s.reads > 1 && s.reads*chunksPerRead >= a.object.Slabs {
		reply, err := a.file.ask(worker.Locate, a.at)
		if err != nil {
			return nil, err
		}
		s.asked = true
		if o := reply.Objects[0]; o.Type == a.object.Type && slices.Equal(o.Shape, a.object.Shape) && slices.Equal(o.Chunk, a.object.Chunk) {
			s.plain = o.Plain
		}
	}
	a.file.slabs[a.at] = s
	return s.plain, nil
}

// slabs is what locate remembers of a dataset.
type slabs struct {
	reads int
	asked bool
	plain *worker.Plain
}

// ReadAt implements [io.ReaderAt].
func (d plainData) ReadAt(b []byte, offset int64) (done int, err error) {
	for done < len(b) && err == nil {
		slab, within := (offset+int64(done))/d.SlabSize, (offset+int64(done))%d.SlabSize
		var n int
		n, err = d.file.ReadAt(b[done:][:min(int64(len(b)-done), d.SlabSize-within)], d.Offsets[slab]+within)
		done += n
	}
	return done, err
}

type polled struct {
	io.ReaderAt
	poll func()
}

func (p polled) ReadAt(b []byte, offset int64) (int, error) {
	p.poll()
	return p.ReaderAt.ReadAt(b, offset)
}

// readStored reads a part of elements that lie one after another.
func (a Array) readStored(data io.ReaderAt, part []format.Span, dst []byte) error {
	form := a.object.Type
	layout := raw.Dense{Element: form.Element, Convert: a.Convert, Shape: a.object.Shape, BigEndian: form.BigEndian}
	if form.Complex {
		layout.Shape, part = append(slices.Clip(layout.Shape), 2), append(slices.Clip(part), format.Span{Count: 2, Step: 1})
	}
	strided := layout.Strided()
	first, last := 0, 0
	for axis, span := range part {
		first, last = first+span.Start*strided.Strides[axis], last+(span.Start+(span.Count-1)*span.Step)*strided.Strides[axis]
	}
	if elementsIn(part) != last-first+1 {
		return strided.ReadPart(dst, polled{data, a.file.poll}, part)
	}
	if len(dst) <= pieceSize {
		return readPiece(data, layout, first, dst)
	}
	return readRun(data, layout, first, dst, a.file.poll)
}

// pieceSize is how much one core reads at a time.
const pieceSize = 4 * units.MiB

// readPiece reads elements with no gaps between them straight into dst.
func readPiece(data io.ReaderAt, layout raw.Dense, first int, dst []byte) error {
	from, to := layout.Element.Size, layout.Convert.To.Size()
	layout.Shape = []int{len(dst) / to}
	r := io.NewSectionReader(data, int64(first*from), layout.StoredSize())
	if from != to {
		return layout.Decode(dst, r)
	}
	if err := format.ReadFull(r, "the array's data", dst); err != nil {
		return err
	}
	if layout.BigEndian {
		layout.Element.SwapBytes(dst)
	}
	return layout.Convert.Apply(dst, dst)
}

// readRun is readPiece for many elements, on all cores.
func readRun(data io.ReaderAt, layout raw.Dense, first int, dst []byte, poll func()) error {
	const piecesPerPoll = 16
	for start := 0; start < len(dst); {
		poll() // only here, since it may end this goroutine, and then no other may be writing to dst
		var readers errgroup.Group
		readers.SetLimit(runtime.GOMAXPROCS(0))
		for end := min(start+piecesPerPoll*pieceSize, len(dst)); start < end; start += pieceSize {
			at, piece := first+start/layout.Convert.To.Size(), dst[start:min(start+pieceSize, len(dst))]
			readers.Go(func() error { return readPiece(data, layout, at, piece) })
		}
		if err := readers.Wait(); err != nil {
			return err
		}
	}
	return nil
}
