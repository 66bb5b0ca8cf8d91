package memory

import "gokernel/internal/memory/alloc"

// Usage is what a device reports of its memory, in bytes.
type Usage struct {
	Total, Free int64
	Open        bool  // whether a context is open
	Context     int64 // as measured when it opened
	Libraries   int64 // compiled kernels, and the libraries' plans and handles, as measured when each was made
	Process     int64 // NVML's figure for this process, if ProcessKnown
	// ProcessKnown is false without NVML, and where it hides process ids, as in some containers.
	ProcessKnown bool
	Used         int64 // what all processes hold on a GPU
	// Processes are the others on a GPU, the largest first, as far as they can be told from this one.
	Processes []Process
}

// Report is everything that is known of the main device's memory at one moment.
type Report struct {
	Device, Model string
	alloc.Stats
	Usage
	Host, Parked int64 // allocated to host copies, and to values that wait on the host
	Backups      int64 // on the host, of values that are on the device
	Spill        SpillPolicy
	// Spilled and Fetched are all that spilling has moved to the host, and back.
	Spilled, Fetched int64
}

// Available is how much more tensors could take: what is free on the device or cached, within the limit.
func (r Report) Available() int64 {
	available := r.Free + r.Cached
	if r.Limit > 0 {
		available = min(available, r.Limit-r.Reserved+r.Cached)
	}
	return available
}

// WouldSpill reports whether tensors would spill once they had taken all that is Available.
func (r Report) WouldSpill() bool {
	refusal := alloc.ErrExhausted
	if r.Limit > 0 && r.Limit-r.Reserved <= r.Free {
		refusal = alloc.ErrLimit
	}
	return r.Spill.Covers(refusal, r.Device == "cpu")
}

// Own is what this process is known to hold on the device.
func (r Report) Own() int64 { return r.Reserved + r.Libraries + r.Context }

// Others is what other processes hold on a GPU.
func (r Report) Others() int64 {
	if r.ProcessKnown {
		return max(r.Used-r.Process, 0)
	}
	return max(r.Used-r.Own(), 0)
}
