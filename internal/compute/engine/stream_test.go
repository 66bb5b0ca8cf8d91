package engine

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"gokernel/internal/device"
	"gokernel/internal/device/cpu"
	"gokernel/internal/dtype"
)

// remoteBackend is, like a GPU, not known to have memory that the host can write.
type remoteBackend struct{ cpu.Backend }

func (remoteBackend) Traits() device.Traits {
	return device.Traits{Name: "remote", Rates: cpu.Backend{}.Traits().Rates}
}

func TestProduceHoldsOnlyTheValue(t *testing.T) {
	want := bytes.Repeat([]byte{1, 2, 3}, 1<<20)
	failure := errors.New("truncated")

	for _, b := range []device.Backend{cpu.Backend{}, remoteBackend{}} {
		e := enter(t, b).engine
		parked := e.parking.heap.Stats().Reserved
		if _, err := Produce(dtype.Uint8, []int{len(want)}, func([]byte) error { return failure }); !errors.Is(err, failure) {
			t.Errorf("%T: got error %v", b, err)
		}
		if held := e.main.heap.Stats().Allocated; held != 0 {
			t.Errorf("%T: a failure holds %d bytes", b, held)
		}

		v, err := Produce(dtype.Uint8, []int{len(want)}, func(dst []byte) error {
			Current().Collect() // the engine is not locked, and leaves dst alone
			copy(dst, want)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(NewReader(v)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%T: read back %d other bytes, with error %v", b, len(got), err)
		}
		if peak, staged := e.main.heap.Stats().Peak, e.parking.heap.Stats().Reserved-parked; peak != int64(len(want)) || staged > 0 {
			t.Errorf("%T: the peak is %d for %d bytes, and %d are still staged", b, peak, len(want), staged)
		}
	}
}
