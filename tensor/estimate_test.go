package tensor_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/tensor"
)

func ExampleEstimate() {
	gpumem.EmptyCache()
	held := gpumem.Allocated()
	e := tensor.Estimate(func() *tensor.Tensor { return tensor.Rand(1<<20, 1<<20).Sqrt() })
	fmt.Println((e.Peak-held)>>40, "TiB; fits:", e.Fits)
	// Output: 4 TiB; fits: false
}

func TestEstimateAgreesWithARunAndLeavesTensorsAlone(t *testing.T) {
	tensor.Seed(1)
	want := tensor.Rand(4).Float64s()
	tensor.Seed(1)
	pending := tensor.Ones(128, 128).Mul(3)
	var kept *tensor.Tensor
	work := func() *tensor.Tensor {
		_, grads := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
			return p[0].MatMul(p[0]).Tanh().MatMul(p[0].Add(tensor.Rand(128))).Sum()
		}, pending)
		kept = grads[0]
		return kept
	}
	gpumem.EmptyCache()
	e := tensor.Estimate(work)
	if sum := e.Parameters + e.Activations + e.Gradients + e.WorkAreas; sum != e.Peak || e.Gradients == 0 || e.Activations == 0 || !e.Fits {
		t.Errorf("the estimate is %+v", e)
	}
	func() {
		defer func() {
			if err, _ := recover().(error); !errors.Is(err, engine.ErrEstimated) {
				t.Errorf("using a tensor of the estimate gave %v", err)
			}
		}()
		kept.Sum()
	}()
	if got := tensor.Rand(4).Float64s(); !slices.Equal(got, want) {
		t.Errorf("the random numbers have moved on to %v", got)
	}
	gpumem.EmptyCache()
	gpumem.ResetPeak()
	tensor.Scope(work).Float64s()
	if peak := gpumem.Peak(); peak != e.Peak {
		t.Errorf("estimated %d, measured %d", e.Peak, peak)
	}
	if got := pending.Mean().Item(); got != 3 {
		t.Errorf("an older tensor has the mean %v", got)
	}
}

func TestOnlyTheGoroutinesOfAnEstimateAreInIt(t *testing.T) {
	x := tensor.Full(2, 64)
	requests, answers := make(chan bool), make(chan float64)
	go func() {
		for range requests {
			answers <- x.Add(1).Mean().Item()
		}
	}()
	defer close(requests)
	tensor.Estimate(func() *tensor.Tensor {
		var inside float64
		var group sync.WaitGroup
		group.Go(func() { inside = x.Add(1).Mean().Item() })
		requests <- true
		outside := <-answers
		if group.Wait(); !math.IsNaN(inside) || outside != 3 {
			t.Errorf("its own goroutine read %v, and an older one %v", inside, outside)
		}
		return nil
	})
}

func TestAPanicEndsAnEstimate(t *testing.T) {
	func() {
		defer func() { _ = recover() }()
		tensor.Estimate(func() *tensor.Tensor { return tensor.Ones(2).Add(tensor.Ones(3)) })
		t.Error("it did not panic")
	}()
	if got := tensor.Ones(2).Sum().Item(); got != 2 {
		t.Errorf("afterwards a sum is %v", got)
	}
}

func TestEstimateCountsALargeScattersWorkArea(t *testing.T) {
	work := func() *tensor.Tensor {
		return tensor.Zeros(9000).IndexAdd(0, tensor.RandInt(0, 9000, 600000), tensor.Rand(600000))
	}
	gpumem.EmptyCache()
	e := tensor.Estimate(work)
	gpumem.ResetPeak()
	tensor.Scope(work).Float64s()
	if peak := gpumem.Peak(); peak != e.Peak {
		t.Errorf("estimated %d, measured %d", e.Peak, peak)
	}
}
