package arrayfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The reader is our own because x/image/tiff has no floats, signed integers, stacks or BigTIFF,
// and rescales or inverts some of the values that it does read.

func readTIFF(f source) (Stored, error) {
	pages, err := readPages(f)
	if err != nil {
		return Stored{}, err
	}
	count, shape := len(pages)+pages[0].followers, pages[0].shape()
	if count > 1 {
		shape = slices.Insert(shape, 0, count)
	}
	return Stored{pages[0].convert.to, shape, func(dst []byte) error {
		size := len(dst) / count
		for i := range count {
			listed := min(i, len(pages)-1)
			p := pages[listed]
			if err := p.decode(dst[i*size:][:size], f, int64(i-listed)*p.leastRoom); err != nil {
				return fmt.Errorf("TIFF page %d: %w", i+1, err)
			}
		}
		return nil
	}}, nil
}

// readPages returns at least one page. All have the same shape and type, and the file can hold them.
func readPages(f source) ([]*page, error) {
	directories, err := readDirectories(f)
	if err != nil {
		return nil, err
	}
	var pages []*page
	var room int64
	for _, d := range directories {
		if d.number(tagSubfileType, 0)&(subfileThumbnail|subfileMask) != 0 {
			continue
		}
		p, err := parsePage(d)
		if err != nil {
			return nil, err
		}
		pages = append(pages, p)
		if first := pages[0]; p.convert.to != first.convert.to || !slices.Equal(p.shape(), first.shape()) {
			return nil, fmt.Errorf("the TIFF pages do not form a stack: page 1 is %v %v, but page %d is %v %v",
				first.shape(), first.convert.to, len(pages), p.shape(), p.convert.to)
		}
		if room += p.leastRoom; room > f.size {
			return nil, fmt.Errorf("the file is truncated or corrupt: its %d bytes cannot hold the pixels that it claims", f.size)
		}
	}
	if len(pages) == 0 {
		return nil, errors.New("the TIFF file has no full-size image in its main directories")
	}
	return pages, findFollowers(pages, declaredPages(directories[0], pages[0]), f)
}

var (
	imageJCount   = regexp.MustCompile(`(?s)^ImageJ=.*\nimages=(\d+)`)
	tifffileShape = regexp.MustCompile(`^\{.*"shape": \[([\d, ]+)\].*"truncated": true`)
)

// declaredPages is the length of the stack according to the program that wrote it, or 0.
func declaredPages(d *directory, first *page) int {
	description := d.text(tagDescription)
	if m := imageJCount.FindStringSubmatch(description); m != nil {
		n, _ := strconv.Atoi(m[1]) // an overflow gives the largest int, which no file can hold
		return n
	}
	if m := tifffileShape.FindStringSubmatch(description); m != nil {
		n := 1.0
		for axis := range strings.SplitSeq(m[1], ", ") {
			length, _ := strconv.ParseFloat(axis, 64)
			n = min(n*length, maxBytes)
		}
		return int(n) / (first.height * first.width * first.samples)
	}
	return int(d.fields[tagMetaMorphPlanes].count)
}

// findFollowers completes a stack that has a directory only for its first page, with the others'
// pixels straight after. ImageJ saves stacks over 4 GiB that way, and MetaMorph all of them.
func findFollowers(pages []*page, declared int, f source) error {
	if declared <= len(pages) {
		return nil
	}
	p := pages[0]
	start, last := p.blocks[0].offset, p.blocks[len(p.blocks)-1]
	contiguous := p.compression == uncompressed && last.offset+int64(last.rows*p.rowSize()) == start+p.leastRoom
	if len(pages) > 1 || !contiguous || int64(declared) > (f.size-start)/p.leastRoom {
		return fmt.Errorf("the file is truncated or corrupt: it declares a stack of %d pages, but only %d can be found", declared, len(pages))
	}
	p.followers = declared - 1
	return nil
}
