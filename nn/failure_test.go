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

// A trainer makes a model afresh, and a function that takes one step.
type trainer func() (model any, step func() T)

// unrolled has a step with every stage: convolutions, statistics, checkpoints that are replayed, and a first update.
func unrolled(side, batches int, options ...nn.Option) trainer {
	return func() (any, func() T) {
		tensor.Seed(4)
		model := nn.Sequential(nn.Conv2d(1, 2, 1), nn.BatchNorm2d(2), nn.ReLU(), nn.ConvTranspose2d(2, 1, 1))
		y, optimizer := computed(func() T { return tensor.Randn(1, 1, side, side) }), nn.SGD(model, 0.1, append(options, nn.Momentum(0.9))...)
		return model, func() T {
			return optimizer.StepBatches(batches, func(batch int) T {
				x := y
				for range 2 {
					x = tensor.Checkpoint(func() T { return x.Add(model.Forward(x)) })
				}
				return nn.MSE(model.Forward(x), y.Add(batch))
			})
		}
	}
}

// descending has L-BFGS with a history, whose step needs more memory as it goes.
func descending(n int) trainer {
	return func() (any, func() T) {
		p, calls := ownParam(n), nn.NewBuffer(tensor.Zeros())
		optimizer := nn.LBFGS(p, 1, nn.MaxIter(2), nn.HistorySize(2))
		take := func() T {
			return optimizer.StepBatches(2, func(batch int) T {
				calls.Set(calls.Value().Add(1))
				return p.Value().Sub(batch).Square().Mul(tensor.Linspace(1, 9, n)).Sum()
			})
		}
		lossOf(take)
		return []any{p, calls}, take
	}
}

func lossOf(take func() T) (loss float64) {
	tensor.Scope(func() T {
		loss = take().Item()
		return nil
	})
	return loss
}

// failAtEveryStage has attempt get further each time, until it reports that it took the step.
func failAtEveryStage(t *testing.T, trainers []trainer, attempt func(stage int, take func()) (taken bool)) {
	t.Helper()
	for i, start := range trainers {
		scoped(t, func() {
			model, take := start()
			before, allocated, stage := weights(model), gpumem.Allocated(), 0
			for ; !attempt(stage, func() { lossOf(take) }); stage++ {
				if !same(before, weights(model)) || gpumem.Allocated() != allocated {
					t.Fatalf("trainer %d: stage %d left something behind", i, stage)
				}
			}
			_, calm := start()
			lossOf(calm)
			for range 2 {
				if got, want := lossOf(take), lossOf(calm); stage < 4 || !near(got, want, 1e-5) {
					t.Errorf("trainer %d: after %d failures the loss is %v, and should be %v", i, stage, got, want)
				}
			}
		})
	}
}

func TestAnInterruptAtAnyStageChangesNothing(t *testing.T) {
	failAtEveryStage(t, []trainer{unrolled(8, 1), unrolled(8, 2, nn.ClipNorm(0.1)), descending(8)}, func(polls int, take func()) (taken bool) {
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
	failAtEveryStage(t, []trainer{unrolled(512, 1), descending(1 << 18)}, func(stage int, take func()) bool {
		var failure any
		gpumem.EmptyCache()
		limited(t, gpumem.Reserved()+int64(stage)*2*units.MiB, func() { failure = panicOf(take) })
		if err, _ := failure.(error); failure != nil && !errors.Is(err, gpumem.ErrOutOfMemory) {
			t.Fatal(failure)
		}
		return failure == nil
	})
}
