package cuda

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ptxVariable asks for PTX in place of machine code, as in compute_80.
const ptxVariable = "GOKERNEL_PTX"

// Compute capabilities at which the libraries' support starts or ends.
const (
	turing    = 75  // the oldest in CUDA 13
	blackwell = 100 // the first that CUDA 12.0 does not know
)

// majorVersions are the CUDA releases that are supported, newest first.
var majorVersions = []int{13, 12}

// A Target is a card with its driver. Libraries are chosen, and kernels compiled, for one.
type Target struct {
	// Major is the newest major version of CUDA that the driver runs.
	Major int
	// Capability is the card's compute capability, such as 90 for 9.0.
	Capability int
	// PTX, unless it is 0, asks for PTX for that capability at most, even where machine code is possible.
	PTX int
}

func newTarget(major, capability int) (Target, error) {
	t := Target{Major: major, Capability: capability}
	if text := os.Getenv(ptxVariable); text != "" {
		digits, isPTX := strings.CutPrefix(text, "compute_")
		t.PTX, _ = strconv.Atoi(digits)
		if !isPTX || t.PTX <= 0 {
			return t, fmt.Errorf("%s is %q: write an architecture such as compute_80", ptxVariable, text)
		}
	}
	return t, nil
}

// String can be part of a file's name, and differs for targets that cannot share compiled kernels.
func (t Target) String() string {
	name := fmt.Sprintf("cuda%d.sm_%d", t.Major, t.Capability)
	if t.PTX != 0 {
		name += fmt.Sprint(".compute_", t.PTX)
	}
	return name
}

// majors lists the CUDA releases that the target can use, newest first.
func (t Target) majors() []int {
	return slices.DeleteFunc(slices.Clone(majorVersions), func(major int) bool { return t.objection(major) != nil })
}

// objection says why the target cannot use a library of some CUDA release, if it cannot.
func (t Target) objection(major int) error {
	switch {
	case major > t.Major:
		return fmt.Errorf("is for CUDA %d, and the driver runs %d at most", major, t.Major)
	case major >= 13 && t.Capability < turing:
		return fmt.Errorf("is for CUDA %d, which has dropped this card (sm_%d)", major, t.Capability)
	case !slices.Contains(majorVersions, major):
		return fmt.Errorf("is for CUDA %d, which is not supported", major)
	}
	return nil
}
