package engine

import (
	"context"
	"errors"
	"testing"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

// ofArrays has an input and a result of arrayBytes each.
var ofArrays = device.Factorisation{Method: device.Cholesky, Type: dtype.Float64, Batch: arrayLength, M: 1, N: 1}

// A copying back end has a factorisation that copies its input through its work area, and then ends as the test says.
type copying struct {
	device.Backend
	end func() error
}

func (c *copying) Factorise(device.Factorisation) (device.Step, error) {
	return device.Step{WorkBytes: arrayBytes, Run: func(_ context.Context, l *device.Launch) error {
		bytes := make([]byte, arrayBytes)
		return errors.Join(c.Download(bytes, l.Buffers[0]), c.Upload(l.Work, bytes), c.Download(bytes, l.Work), c.Upload(l.Buffers[1], bytes), c.end())
	}}, nil
}

func computedArray(t *testing.T, pool *Pool, element int64) *Value {
	mark, v := pool.Mark(), Convert(filled(arrayLength, element), dtype.Float64)
	if err := Compute(v); err != nil {
		t.Fatal(err)
	}
	pool.Drain(mark, v)
	return v
}

func assertArrays(t *testing.T, count int64) {
	t.Helper()
	if stats, _ := Current().Stats(); stats.Allocated != count*arrayBytes {
		t.Errorf("%d bytes are allocated, want %d arrays", stats.Allocated, count)
	}
}

func TestAFactorisationKeepsOnlyItsResults(t *testing.T) {
	s, pool := start(t)
	c := &copying{Backend: s.Backend}
	s.Backend = c
	x := computedArray(t, pool, 7)
	for _, want := range []error{device.ErrImprecise, device.Breakdown(3), nil} {
		assertArrays(t, 1)
		c.end = func() error { return want }
		if _, err := Factorise(ofArrays, []int{arrayLength}, Reshape(x, []int{arrayLength, 1, 1})); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	assertArrays(t, 2)
	if stats, _ := Current().Stats(); stats.Peak != 3*arrayBytes {
		t.Errorf("the peak is %d: a reshaped input needs no copy", stats.Peak)
	}
}

func TestAFactorisationFetchesItsInputAndEvictsOthers(t *testing.T) {
	c, pool := startOnCard(t, 4)
	c.Backend = &copying{c.Backend, func() error { return nil }}
	var arrays []*Value
	for i := range int64(8) {
		arrays = append(arrays, computedArray(t, pool, i))
	}
	for i, x := range arrays {
		results, err := Factorise(ofArrays, []int{arrayLength}, x)
		if err != nil {
			t.Fatal(err)
		}
		assertAll(t, Convert(results[0], dtype.Int64), int64(i))
	}
}

func TestAnInterruptLeavesAFactorisationBehind(t *testing.T) {
	s, pool := start(t)
	g := &gate{reached: make(chan struct{}), opened: make(chan struct{})}
	s.Backend = &copying{s.Backend, func() error {
		close(g.reached)
		<-g.opened
		return nil
	}}
	long := device.Factorisation{Method: device.Cholesky, Type: dtype.Float64, Batch: 1, M: 512, N: 512}
	x := computedArray(t, pool, 7)
	resume := interruptAt(g, pool)
	if _, err := Factorise(long, nil, x); !errors.Is(err, ErrInterrupted) {
		t.Errorf("got %v", err)
	}
	resume()
	pool.Drain(0) // the input is pinned until the library returns
	assertArrays(t, 3)
	close(g.opened)
	untilIdle(Current())
	assertArrays(t, 0)
}
