package alloc

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"gokernel/internal/units"
)

// countingSource hands out addresses that never repeat.
type countingSource struct {
	capacity, mapped int64
	next             Address
	maps             int
}

func (s *countingSource) Map(bytes int64) (Address, error) {
	if s.mapped+bytes > s.capacity {
		return 0, ErrExhausted
	}
	s.mapped += bytes
	s.maps++
	s.next += Address(bytes)
	return s.next - Address(bytes) + pageSize, nil
}

func (s *countingSource) Unmap(_ Address, bytes int64) { s.mapped -= bytes }

func mustAllocate(t *testing.T, a *Allocator, bytes int64) Block {
	t.Helper()
	block, err := a.Allocate(bytes)
	if err != nil {
		t.Fatal(err)
	}
	return block
}

func assertFigures(t *testing.T, a *Allocator, allocated, reserved int64) {
	t.Helper()
	if s := a.Stats(); s.Allocated != allocated || s.Reserved != reserved {
		t.Errorf("allocated %d and reserved %d, want %d and %d", s.Allocated, s.Reserved, allocated, reserved)
	}
}

func TestSmallBlocksShareASlab(t *testing.T) {
	a := New(&countingSource{capacity: units.GiB})
	first, second := mustAllocate(t, a, 16384), mustAllocate(t, a, 1)
	assertFigures(t, a, 16384+512, 2*units.MiB)
	a.Free(first)
	a.Free(second)
	assertFigures(t, a, 0, 2*units.MiB)
	a.EmptyCache()
	assertFigures(t, a, 0, 0)
}

func TestNothingSmallPinsSomethingBig(t *testing.T) {
	a := New(&countingSource{capacity: 4 * units.GiB})
	a.Free(mustAllocate(t, a, units.GiB))
	mustAllocate(t, a, 100)
	mustAllocate(t, a, 3*units.MiB)
	a.EmptyCache()
	assertFigures(t, a, 512+3*units.MiB, 6*units.MiB)
}

func TestALoopReachesTheSourceOnlyAtFirst(t *testing.T) {
	source := &countingSource{capacity: 4 * units.GiB}
	a := New(source)
	for range 100 {
		a.Free(mustAllocate(t, a, 500*units.MiB))
		a.Free(mustAllocate(t, a, 400*units.MiB))
	}
	if source.maps != 2 {
		t.Errorf("%d mappings, want 2", source.maps)
	}
}

func TestEverNewSizesDoNotPileUp(t *testing.T) {
	a := New(&countingSource{capacity: units.TiB})
	for size := int64(2); size <= 200; size += 2 {
		a.Free(mustAllocate(t, a, size*units.MiB))
	}
	if reserved := a.Stats().Reserved; reserved > 400*units.MiB {
		t.Errorf("%s reserved for blocks of at most 200 MiB", units.Format(reserved))
	}
}

func TestTheCacheIsGivenBackBeforeARequestFails(t *testing.T) {
	a := New(&countingSource{capacity: 100 * units.MiB})
	a.Free(mustAllocate(t, a, 60*units.MiB))
	mustAllocate(t, a, 70*units.MiB)
	if _, err := a.Allocate(40 * units.MiB); !errors.Is(err, ErrExhausted) || errors.Is(err, ErrLimit) {
		t.Errorf("got %v", err)
	}
	if err := a.SetLimit(68 * units.MiB); err == nil {
		t.Error("a limit below what is live was accepted")
	}
}

func TestRandomSizesUnderALimit(t *testing.T) {
	const limit = 8 * units.GiB
	source := &countingSource{capacity: units.TiB}
	a, r := New(source), rand.New(rand.NewPCG(1, 2))
	if err := a.SetLimit(limit); err != nil {
		t.Fatal(err)
	}
	var live []Block
	for range 10000 {
		if len(live) > 0 && r.IntN(100) < 45 {
			i := r.IntN(len(live))
			a.Free(live[i])
			live[i], live = live[len(live)-1], live[:len(live)-1]
			continue
		}
		bytes := int64(units.KiB) << r.IntN(20)
		bytes += r.Int64N(bytes)
		block, err := a.Allocate(bytes)
		if stats := a.Stats(); err != nil && stats.Allocated+bytes < limit*9/10 || stats.Reserved > limit || stats.Reserved != source.mapped {
			t.Fatalf("a request of %d gave %v, with %+v and %d mapped", bytes, err, stats, source.mapped)
		}
		if err != nil {
			continue
		}
		for _, other := range live {
			if block.Address < other.Address+Address(other.Bytes) && other.Address < block.Address+Address(block.Bytes) {
				t.Fatalf("%+v overlaps %+v", block, other)
			}
		}
		live = append(live, block)
	}
	for _, block := range live {
		a.Free(block)
	}
	a.EmptyCache()
	assertFigures(t, a, 0, 0)
}

// A slowSource lets other goroutines ask while it maps.
type slowSource struct{ countingSource }

func (s *slowSource) Map(bytes int64) (Address, error) {
	time.Sleep(10 * time.Millisecond)
	return s.countingSource.Map(bytes)
}

func TestSimultaneousRequestsShareANewSlab(t *testing.T) {
	a := New(&slowSource{countingSource{capacity: units.GiB}})
	var asking sync.WaitGroup
	for range 4 {
		asking.Go(func() { _, _ = a.Allocate(granule) })
	}
	asking.Wait()
	assertFigures(t, a, 4*granule, pageSize)
}
