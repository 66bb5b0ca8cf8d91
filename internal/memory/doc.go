// Package memory has the figures of a device's memory, and every policy about it.
//
// A Heap hands out blocks from the caching allocator in package alloc, and knows which line of the
// notebook each belongs to. The policies say when to do what, and an Owner, which is the engine, does it:
//
//	When                        What                                 Where
//	a request fails             collect, empty the caches, retry     Heap.WithRoom
//	it fails again              spill, if the mode covers it         SpillPolicy
//	a value must be evicted     the one that will wait longest       Use.Distance
//	a spilled value is used     fetch those that come after it       Sequence
//	memory has grown            collect                              Pacer
//	a loop keeps growing        warn, once                           Growth
//	a cell ends                 collect; after a failure, empty too  AfterCell
//	no cell has run for a time  collect and empty; later, park       Idle
package memory

import (
	"context"
	"time"
)

// An Owner has the values that live in some heaps.
type Owner interface {
	// Collect frees the values that the program can no longer reach.
	Collect()
	// SkipCollection stands for Collect when the caller has found every live value reachable.
	SkipCollection()
	// EndPressure stops the spilling that a cell has begun.
	EndPressure()
	// EmptyCache gives back the memory that no value uses, and the host's copies of values that are on the device.
	EmptyCache()
	// Park moves the values to the host and gives the device back, unless it was used within the last idle.
	Park(ctx context.Context, idle time.Duration) (parked bool, err error)

	// LiveBytes is what all values take, wherever they are.
	LiveBytes() int64
	// Describe reports on the main device.
	Describe() (Report, error)
	// MainHeap is the main device's heap, or nil if no tensor has needed one yet.
	MainHeap() *Heap
	// Kept is what the main device's values take, whether they are on it or parked. KeptByOrigin breaks it down.
	Kept() int64
	KeptByOrigin() map[Origin]int64
}
