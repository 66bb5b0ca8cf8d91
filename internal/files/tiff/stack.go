package tiff

import (
	"fmt"
	"strings"

	"gokernel/internal/files/format"
)

// describeStack gives all pages as one axis, with the colours last. It checks every page, since all will be read.
func describeStack(src format.Source) (format.Stored, error) {
	f, err := readMainFile(src)
	if err != nil {
		return format.Stored{}, err
	}
	s, err := splitOMEStack(f)
	if s == nil && err == nil {
		s, err = f.allPages()
	}
	if err != nil {
		return format.Stored{}, err
	}
	s.interleaved = true
	if err := s.parseAll(); err != nil {
		return format.Stored{}, err
	}
	if f.first.text(tagSoftware) == software+"\x00" {
		s.reshape(parseShaped(f.description))
	}
	return s.describe()
}

// parseAll checks that the files can hold a stack's pages, and keeps those.
func (s *series) parseAll() error {
	type tally struct{ minStored, budget int64 }
	var located []location
	spent := map[*file]tally{}
	for plane := range s.axes[0].length {
		at, err := s.locate(plane)
		if err != nil || at.unlisted > 0 { // unlisted pages have been checked together
			return err
		}
		err = at.file.with(func(with *parser) (err error) {
			t, budget := spent[at.file], with.budget
			with.budget -= t.budget
			if s.model == nil {
				s.model, err = at.file.parse(with, at.directory)
				at.page = s.model
			} else {
				at.page, err = s.pageAt(at, with, plane)
			}
			if err != nil {
				return err
			}
			t = tally{t.minStored + at.page.minStored, budget - with.budget}
			if t.minStored > with.Size {
				return fmt.Errorf("the file is truncated or corrupt: its %d bytes cannot hold the pixels that it claims", with.Size)
			}
			spent[at.file] = t
			return nil
		})
		if err != nil {
			return err
		}
		located = append(located, at)
	}
	s.locate = func(plane int) (location, error) { return located[plane], nil }
	return nil
}

// stackOf is the pages of some directories.
func (f *file) stackOf(directories []int) *series {
	return &series{axes: rowMajor("I", len(directories)), locate: func(plane int) (location, error) {
		return location{file: f, directory: directories[plane]}, nil
	}}
}

// allPages also handles a stack in which only the first page has a directory, and the other pages'
// pixels follow its own. ImageJ saves stacks over 4 GiB that way, and MetaMorph saves every stack so.
func (f *file) allPages() (*series, error) {
	p, err := f.page(f.pages[0])
	if err != nil {
		return nil, err
	}
	declared := f.declaredPages(p)
	if declared <= len(f.pages) {
		s := f.stackOf(f.pages)
		s.model = p
		return s, nil
	}
	start, last := p.blocks[0].offset, p.blocks[len(p.blocks)-1]
	contiguous := p.compression == uncompressed && !p.sparse && last.offset+int64(last.rows*p.rowSize()) == start+p.minStored
	if len(f.pages) > 1 || !contiguous || int64(declared) > (f.size-start)/p.minStored {
		return nil, fmt.Errorf("the file is truncated or corrupt: it declares a stack of %d pages, but only %d can be found", declared, len(f.pages))
	}
	return &series{axes: rowMajor("I", declared), model: p, locate: func(plane int) (location, error) {
		return location{file: f, directory: f.pages[0], unlisted: plane, page: p}, nil
	}}, nil
}

// declaredPages is the length of the stack according to the program that wrote it, or 0.
func (f *file) declaredPages(first *page) int {
	if f.first.has(tagMetaMorphPlanes) {
		return int(f.first.field(tagMetaMorphPlanes).count)
	}
	// Programs that split or crop a stack copy its description to each part, so its page count may be stale.
	// Trust it only where nothing else gives the count: one directory, followed by uncompressed pixels.
	if len(f.pages) > 1 || first.compression != uncompressed || first.blocks[0].offset < f.first.offset {
		return 0
	}
	if strings.HasPrefix(f.description, imageJMark) {
		return imageJNumber(f.description, "images")
	}
	if described := parseShaped(f.description); described.Truncated {
		return described.pages(first.height * first.width * first.samples)
	}
	return 0
}

// plainSeries has a stack for each kind of page, in a file that says no more.
func plainSeries(f *file) ([]*series, error) {
	if f.uniform(f.pages) {
		s, err := f.allPages()
		if err != nil {
			return nil, err
		}
		return []*series{s}, nil
	}
	var stacks [][]int
	numbers := map[[5]int]int{}
	for _, directory := range f.pages {
		look := f.directories[directory].look
		if _, known := numbers[look]; !known {
			numbers[look], stacks = len(stacks), append(stacks, nil)
		}
		stacks[numbers[look]] = append(stacks[numbers[look]], directory)
	}
	found := make([]*series, len(stacks))
	for i, directories := range stacks {
		found[i] = f.stackOf(directories)
	}
	return found, nil
}
