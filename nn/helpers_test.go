package nn_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/nn"
	"gokernel/tensor"
)

type T = *tensor.Tensor

// scoped runs a test in a Scope, on an empty device whose freed memory is poisoned.
func scoped(t *testing.T, f func()) {
	t.Helper()
	if err := engine.Current().Reset(context.Background()); err != nil {
		t.Fatal(err)
	}
	defer engine.Current().PoisonFreedMemory()()
	tensor.Seed(1)
	tensor.Scope(func() T {
		f()
		return nil
	})
}

// computed returns x once it has memory of its own.
func computed(f func() T) T {
	return tensor.Scope(func() T { return tensor.Scope(f).CPU().GPU() })
}

// weights copies a model's numbers, and leaves nothing referring to its tensors.
func weights(model any) map[string][]float64 {
	numbers := map[string][]float64{}
	tensor.Scope(func() T {
		for name, p := range nn.Params(model) {
			numbers[name] = p.Value().Float64s()
		}
		return nil
	})
	return numbers
}

func same(a, b map[string][]float64) bool { return maps.EqualFunc(a, b, slices.Equal) }

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance*max(1, math.Abs(b)) }

// step takes a step and releases its loss.
func step(o *nn.Optimizer, loss func() T) (value float64) {
	tensor.Scope(func() T {
		value = o.Step(loss).Item()
		return nil
	})
	return value
}

func panicOf(f func()) (failure any) {
	defer func() { failure = recover() }()
	f()
	return nil
}

func wantMisuse(t *testing.T, text string, f func()) {
	t.Helper()
	failure := panicOf(f)
	if _, ok := failure.(*nn.Error); !ok || !strings.Contains(fmt.Sprint(failure), text) {
		t.Errorf("got %v, and want an *nn.Error with %q", failure, text)
	}
}

func limited(t *testing.T, bytes int64, f func()) {
	t.Helper()
	if err := gpumem.SetLimit(bytes); err != nil {
		t.Fatal(err)
	}
	defer gpumem.SetLimit(0) //nolint:errcheck // lifting a limit cannot fail
	f()
}
