package tiff

import (
	"slices"
	"strconv"
	"strings"

	"gokernel/internal/files/format"
)

// imageJMark starts a description that has a key=value on each line.
const imageJMark = "ImageJ="

func imageJValue(description, key string) string {
	_, rest, _ := strings.Cut(description, "\n"+key+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(value, "\x00\r ")
}

// imageJNumber is at least 1.
func imageJNumber(description, key string) int {
	n, _ := strconv.Atoi(imageJValue(description, key)) // an overflow gives the largest int, which no file can hold
	return max(n, 1)
}

// imageJSeries is a hyperstack. A description whose lengths do not fit the pages is stale, and is passed over.
func imageJSeries(f *file) ([]*series, error) {
	if !strings.HasPrefix(f.description, imageJMark) || !f.uniform(f.pages) {
		return nil, nil
	}
	s, err := f.allPages()
	if err != nil {
		return nil, err
	}
	order := []byte(strings.ToUpper(imageJValue(f.description, "order"))) // fastest first
	if string(slices.Sorted(slices.Values(order))) != "CTZ" {
		order = []byte("CZT")
	}
	slices.Reverse(order)
	lengths := make([]int, len(order))
	for i, letter := range order {
		lengths[i] = imageJNumber(f.description, map[byte]string{'T': "frames", 'Z': "slices", 'C': "channels"}[letter])
	}
	fits := func() bool {
		n, err := format.ByteSize(1, lengths)
		return err == nil && n == s.axes[0].length
	}
	if c := slices.Index(order, 'C'); !fits() && lengths[c] == s.model.samples { // some programs count a pixel's colours as channels
		lengths[c] = 1
	}
	if !fits() {
		return nil, nil
	}
	s.axes = rowMajor(string(order), lengths...)
	return []*series{s}, nil
}
