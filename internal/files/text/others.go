package text

import (
	"fmt"
	"regexp"
)

// others are text formats whose sizes, indices or several variables could pass for the rows of one table.
var others = []struct {
	start *regexp.Regexp
	what  string
}{
	{regexp.MustCompile(`^(# Created by Octave.*\s+)?# name: .*\s+# type: `), "in Octave's text format; in Octave, use save -v7"},
	{regexp.MustCompile(`^%%MatrixMarket `), "a Matrix Market file; read it with scipy.io.mmread, and save it as .npy"},
	{regexp.MustCompile(`^P[1-3]\s+(#.*\s+)*\d+ +\d+\s`), "a Netpbm image; save it as PNG or TIFF"},
	{regexp.MustCompile(`^version https://git-lfs`), "a Git LFS pointer, and not the file itself; run git lfs pull"},
	{regexp.MustCompile(`(?i)^\s*<(!doctype html|html)`), "a web page, as a failed download leaves; download the file again"},
}

func checkNotOther(start []byte) error {
	for _, other := range others {
		if other.start.Match(start) {
			return fmt.Errorf("it is %s", other.what)
		}
	}
	return nil
}
