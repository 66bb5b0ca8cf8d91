package tiff

import (
	"errors"
	"fmt"
	"strings"

	"gokernel/internal/files/format"
)

// A file is where the directories of a TIFF file are. Their tables of strips can take hundreds of
// megabytes, so a page is parsed only when it is needed.
type file struct {
	main format.Source // the file that was opened
	name string        // of this one, if it is a sibling of that

	parser      parser // without a Source
	size        int64
	first       *directory
	description string // of the first directory
	directories []listing
	pages       []int // the directories of full-size images

	// counts says that a palette is only a way to display the values, as a program for measurements has written it.
	counts bool
}

// A listing is what a walk along the chain learns of a directory.
type listing struct {
	offset int64
	look   [5]int // pages that look alike can be stacked
}

var errNoImage = errors.New("the TIFF file has no full-size image in its main directories")

func readMainFile(src format.Source) (*file, error) {
	f := &file{main: src}
	if err := f.readChain(src); err != nil {
		return nil, err
	}
	for _, description := range f.first.descriptions(format.MaxBytes) {
		if !isOME(f.description) { // Micro-Manager adds a second one, for ImageJ
			f.description = description
		}
	}
	f.counts = isOME(f.description) || strings.HasPrefix(f.description, imageJMark)
	return f, f.first.err
}

func (f *file) readChain(src format.Source) error {
	err := eachDirectory(src, func(d *directory) error {
		if f.first == nil {
			f.first, f.parser, f.size = d, parser{bigEndian: d.file.bigEndian, word: d.file.word}, src.Size
		}
		l := listing{offset: d.offset}
		if d.number(tagSubfileType, 0)&(subfileThumbnail|subfileMask) == 0 {
			f.pages = append(f.pages, len(f.directories))
			l.look = [...]int{
				d.number(tagHeight, 0), d.number(tagWidth, 0), d.number(tagSamplesPerPixel, 1), d.number(tagBitsPerSample, 1), d.number(tagSampleFormat, 1),
			}
		}
		f.directories = append(f.directories, l)
		return nil
	})
	if err == nil && len(f.pages) == 0 {
		return errNoImage
	}
	return err
}

// with lends a parser of the file. A sibling is open only meanwhile, since there can be thousands.
func (f *file) with(use func(*parser) error) error {
	lend := func(src format.Source) error {
		if src.Size != f.size {
			return errors.New("it has changed since it was opened")
		}
		p := f.parser
		p.Source, p.budget = src, metadataBudget(src)
		return use(&p)
	}
	if f.name == "" {
		return lend(f.main)
	}
	return f.main.WithSibling(f.name, lend)
}

// parse reads the page of one directory.
func (f *file) parse(with *parser, directory int) (*page, error) {
	if directory >= len(f.directories) {
		return nil, fmt.Errorf("the file is truncated or corrupt: it should have a page %d, but has only %d", directory+1, len(f.directories))
	}
	d, err := with.readDirectory(f.directories[directory].offset)
	if err != nil {
		return nil, err
	}
	return parsePage(d, f.counts)
}

func (f *file) page(directory int) (p *page, err error) {
	err = f.with(func(with *parser) error {
		p, err = f.parse(with, directory)
		return err
	})
	return p, err
}

// uniform reports whether all these directories' pages look alike.
func (f *file) uniform(directories []int) bool {
	for _, i := range directories {
		if f.directories[i].look != f.directories[directories[0]].look {
			return false
		}
	}
	return true
}
