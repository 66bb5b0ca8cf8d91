// Package tiff reads and writes TIFF and BigTIFF files.
//
// A file is a chain of directories, each of which describes one page. How the pages make up arrays is
// only in the first one's description, in the notation of OME, ImageJ or tifffile. Each of those gives
// a list of series. Unless [format.Source.Series] asks for them, all pages are one stack.
//
// x/image/tiff is not used because it has no floats, signed integers, stacks or BigTIFF,
// and rescales or inverts some of the values that it does read.
package tiff

import (
	"encoding/binary"
	"slices"
	"strconv"

	"gokernel/internal/files/format"
)

var le, be = binary.LittleEndian, binary.BigEndian

// Format implements [format.Writer].
type Format struct{}

// Name implements [format.Format].
func (Format) Name() string { return "TIFF" }

// Match implements [format.Format].
func (Format) Match(head []byte) format.Match {
	return format.MatchMagic(head, "II*\x00", "MM\x00*", "II+\x00", "MM\x00+")
}

// List implements [format.Format].
func (Format) List(src format.Source) ([]format.Entry, error) {
	if !src.Series {
		return format.Single(src, describeStack), nil
	}
	f, err := readMainFile(src)
	if err != nil {
		return nil, err
	}
	for _, find := range []func(*file) ([]*series, error){omeSeries, imageJSeries, shapedSeries, plainSeries} {
		found, err := find(f)
		if err != nil || len(found) > 0 {
			return entries(found), err
		}
	}
	return nil, nil
}

// entries numbers the series, unless each has a name of its own. A single one needs no name.
func entries(found []*series) []format.Entry {
	names := make([]string, len(found))
	for i, s := range found {
		names[i] = s.name
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(names)))
	listed := make([]format.Entry, len(found))
	for i, s := range found {
		switch {
		case len(found) == 1:
			names[i] = ""
		case len(distinct) < len(found) || distinct[0] == "":
			names[i] = strconv.Itoa(i)
		}
		listed[i] = format.Entry{Name: names[i], Describe: format.Once(s.describe)}
	}
	return listed
}
