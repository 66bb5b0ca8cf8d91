package arrayfile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const sharedData = "../../../shared/data"

// unread gives, for the formats that are not read, what the error must say.
var unread = map[string]string{".mat": "MAT", ".npz": ".npz", ".png": "PNG"}

func TestSharedData(t *testing.T) {
	listing, err := os.ReadFile(filepath.Join(sharedData, "expected.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the test data is not at %s", sharedData)
	}
	var expected map[string]json.RawMessage
	must(t, errors.Join(err, json.Unmarshal(listing, &expected)))

	for file, entry := range expected {
		t.Run(file, func(t *testing.T) {
			path := filepath.Join(sharedData, file)
			a, err := Read(path, "")
			if format, ok := unread[filepath.Ext(file)]; ok {
				if strings.Contains(string(entry), "v7.3") {
					format = "MAT v7.3"
				}
				wantError(t, err, path, ": "+format, "cannot be read yet")
				return
			}
			must(t, err)

			var arrays map[string]struct {
				Shape    []int
				Checksum float64
			}
			must(t, json.Unmarshal(entry, &arrays))
			want, sum := arrays[""], 0.0
			for i, v := range values(t, a) {
				sum += (real(v) + 2*imag(v)) * float64(i%7+1)
			}
			if !slices.Equal(a.Shape, want.Shape) || !(math.Abs(sum-want.Checksum) <= 1e-12*math.Abs(want.Checksum)) {
				t.Errorf("got shape %v and checksum %v, want %+v", a.Shape, sum, want)
			}
		})
	}
}
