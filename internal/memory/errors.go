package memory

import (
	"fmt"

	"gokernel/internal/memory/alloc"
	"gokernel/internal/memory/hostmem"
	"gokernel/internal/units"
)

// OutOfMemoryError is a request that could not be met even after collecting and emptying the cache.
type OutOfMemoryError struct {
	Device    string
	OnHost    bool  // for a copy, and not on the main device
	Requested int64 // 0 if it was the driver or a library that needed room
	Allocated int64
	Rounding  int64            // reserved for it on top
	Limit     int64            // 0 unless the limit was what refused it
	Free      int64            // under the limit, or on the device
	ByOrigin  map[Origin]int64 // what was allocated, by the line that made it
	// HostFull says that spilling has stopped, because the host may take no more than the Spilled bytes.
	HostFull bool
	Spilled  int64
}

// Missing is about how much more room the request needed.
func (e *OutOfMemoryError) Missing() int64 { return max(alloc.Footprint(e.Requested)-e.Free, 1) }

func (e *OutOfMemoryError) Error() string {
	request := "CUDA needed room for itself"
	if e.Requested > 0 {
		request = units.Format(e.Requested) + " requested"
	}
	room := units.Format(e.Free) + " free"
	if e.Limit > 0 {
		room += " under the limit of " + units.Format(e.Limit)
	}
	if e.Rounding > e.Allocated/10 && e.Rounding > 2*units.MiB {
		room = fmt.Sprintf("%s allocated, %s lost to rounding up to 2 MiB pages, and %s", units.Format(e.Allocated), units.Format(e.Rounding), room)
	} else if e.Allocated > 0 {
		room = units.Format(e.Allocated) + " allocated and " + room
	}
	if e.HostFull {
		room += fmt.Sprintf("; %s has spilled to the host, which can take no more", units.Format(e.Spilled))
	}
	return fmt.Sprintf("out of memory on %s: %s, with %s", e.Device, request, room)
}

func (e *OutOfMemoryError) Unwrap() error { return alloc.ErrExhausted }

// CheckHeapRoom returns an *OutOfMemoryError for a size that Go's heap could only take by killing the process.
func CheckHeapRoom(bytes int64) error {
	if hostmem.HasRoom(bytes) {
		return nil
	}
	_, free := hostmem.Read()
	return &OutOfMemoryError{Device: "host", OnHost: true, Requested: bytes, Free: free}
}
