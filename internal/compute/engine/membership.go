package engine

import (
	"context"
	"runtime/pprof"
	"unsafe"

	"github.com/petermattis/goid"
)

// A membership is a goroutine and all that descend from it. Profiler labels are the one thing that a
// goroutine inherits. The runtime promises to keep these two functions, through which they can be read.
type membership struct {
	founder        int64
	label, earlier unsafe.Pointer
}

//go:linkname profilerLabel runtime/pprof.runtime_getProfLabel
func profilerLabel() unsafe.Pointer

//go:linkname setProfilerLabel runtime/pprof.runtime_setProfLabel
func setProfilerLabel(unsafe.Pointer)

func newMembership() membership {
	earlier := profilerLabel()
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("gokernel", "estimate")))
	return membership{goid.Get(), profilerLabel(), earlier}
}

func (m *membership) includesCaller() bool {
	return profilerLabel() == m.label || goid.Get() == m.founder
}

// disband is called by the founder.
func (m *membership) disband() { setProfilerLabel(m.earlier) }
