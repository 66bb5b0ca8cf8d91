package tiff

import (
	"fmt"
	"runtime"
	"slices"

	"gokernel/internal/files/format"
)

// A series is an array whose last axes are those of a page. Its pages, here called planes, are numbered from 0.
type series struct {
	name   string
	axes   []axis // before a page's own
	locate func(plane int) (location, error)
	sample int // a plane that is likely to be at hand
	// interleaved puts the colours last even if the file has a plane for each.
	interleaved bool
	// shape and letters, if set, are the array's. They differ from the axes only in those of length 1.
	shape   []int
	letters string

	model *page // which all planes must be like
}

// An axis has a stride, in planes, if it comes before a page's own.
type axis struct {
	letter         byte
	length, stride int
}

// rowMajor lays out one axis for each letter.
func rowMajor(letters string, lengths ...int) []axis {
	axes, stride := make([]axis, len(lengths)), 1
	for i, length := range slices.Backward(lengths) {
		axes[i] = axis{letters[i], length, stride}
		stride *= length
	}
	return axes
}

// A location is where a plane is stored.
type location struct {
	file      *file
	directory int
	unlisted  int   // how many pages past that directory's own, in a stack that has no others
	page      *page // or nil, if it is still to be parsed
}

// planar reports whether the colours come before the rows.
func (s *series) planar() bool { return !s.interleaved && s.model.planar() }

// allAxes has the page's three too.
func (s *series) allAxes() []axis {
	p := s.model
	if s.planar() {
		return slices.Concat(s.axes, rowMajor("SYX", p.channels, p.height, p.width))
	}
	return slices.Concat(s.axes, rowMajor("YXS", p.height, p.width, p.channels))
}

// describe parses one page. The others are checked as they are read.
func (s *series) describe() (format.Stored, error) {
	if s.model == nil {
		at, err := s.locate(s.sample)
		if err != nil {
			return format.Stored{}, err
		}
		if s.model, err = at.file.page(at.directory); err != nil {
			return format.Stored{}, err
		}
	}
	if s.shape == nil {
		for _, a := range s.allAxes() {
			if a.length != 1 || a.letter == 'Y' || a.letter == 'X' {
				s.shape, s.letters = append(s.shape, a.length), s.letters+string(a.letter)
			}
		}
	}
	return format.Stored{DType: s.model.convert.To, Shape: s.shape, Axes: s.letters, DecodePart: s.decode, Decode: func(dst []byte) error {
		whole := make([]format.Span, len(s.shape))
		for i, n := range s.shape {
			whole[i] = format.Span{Count: n, Step: 1}
		}
		return s.decode(whole, dst)
	}}, nil
}

// spans turns a part of the array into one of all its axes. Those that are longer than 1 are the same in both.
func (s *series) spans(part []format.Span) (planes []format.Span, w window) {
	next := 0
	for _, a := range s.allAxes() {
		span := format.Span{Count: 1, Step: 1}
		if a.length > 1 {
			for s.shape[next] == 1 {
				next++
			}
			span = part[next]
			next++
		}
		planes = append(planes, span)
	}
	return planes[:len(s.axes)], newWindow(planes[len(s.axes):], s.planar())
}

// decode shares the planes out among the cores.
func (s *series) decode(part []format.Span, dst []byte) error {
	const mostWorkers = 8 // each may hold a decompressor's window
	planes, w := s.spans(part)
	size := w.elements() * s.model.convert.To.Size()
	count := len(dst) / size
	nth := func(i int) (plane int) {
		for k, span := range slices.Backward(planes) {
			plane += (span.Start + i%span.Count*span.Step) * s.axes[k].stride
			i /= span.Count
		}
		return plane
	}
	for i := range count { // a missing plane is found early, and the workers find each sibling already listed
		if _, err := s.locate(nth(i)); err != nil {
			return err
		}
	}
	workers := min(count, runtime.GOMAXPROCS(0), mostWorkers)
	return inParallel(count, workers, func() func(int) error {
		d := newPageDecoder(w, workers)
		return func(i int) error { return s.decodePlane(d, dst[i*size:][:size], nth(i)) }
	})
}

func (s *series) decodePlane(d *pageDecoder, dst []byte, plane int) error {
	at, err := s.locate(plane)
	if err != nil {
		return err
	}
	return at.file.with(func(with *parser) error {
		p, err := s.pageAt(at, with, plane)
		if err == nil {
			err = d.decode(dst, with.Source, p, int64(at.unlisted)*p.minStored)
		}
		if err != nil {
			return fmt.Errorf("TIFF page %d: %w", at.directory+at.unlisted+1, err)
		}
		return nil
	})
}

// pageAt gives a plane's page, if it is like the model.
func (s *series) pageAt(at location, with *parser, plane int) (*page, error) {
	if at.page != nil {
		return at.page, nil
	}
	p, err := at.file.parse(with, at.directory)
	if err != nil {
		return nil, err
	}
	if first := s.model; p.convert.To != first.convert.To || !slices.Equal(p.shape(), first.shape()) {
		return nil, fmt.Errorf("the TIFF pages do not form a stack: page %d is %v %v, but page %d is %v %v; tensor.Open lists them as separate arrays",
			s.sample+1, first.shape(), first.convert.To, plane+1, p.shape(), p.convert.To)
	}
	return p, nil
}
