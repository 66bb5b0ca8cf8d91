package tensor_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"gokernel/gpumem"
	"gokernel/tensor"
)

const mib = 1 << 20

// assertReleasesEverything runs f in a Scope, after which no byte may be left, with no collection.
func assertReleasesEverything(t *testing.T, f func()) {
	t.Helper()
	gpumem.EmptyCache()
	before := gpumem.Allocated()
	tensor.Scope(func() *tensor.Tensor {
		f()
		return nil
	})
	if after := gpumem.Allocated(); after != before {
		t.Errorf("allocated went from %d to %d", before, after)
	}
}

// peakOf gives the most that f allocates, on top of what there was.
func peakOf(t *testing.T, f func()) (peak int64) {
	t.Helper()
	assertReleasesEverything(t, func() {
		gpumem.ResetPeak()
		before := gpumem.Allocated()
		f()
		peak = gpumem.Peak() - before
	})
	return peak
}

func panicOf(f func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	f()
	return nil
}

func TestAChainGetsMemoryOnlyForItsResult(t *testing.T) {
	peak := peakOf(t, func() {
		tensor.Rand(512, 512).Mul(2).Add(1).Roll(3, 0).Sqrt().PadTo(1024, 1024).Maximum(0.5).Float64s()
	})
	if peak != 4*mib {
		t.Errorf("peak %d, want the result's %d", peak, 4*mib)
	}
}

func TestAReductionOfAChainStoresNoArray(t *testing.T) {
	if peak := peakOf(t, func() { tensor.Rand(2048, 2048).Sub(0.5).Abs().Sum().Item() }); peak > mib {
		t.Errorf("peak %d for a sum over 16 MiB that need never exist", peak)
	}
}

func TestScopeKeepsOnlyItsResult(t *testing.T) {
	assertReleasesEverything(t, func() {
		var leaked *tensor.Tensor
		kept := tensor.Scope(func() *tensor.Tensor {
			leaked = tensor.FromSlice([]float32{1, 2})
			return leaked.Mul(2)
		})
		assertValues(t, kept, tensor.Float32, 2, 4)
		if err := panicOf(func() { leaked.Add(1) }); err == nil || !strings.Contains(err.Error(), "outlived its tensor.Scope") {
			t.Errorf("using a released tensor gave %v", err)
		}
	})
}

func TestScopeReleasesOnAPanic(t *testing.T) {
	assertReleasesEverything(t, func() {
		before := gpumem.Allocated()
		_ = panicOf(func() {
			tensor.Scope(func() *tensor.Tensor { return tensor.FromSlice([]int{1, 2, 3}).Reshape(2, 2) })
		})
		if after := gpumem.Allocated(); after != before {
			t.Errorf("allocated went from %d to %d", before, after)
		}
	})
}

func limitTo(t *testing.T, bytes int64) {
	t.Helper()
	gpumem.EmptyCache()
	if err := gpumem.SetLimit(gpumem.Reserved() + bytes); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = gpumem.SetLimit(0) })
}

func TestALoopWithoutScopeDoesNotRunOutOfMemory(t *testing.T) {
	limitTo(t, 32*mib)
	x := tensor.Zeros(1024, 1024)
	for range 50 {
		x = x.RFFT2().IRFFT2(1024, 1024).Add(1)
	}
	if mean := x.Mean().Item(); mean < 49.99 || mean > 50.01 {
		t.Errorf("mean %v, want 50", mean)
	}
}

func TestOutOfMemoryLeavesEverythingUsable(t *testing.T) {
	limitTo(t, 16*mib)
	assertReleasesEverything(t, func() {
		small := tensor.FromSlice([]float32{1, 2})
		huge := small.Sum().Add(tensor.Zeros(4096, 4096))
		err := panicOf(func() { huge.CPU() })
		if !errors.Is(err, gpumem.ErrOutOfMemory) || !strings.Contains(err.Error(), "64 MiB requested") {
			t.Fatalf("got %v", err)
		}
		if err := panicOf(func() { huge.Sum() }); err == nil || !strings.Contains(err.Error(), "never computed") {
			t.Errorf("using the failed tensor gave %v", err)
		}
		assertValues(t, small.Mul(3), tensor.Float32, 3, 6)
	})
}

func TestARequestBeyondTheMachineIsAnError(t *testing.T) {
	if err := panicOf(func() { tensor.Zeros(1<<20, 1<<20).CPU() }); !errors.Is(err, gpumem.ErrOutOfMemory) {
		t.Errorf("4 TiB gave %v", err)
	}
}

func TestHostCopiesAreCountedApart(t *testing.T) {
	gpumem.EmptyCache()
	before := gpumem.Allocated()
	saved := tensor.Scope(func() *tensor.Tensor { return tensor.Full(2, 1024).CPU() })
	if after := gpumem.Allocated(); after != before {
		t.Errorf("allocated went from %d to %d", before, after)
	}
	assertValues(t, saved.Mul(saved).Sum(), tensor.Float32, 4096)
	assertValues(t, saved.GPU().Add(tensor.Ones(1)).Sum(), tensor.Float32, 3072)
	runtime.KeepAlive(saved)
}
