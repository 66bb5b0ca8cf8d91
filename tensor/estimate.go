package tensor

import (
	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
)

// MemoryEstimate is the memory that some work would take, in bytes.
type MemoryEstimate struct {
	// Peak is what gpumem.Peak would measure. It includes the tensors that exist already.
	Peak int64
	// These add up to Peak. Activations are all tensors of no other kind.
	Parameters, Activations, Gradients, OptimizerState, WorkAreas int64
	// Total is the most that the process would hold on a GPU: Peak, rounding, the cache, Libraries and Context.
	Total, Libraries, Context int64
	// Fits reports whether the work could be done now, in the free memory of the device and under its limit.
	Fits bool
	// FitsWithSpill reports whether it could be done under %spill on. For work that does not fit, only a notebook can tell.
	FitsWithSpill bool
	// MovedPerIteration is what spilling would then copy, both ways, in an iteration of the loop that moves most.
	// It is -1 if that is not known.
	MovedPerIteration int64
	// Partial reports that some work was neither run nor extrapolated, so that the figures are lower bounds.
	Partial bool
	// Notes are sentences on what the figures rest on: defaults, values that were read, loops that were cut short.
	Notes []string
}

// Estimate runs f as [Scope] does, and computes its result, but on shapes alone: it needs no GPU, does no
// arithmetic and takes no tensor memory. Inside, every element reads as NaN, and no tensor file is saved.
//
// Existing tensors, the weights and optimisers of package nn, and the random seed are left as they were.
// A tensor that f makes cannot be used afterwards. The goroutines that f starts are part of the
// estimate, and it must wait for them; all others go on with real tensors, but must leave alone a model that f trains.
//
// In a notebook, what f assigns is taken back, its loops are cut short and its branches on values are tried
// both ways, as under %%estimate. In a compiled program none of that can be done,
// so give f a few iterations, and no loop that only a value ends.
func Estimate(f func() *Tensor) (estimate MemoryEstimate) {
	if f == nil {
		panic(misuse("Estimate", "the function is nil"))
	}
	findings, notes := engine.Estimate(func() {
		Scope(func() *Tensor {
			if result := Scope(f); result != nil {
				must(result, engine.Compute(result.value("Estimate")))
			}
			return nil
		})
	})
	d := &findings.Device
	return MemoryEstimate{
		Peak: d.Peak, Parameters: d.ByKind[memory.Parameter], Activations: d.ByKind[memory.Activation],
		Gradients: d.ByKind[memory.Gradient], OptimizerState: d.ByKind[memory.OptimiserState], WorkAreas: d.ByKind[memory.WorkArea],
		Total: d.Total(), Libraries: d.Libraries, Context: d.Context, Fits: findings.Fits(), Partial: findings.Partial, Notes: notes,
		FitsWithSpill: findings.Spilling.Fits(), MovedPerIteration: findings.Spilling.EachIteration,
	}
}
