package tape

import (
	"maps"
	"slices"

	"github.com/petermattis/goid"

	"gokernel/internal/compute/engine"
)

// A Transpose is the backward pass of a linear function, which is the same at every input. It keeps only what
// its rules read, and they are constants. It never changes, so goroutines may share it.
type Transpose struct {
	input   *entry
	entries []*entry // those that lead to the result, from that backwards
}

// Transposed calls f with an alias of x. Its result belongs to the goroutine's pool, which must be open, and may be pending.
func Transposed(f func(*engine.Value) *engine.Value, x *engine.Value) (*Transpose, *engine.Value) {
	pool, _ := engine.OpenPool(nil)
	t, reached := &tape{owner: goid.Get(), engine: engine.Current(), byID: map[uint64]*entry{}, lasting: true}, map[*entry]bool{}
	defer func() {
		for _, e := range t.entries {
			if !reached[e] {
				e.release(pool)
			}
		}
	}()
	result := t.forward(func(aliases []*engine.Value) *engine.Value { return f(aliases[0]) }, []*engine.Value{x})
	transpose := &Transpose{input: t.entries[0]}
	reached[t.byID[result.ID()]] = true
	for _, e := range slices.Backward(t.entries) {
		if !reached[e] {
			continue
		}
		transpose.entries = append(transpose.entries, e)
		for i, input := range e.inputs {
			reached[input] = reached[input] || e.flows[i]
		}
	}
	return transpose, result
}

// Apply passes g back from the result to the input, and gives nil if nothing arrives. It flushes where the
// function did. What it returns belongs to the goroutine's pool, which must be open.
func (t *Transpose) Apply(g *engine.Value) *engine.Value {
	if len(t.entries) == 0 {
		return nil
	}
	pool, _ := engine.OpenPool(nil)
	mark, gradients := pool.Mark(), map[*entry]*engine.Value{t.entries[0]: g}
	engine.Retain(g)
	defer func() { engine.Release(slices.Collect(maps.Values(gradients))...) }()
	for i, e := range t.entries[:len(t.entries)-1] { // the last is the input
		if i > 0 && e.made.Flushes != t.entries[i-1].made.Flushes {
			compute(pool, slices.Collect(maps.Values(gradients)))
		}
		for j, input := range e.inputs {
			if e.flows[j] {
				total := e.addedTo(gradients[input], gradients[e], j)
				engine.Retain(total)
				engine.Release(gradients[input])
				gradients[input] = total
			}
		}
		engine.Release(gradients[e])
		delete(gradients, e)
		pool.Drain(mark)
	}
	pool.Drain(mark, gradients[t.input])
	return gradients[t.input]
}

func compute(pool *engine.Pool, values []*engine.Value) {
	pool.Exchange(values, nil)
	defer pool.Exchange(nil, values)
	(&pass{pool: pool}).flush()
}

// Constants lists what t keeps.
func (t *Transpose) Constants() (constants []*engine.Value) {
	for _, e := range t.entries {
		constants = append(append(constants, e.kept.Inputs...), e.kept.Result)
	}
	return slices.DeleteFunc(constants, func(v *engine.Value) bool { return v == nil })
}
