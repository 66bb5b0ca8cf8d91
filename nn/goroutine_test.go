package nn_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gokernel/nn"
	"gokernel/tensor"
)

func TestAParameterSetFromAnotherPassesItsGradient(t *testing.T) {
	for name, c := range map[string]struct {
		from func(T) T
		want float64
	}{
		"a square":  {T.Square, 3 - 0.25*6},
		"the same":  {func(k T) T { return k }, 3 - 0.25},
		"a Float64": {func(k T) T { return k.To(tensor.Float64).Mul(2) }, 3 - 0.25*2},
	} {
		scoped(t, func() {
			k, derived := nn.NewParam(tensor.Full(3.0, 1)), nn.NewParam(tensor.Zeros(1))
			step(nn.SGD(k, 0.25), func() T {
				derived.Set(c.from(k.Value()))
				return derived.Value().Sum()
			})
			if got, set := k.Value().Item(), derived.Value().Item(); got != c.want || set != c.from(tensor.Full(3.0, 1)).Item() {
				t.Errorf("%s: the parameters are %v and %v", name, got, set)
			}
		})
	}
}

func elsewhere(f func() T) (result T) {
	var other sync.WaitGroup
	other.Go(func() { result = f() })
	other.Wait()
	return result
}

func TestALossFromAnotherGoroutineIsAnError(t *testing.T) {
	scoped(t, func() {
		a, b := nn.NewParam(tensor.Ones(1)), nn.NewParam(tensor.Ones(1))
		optimizer := nn.SGD([]*nn.Param{a, b}, 1)
		for _, other := range []func() T{a.Value, func() T { return a.Value().Mul(2).Exp() }} {
			failure := panicOf(func() { optimizer.Step(func() T { return elsewhere(other).Mul(b.Value()) }) })
			if !strings.Contains(fmt.Sprint(failure), "another goroutine") || b.Value().Item() != 1 {
				t.Errorf("got %v, and b is %v", failure, b.Value())
			}
		}
		before := a.Value()
		step(optimizer, func() T {
			target := elsewhere(func() T { return a.Value().Mul(2).Detach() })
			return target.Add(before).Mul(b.Value())
		})
		if a.Value().Item() != 1 || b.Value().Item() != -2 {
			t.Errorf("with constants, the parameters became %v and %v", a.Value(), b.Value())
		}
	})
}

func TestAGoroutineCanWatchTraining(t *testing.T) {
	scoped(t, func() {
		p := nn.NewParam(tensor.Zeros(64))
		var finished atomic.Bool
		var watcher sync.WaitGroup
		watcher.Go(func() {
			for last := 0.0; !finished.Load(); {
				tensor.Scope(func() T {
					now := p.Value().Float64s()[0]
					if now > last || p.Value().Max().Item() > now {
						t.Errorf("it saw %v after %v", now, last)
					}
					last = now
					return nil
				})
			}
		})
		optimizer := nn.SGD(p, 1)
		for range 3000 {
			step(optimizer, func() T { return p.Value().Sum() })
		}
		finished.Store(true)
		if watcher.Wait(); p.Value().Mean().Item() != -3000 {
			t.Errorf("got %v", p.Value())
		}
	})
}
