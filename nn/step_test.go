package nn_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/units"
	"gokernel/nn"
	"gokernel/tensor"
)

// A run is a small training whose every step repeats exactly, also on a GPU.
type run struct {
	net       nn.Sequence
	optimizer *nn.Optimizer
	x         T
}

func newRun(width int) run {
	tensor.Seed(2)
	net := nn.Sequential(nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, width))
	return run{net, nn.Adam(net, 0.01), computed(func() T { return tensor.Randn(8, width) })}
}

func (r run) loss() T { return nn.MSE(r.net.Forward(r.x), r.x) }

func TestAStepThatFailsChangesNothing(t *testing.T) {
	failures := map[string]func(run){
		"panic": func(r run) { panicOf(func() { r.optimizer.Step(func() T { r.loss().Item(); panic("no") }) }) },
		"exit": func(r run) {
			var exited sync.WaitGroup
			exited.Go(func() { r.optimizer.Step(func() T { r.loss(); runtime.Goexit(); return nil }) })
			exited.Wait()
		},
		"not a loss": func(r run) { panicOf(func() { r.optimizer.Step(func() T { return r.net.Forward(r.x) }) }) },
	}
	for name, fail := range failures {
		scoped(t, func() {
			troubled, calm := newRun(16), newRun(16)
			for range 3 {
				before, allocated := weights(troubled.net), gpumem.Allocated()
				if fail(troubled); !same(before, weights(troubled.net)) || gpumem.Allocated() != allocated || nn.Training() {
					t.Errorf("%s: the step left something behind", name)
				}
				step(troubled.optimizer, troubled.loss)
				step(calm.optimizer, calm.loss)
			}
			if !same(weights(troubled.net), weights(calm.net)) {
				t.Errorf("%s: the optimiser's state was changed", name)
			}
		})
	}
}

// Each limit lets the step get further: through the forward pass, the backward pass, and the update with Adam's new state.
func TestAStepThatRunsOutOfMemoryChangesNothing(t *testing.T) {
	scoped(t, func() {
		troubled, calm := newRun(1024), newRun(1024)
		before, allocated, failures := weights(troubled.net), gpumem.Allocated(), 0
		for gpumem.EmptyCache(); ; failures++ {
			var failure any
			limited(t, gpumem.Reserved()+int64(failures)*2*units.MiB, func() { failure = panicOf(func() { step(troubled.optimizer, troubled.loss) }) })
			if failure == nil {
				break
			}
			if err, _ := failure.(error); !errors.Is(err, gpumem.ErrOutOfMemory) {
				t.Fatal(failure)
			}
			if gpumem.EmptyCache(); !same(before, weights(troubled.net)) || gpumem.Allocated() != allocated {
				t.Fatalf("failure %d left something behind", failures)
			}
		}
		step(troubled.optimizer, troubled.loss)
		step(calm.optimizer, calm.loss)
		step(calm.optimizer, calm.loss)
		if failures < 6 || !same(weights(troubled.net), weights(calm.net)) {
			t.Errorf("after %d failures the training took another course", failures)
		}
	})
}

func TestWeightsAreUpdatedInPlaceUnlessTheyAreKept(t *testing.T) {
	scoped(t, func() {
		const bytes = 4 * 4096 * 4096
		layer, x := nn.Linear(4096, 4096, nn.NoBias()), computed(func() T { return tensor.Randn(2, 4096) })
		optimizer, loss := nn.Adam(layer, 0.01), func() T { return nn.MSE(layer.Forward(x), x) }
		step(optimizer, loss)
		gpumem.ResetPeak()
		step(optimizer, loss)
		// The weight, its two averages, its gradient, and cuBLAS's work area.
		if peak, now := gpumem.Peak(), gpumem.Allocated(); peak > 4*bytes+33*units.MiB || now > 3*bytes+units.MiB {
			t.Errorf("the peak is %d and %d bytes stay, for a weight of %d", peak, now, bytes)
		}
		kept := layer.Weight.Value()
		norm := kept.Norm().Item()
		if step(optimizer, loss); kept.Norm().Item() != norm || layer.Weight.Value().Norm().Item() == norm {
			t.Error("a step must give a new weight, and leave the one that was kept")
		}
	})
}

func TestTrainingIsFlatOutsideAnyScope(t *testing.T) {
	r := newRun(64)
	first := r.optimizer.Step(r.loss).Item()
	allocated := gpumem.Allocated()
	for range 200 {
		r.optimizer.Step(r.loss)
	}
	if last := r.optimizer.Step(r.loss).Item(); last > first/100 || gpumem.Allocated() > allocated+64*units.KiB {
		t.Errorf("the loss went from %v to %v, and the memory from %d to %d", first, last, allocated, gpumem.Allocated())
	}
}

func TestOnlyWhatGetsAGradientInTheOptimisersModelChanges(t *testing.T) {
	scoped(t, func() {
		frozen := nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4))
		used, unused, x := nn.Linear(4, 4), nn.Linear(4, 4), tensor.Randn(8, 4)
		detached, ignored := nn.Linear(4, 4), nn.Linear(4, 4)
		others := []nn.Layer{frozen, unused, detached, ignored}
		still, moving := weights(others), weights(used)
		step(nn.AdamW([]any{used, others[1:]}, 0.1), func() T {
			ignored.Forward(x)
			return frozen.Forward(used.Forward(detached.Forward(x).Detach())).Norm()
		})
		if !same(still, weights(others)) || same(moving, weights(used)) {
			t.Error("the wrong parameters changed")
		}
	})
}

func TestAnOptimisersStateFollowsItsModelsPrecision(t *testing.T) {
	scoped(t, func() {
		p := nn.NewParam(tensor.Float64.Ones(1024))
		optimizer, loss := nn.Adam(p, 0.1), func() T { return p.Value().Sum() }
		step(optimizer, loss)
		wide := gpumem.Allocated()
		nn.To(p, tensor.Float32)
		if step(optimizer, loss); wide-gpumem.Allocated() != 3*4*1024 {
			t.Errorf("the memory went from %d to %d", wide, gpumem.Allocated())
		}
	})
}

func TestAnotherGoroutineSeesOnlyWholeSteps(t *testing.T) {
	scoped(t, func() {
		r := newRun(16)
		before := weights(r.net)
		step(r.optimizer, func() T {
			loss := r.loss()
			var other sync.WaitGroup
			other.Go(func() {
				if r.loss().Item(); nn.Training() || !same(before, weights(r.net)) {
					t.Error("it saw the step")
				}
			})
			other.Wait()
			return loss
		})
		if weights(r.net)["1.running_mean"][0] == 0 {
			t.Error("the statistics did not follow")
		}
	})
}

func TestStepsOfSeveralGoroutinesAllCount(t *testing.T) {
	scoped(t, func() {
		p := nn.NewParam(tensor.Zeros())
		optimizer := nn.SGD(p, 1)
		var running sync.WaitGroup
		for range 4 {
			running.Go(func() {
				for range 50 {
					step(optimizer, p.Value)
				}
			})
		}
		if running.Wait(); p.Value().Item() != -200 {
			t.Errorf("200 steps of −1 gave %v", p.Value())
		}
	})
}
