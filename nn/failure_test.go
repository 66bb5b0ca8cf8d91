package nn_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/internal/units"
	"gokernel/nn"
	"gokernel/tensor"
)

// newUnrolled has a step with every stage: convolutions, statistics, checkpoints that are replayed, and a first update.
func newUnrolled(side int) (model nn.Sequence, optimizer *nn.Optimizer, loss func() T) {
	tensor.Seed(4)
	model = nn.Sequential(nn.Conv2d(1, 2, 1), nn.BatchNorm2d(2), nn.ReLU(), nn.ConvTranspose2d(2, 1, 1))
	y := computed(func() T { return tensor.Randn(1, 1, side, side) })
	return model, nn.SGD(model, 0.1, nn.Momentum(0.9)), func() T {
		x := y
		for range 2 {
			x = tensor.Checkpoint(func() T { return x.Add(model.Forward(x)) })
		}
		return nn.MSE(model.Forward(x), y)
	}
}

// failAtEveryStage has attempt get further each time, until it reports that it took the step.
func failAtEveryStage(t *testing.T, side int, attempt func(stage int, take func()) (taken bool)) {
	t.Helper()
	scoped(t, func() {
		model, optimizer, loss := newUnrolled(side)
		before, allocated, stage := weights(model), gpumem.Allocated(), 0
		for ; !attempt(stage, func() { step(optimizer, loss) }); stage++ {
			if !same(before, weights(model)) || gpumem.Allocated() != allocated {
				t.Fatalf("stage %d left something behind", stage)
			}
		}
		_, calm, calmLoss := newUnrolled(side)
		step(calm, calmLoss)
		for range 2 {
			if got, want := step(optimizer, loss), step(calm, calmLoss); stage < 4 || !near(got, want, 1e-5) {
				t.Errorf("after %d failures the loss is %v, and should be %v", stage, got, want)
			}
		}
	})
}

func TestAnInterruptAtAnyStageChangesNothing(t *testing.T) {
	failAtEveryStage(t, 8, func(polls int, take func()) (taken bool) {
		var exited sync.WaitGroup
		exited.Go(func() {
			pool, _ := engine.OpenPool(nil)
			defer pool.Close()
			pool.OnPoll(func() {
				if polls--; polls < 0 {
					runtime.Goexit()
				}
			})
			take()
			taken = true
		})
		exited.Wait()
		return taken
	})
}

func TestRunningOutOfMemoryAtAnyStageChangesNothing(t *testing.T) {
	failAtEveryStage(t, 512, func(stage int, take func()) bool {
		var failure any
		gpumem.EmptyCache()
		limited(t, gpumem.Reserved()+int64(stage)*2*units.MiB, func() { failure = panicOf(take) })
		if err, _ := failure.(error); failure != nil && !errors.Is(err, gpumem.ErrOutOfMemory) {
			t.Fatal(failure)
		}
		return failure == nil
	})
}
