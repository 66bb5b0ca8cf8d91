package engine

import (
	"fmt"
	"slices"

	"gokernel/internal/device/shapes"
	"gokernel/internal/dtype"
	"gokernel/internal/units"
)

// Findings are what a rehearsal has shown.
type Findings struct {
	Device, Host Demand
	// Unusable is why the CPU stood in for a GPU that is there, or nil.
	Unusable error
	// Reads are the lines that read a tensor's values, and Unsaved the files that were not written.
	Reads   []Origin
	Unsaved []string
	// ReadExtrapolated says that a value was read that stands for those of skipped iterations too.
	ReadExtrapolated bool
	// Emptied is the first line that made an empty tensor after values had been read, perhaps for its size.
	Emptied Origin
	Made    uint64 // see Mark
	// Partial says that work which may add to the peak was neither run nor extrapolated.
	Partial bool
}

// Demand is what a rehearsal asked of one device.
type Demand struct {
	Device string
	OnGPU  bool

	Before, Peak int64  // allocated, the first being part of the second
	Line         Origin // whose allocation reached the peak; zero if none went beyond Before
	ByKind       [kinds]int64
	ByOrigin     map[Origin]int64
	// Needed and Reserved are the most that was reserved, without and with the cache.
	Needed, Reserved int64
	shapes.Overhead

	Room, Limit  int64 // for what is reserved; the limit is 0 if there is none
	Overflowed   bool
	OverflowLine Origin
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

// Slack is what is reserved beyond the peak: rounding, and the cache unless there is no room for one.
func (d *Demand) Slack() int64 {
	if d.Overflowed {
		return d.Needed - d.Peak
	}
	return d.Reserved - d.Peak
}

// Total is the most that the process would hold on a GPU.
func (d *Demand) Total() int64 { return d.Peak + d.Slack() + d.Work + d.Libraries + d.Context }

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
	switch n := len(f.Unsaved); {
	case n == 1:
		notes = append(notes, fmt.Sprintf("%s was not saved.", f.Unsaved[0]))
	case n > 1:
		notes = append(notes, fmt.Sprintf("%s and %d more were not saved.", f.Unsaved[0], n-1))
	}
	return notes
}

// read takes the place of a download: it notes the line, and gives NaNs, or zeros for a type that has none.
func (r *Rehearsal) read(v *Value, dst []byte) {
	var at Origin
	pool := currentPool()
	if pool.origin != nil {
		at = pool.origin()
	}
	if !pool.showing && !slices.Contains(r.findings.Reads, at) {
		r.findings.Reads = append(r.findings.Reads, at)
	}
	if v.dtype.Kind() >= dtype.Float {
		dst[0] = 0xff
		for filled := 1; filled < len(dst); {
			filled += copy(dst[filled:], dst[:filled])
		}
	}
}

// Withhold reports whether the caller is in a rehearsal, and so must not show or save values. If so, it
// computes them as that would. The path is that of the file that is not written, or empty.
func Withhold(path string, values ...*Value) (withheld bool, err error) {
	inRehearsal(func(r *Rehearsal) {
		if withheld = true; path != "" && !slices.Contains(r.findings.Unsaved, path) {
			r.findings.Unsaved = append(r.findings.Unsaved, path)
		}
		for _, v := range values {
			if err == nil {
				err = v.ensureComputed()
			}
		}
	})
	return withheld, err
}
