package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gokernel/internal/files/filetest"
)

var sharedData = cmp.Or(os.Getenv("GOKERNEL_DATA"), "../../../shared/data")

func TestSharedData(t *testing.T) {
	listing, err := os.ReadFile(filepath.Join(sharedData, "expected.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no ../shared: the test data is not at %s", sharedData)
	}
	var expected map[string]json.RawMessage
	filetest.Must(t, errors.Join(err, json.Unmarshal(listing, &expected)))
	// The listing expects v7.3 to be refused. That file has the same array as this one.
	expected["formats/mat/testhdf5_7.4_GLNX86.mat"] = expected["formats/mat/testdouble_7.4_GLNX86.mat"]

	for file, entry := range expected {
		t.Run(file, func(t *testing.T) {
			path := filepath.Join(sharedData, file)
			var cause string
			if json.Unmarshal(entry, &cause) == nil {
				_, err := readFile(path, "")
				filetest.WantError(t, err, path, cause)
				return
			}
			var arrays map[string]struct {
				Shape    []int
				Checksum float64
			}
			filetest.Must(t, json.Unmarshal(entry, &arrays))
			for name, want := range arrays {
				a, err := readFile(path, name)
				filetest.Must(t, err)
				sum := 0.0
				for i, v := range filetest.Values(t, a) {
					sum += (real(v) + 2*imag(v)) * float64(i%7+1)
				}
				if !slices.Equal(a.Shape, want.Shape) || !(math.Abs(sum-want.Checksum) <= 1e-12*math.Abs(want.Checksum)) {
					t.Errorf("%q has shape %v and checksum %v, want %+v", name, a.Shape, sum, want)
				}
			}
		})
	}
}
