package engine

import (
	"fmt"
	"slices"

	"gokernel/internal/dtype"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

// Findings are what an estimate has shown.
type Findings struct {
	Device, Host memory.Demand
	// Unusable is why the CPU stood in for a GPU that is there, or nil.
	Unusable error
	// Reads are the lines that read a tensor's values, and Unsaved the files that were not written.
	Reads   []memory.Origin
	Unsaved []string
	// ReadExtrapolated says that a value was read that stands for those of skipped iterations too.
	ReadExtrapolated bool
	// Emptied is the first line that made an empty tensor after values had been read, perhaps for its size.
	Emptied memory.Origin
	Made    uint64 // see Mark
	masked  bool   // see NoteMask
	// Untraced says that a goroutine computed for real, and that it could not be told whether the estimate had started it.
	Untraced bool
	// Partial says that work which may add to the peak was neither run nor extrapolated.
	Partial bool

	// Moved is the bytes that spilling has copied either way. Without Fork.Spill, that is only what came back.
	Moved int64
	// HostRoom, unless it is 0, is the host's share, which could take no more when the device overflowed.
	HostRoom int64
	// NeedsSpillOn says that the real engine's mode would not have spilled as this one did.
	NeedsSpillOn bool

	// Spilling is what all that comes to. An Estimator sets it.
	Spilling memory.Prospect
}

// Fits reports whether the same work could be done now, on the device that is in use.
func (f *Findings) Fits() bool {
	return !f.Device.Overflowed && f.Device.Needed <= f.Device.Room && f.HostFits()
}

// HostFits reports whether the host has room for the copies on it.
func (f *Findings) HostFits() bool {
	if f.Host.Overflowed || f.Device.OnGPU || f.Host.Peak == f.Host.Before {
		return !f.Host.Overflowed
	}
	return f.Host.Peak-f.Host.Before+min(f.Device.Needed, f.Device.Room) <= f.Device.Room
}

// Prospect is what can be said of spilling without a trial of it.
func (f *Findings) Prospect() memory.Prospect {
	switch d := &f.Device; {
	case f.Fits():
		return memory.Prospect{Outcome: memory.Unneeded, Moved: f.Moved}
	case f.Host.Overflowed, !d.OnGPU && !d.Limited():
		return memory.Prospect{Outcome: memory.NoHostLeft}
	}
	return memory.Prospect{Outcome: memory.Untried, Moved: memory.Unknown, EachIteration: memory.Unknown}
}

// Notes says which figures are defaults, and what has not been done.
func (f *Findings) Notes() (notes []string) {
	if f.Unusable != nil {
		notes = append(notes, fmt.Sprintf("The estimate is for the CPU, because %v.", f.Unusable))
	}
	if !f.Device.OnGPU {
		notes = append(notes, "No GPU is in use. The peak, and whether it fits, are for the CPU; "+
			"the total is for a GPU, with defaults for its context, libraries and work areas.")
	}
	notes = append(notes, f.Device.Defaults...)
	if f.Host.Peak > f.Host.Before {
		notes = append(notes, fmt.Sprintf("Copies on the host take up to %s besides.", units.Format(f.Host.Peak)))
	}
	return append(notes, f.Omissions()...)
}

// Omissions are the notes on what a run would have done otherwise.
func (f *Findings) Omissions() (notes []string) {
	if at := f.Emptied; at.Line > 0 {
		notes = append(notes, fmt.Sprintf("A tensor at In[%d]:%d is empty. If its size came from a tensor's values, which read as 0, the peak may be higher.", at.Cell, at.Line))
	}
	if f.masked {
		notes = append(notes, "Nonzero and MaskedSelect chose every element, so their results may be longer than in a run. "+
			"For exact sizes, call Nonzero in an earlier cell, and IndexSelect here.")
	}
	if f.Untraced {
		notes = append(notes, "A goroutine that may have been started in the estimate had changed its profiler labels and lost its parent, so it computed for real.")
	}
	switch n := len(f.Unsaved); {
	case n == 1:
		notes = append(notes, fmt.Sprintf("%s was not saved.", f.Unsaved[0]))
	case n > 1:
		notes = append(notes, fmt.Sprintf("%s and %d more were not saved.", f.Unsaved[0], n-1))
	}
	return notes
}

// read takes the place of a download: it notes the line, and gives NaNs, or zeros for a type that has none.
func (f *Fork) read(p *Pool, v *Value, dst []byte) {
	if at := p.here(); !p.showing && !slices.Contains(f.findings.Reads, at) {
		f.findings.Reads = append(f.findings.Reads, at)
	}
	if v.dtype.Kind() >= dtype.Float {
		dst[0] = 0xff
		for filled := 1; filled < len(dst); {
			filled += copy(dst[filled:], dst[:filled])
		}
	}
}

// HasRead reports whether any tensor's values have been read.
func (f *Fork) HasRead() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.findings.Reads) > 0
}

// NoteMask tells an estimate that a size is an upper bound, for want of a mask's values.
func NoteMask() {
	if f := Current().fork; f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.findings.masked = true
	}
}

func (f *Fork) noteNew(v *Value) {
	f.made, f.values = f.made+uint64(v.bytes())+1, f.values+1
	if v.bytes() == 0 && len(f.findings.Reads) > 0 && f.findings.Emptied.Line == 0 {
		f.findings.Emptied = v.origin
	}
}

func (f *Fork) noteUnsaved(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.findings.Unsaved, path) {
		f.findings.Unsaved = append(f.findings.Unsaved, path)
	}
}
