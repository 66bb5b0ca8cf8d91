package mirror

import (
	"go/types"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"gokernel/interp/internal/mirror/internal/abi"
)

// mostReceivers is how many dynamic types a CallSite remembers.
const mostReceivers = 16

// A CallSite is one call of an interface's method. It remembers where the method leads for each dynamic type.
type CallSite struct {
	universe  *Universe
	id        methodID
	layout    reflect.Type
	receivers atomic.Pointer[[]receiver]
}

type receiver struct {
	dynamic unsafe.Pointer // the descriptor, which is quicker to compare than a reflect.Type
	owner   *Type
	version *version   // of the owner, for which the rest holds
	method  *forwarder // nil if there is no Target
}

// A Target is an interpreted method with its receiver.
type Target struct {
	// Code is the func value, which takes the receiver first. It is nil if the call must go through [Universe.Method].
	Code     unsafe.Pointer
	Receiver unsafe.Pointer
	// ByValue says that the method takes what Receiver points to.
	ByValue bool
}

// CallSite takes the layout of m's signature.
func (u *Universe) CallSite(m *types.Func, layout reflect.Type) *CallSite {
	s := &CallSite{universe: u, id: idOf(m), layout: layout}
	s.receivers.Store(new([]receiver))
	return s
}

// Resolve finds the method of x, which is not nil.
func (s *CallSite) Resolve(x any) Target {
	f := s.forwarder(x)
	if f == nil {
		return Target{}
	}
	r, addr := f.route.Load(), abi.Word(x)
	for _, h := range r.hops {
		if addr == nil {
			return Target{}
		}
		if addr = unsafe.Add(addr, h.offset); h.pointer {
			addr = *(*unsafe.Pointer)(addr)
		}
	}
	if !r.declared || r.byValue && addr == nil {
		return Target{}
	}
	return Target{*r.code, addr, r.byValue}
}

func (s *CallSite) forwarder(x any) *forwarder {
	dynamic, known := reflect.TypeOf(x), *s.receivers.Load()
	descriptor := abi.Word(dynamic)
	for i := range known {
		if r := &known[i]; r.dynamic == descriptor && (r.owner == nil || r.owner.current.Load() == r.version) {
			return r.method
		}
	}
	r := receiver{dynamic: descriptor, owner: s.universe.owner(dynamic)}
	if r.owner != nil {
		r.version = r.owner.current.Load()
		if f, ok := r.version.methods[s.id].(*forwarder); ok && f.layout == s.layout && passingInInterface(dynamic) == byAddress {
			r.method = f
		}
	}
	if len(known) < mostReceivers {
		s.receivers.Store(new(append(slices.Clip(known), r)))
	}
	return r.method
}
