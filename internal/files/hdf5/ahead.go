package hdf5

import (
	"bytes"
	"slices"

	"gokernel/internal/files/format"
	"gokernel/internal/files/raw"
	"gokernel/internal/units"
)

// A message to a worker costs as much as decoding tens of kilobytes. So a small dataset comes
// with its description, and small frames that are read in order are fetched in growing batches.

// frames is a range of one dataset's first axis, as a worker gives it.
type frames struct {
	at           Location
	start, count int
	data         []byte
	next         int // the frame after the last that was asked for, or 0
}

// unchanged reports whether what has been fetched from the file is sure to be there still.
func (f *File) unchanged() bool { return f.steady && f.version.IsOf(f.source) }

// readAhead reads a part from the fetched frames, if it can.
func (a Array) readAhead(part []format.Span, dst []byte) (done bool, err error) {
	const largestFrame, largestBatch = 128 * units.KiB, units.MiB
	o, f := a.object, &a.file.ahead
	if len(part) == 0 || a.Transposed {
		return false, nil
	}
	if f.at != a.at {
		*f = frames{at: a.at}
	}
	batch := wholeOf(o.Shape)
	frameSize := elementsIn(batch[1:]) * o.Type.Size()
	start, end := part[0].Start, part[0].Start+(part[0].Count-1)*part[0].Step+1
	inOrder := start > 0 && start == f.next && slices.Equal(part[1:], batch[1:]) && (end-start)*frameSize <= largestFrame
	f.next = end
	fetched := f.start <= start && end <= f.start+f.count
	if !fetched && !inOrder || !a.file.unchanged() {
		return false, nil
	}
	if !fetched {
		batch[0] = format.Span{Start: start, Count: min(2*max(f.count, end-start), largestBatch/frameSize, o.Shape[0]-start), Step: 1}
		f.start, f.count, f.data = start, 0, slices.Grow(f.data[:0], batch[0].Count*frameSize)[:batch[0].Count*frameSize]
		asStored := a
		asStored.Convert.Apply, asStored.object.Type.BigEndian = raw.Unchanged, false
		if a.readBlocks(batch, newPlacer(asStored, batch, f.data)) != nil {
			a.file.steady = false // the damage may lie beyond this part, and would be met again
			return false, nil
		}
		f.count = batch[0].Count
	}
	part = slices.Clone(part)
	part[0].Start -= f.start
	return true, a.readStored(bytes.NewReader(f.data), part, dst)
}
