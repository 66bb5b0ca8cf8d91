package tape

import (
	"slices"

	"github.com/petermattis/goid"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device/fused"
	"gokernel/internal/memory"
)

// Differentiate calls f with an alias of each parameter, and returns its result, which must be a real
// float of one element, and its gradient by each parameter, which is nil where none arrives. All of them
// belong to the goroutine's pool, and may be pending. Whatever else was made inside is released, also if f panics or exits.
func Differentiate(f func(aliases []*engine.Value) *engine.Value, parameters []*engine.Value) (loss *engine.Value, gradients []*engine.Value) {
	pool, made := engine.OpenPool(nil)
	if made {
		defer pool.Close()
	}
	var results []*engine.Value
	mark := pool.Mark()
	defer func() { pool.Drain(mark, results...) }()

	t := &tape{owner: goid.Get(), engine: engine.Current(), byID: map[uint64]*entry{}}
	defer func() {
		for _, e := range t.entries {
			e.release(pool)
		}
	}()
	engine.Tag(memory.Parameter, parameters...)
	loss = t.forward(f, parameters)
	pool.Drain(mark, loss)
	engine.Hold(loss) // so that the first flush computes it, and it stops needing what it was made of
	defer pool.Exchange(nil, []*engine.Value{loss})

	p := pass{tape: t, pool: pool, mark: pool.Mark()}
	if e := t.byID[loss.ID()]; e != nil && e.wanted {
		p.setGradient(e, engine.Constant(loss.OnHost(), loss.Type(), loss.Shape(), fused.Inexact(1, loss.Type())))
		p.backward(len(parameters))
	}
	for _, e := range t.entries[:len(parameters)] {
		gradients = append(gradients, e.gradient)
	}
	results = append(slices.Clip(gradients), loss)
	return loss, gradients
}

// forward records a call of f. Aliases tell a parameter from the same tensor reached in another way.
func (t *tape) forward(f func([]*engine.Value) *engine.Value, parameters []*engine.Value) *engine.Value {
	aliases := make([]*engine.Value, len(parameters))
	for i, parameter := range parameters {
		aliases[i] = Record(identity{}, engine.Alias(parameter), parameter)
		defer engine.Unalias(aliases[i])
		e := &entry{wanted: takesGradient(parameter)}
		t.entries, t.byID[aliases[i].ID()] = append(t.entries, e), e
	}
	t.start()
	defer t.stop()
	return f(aliases)
}

// A pass goes backward over a tape that has been stopped.
type pass struct {
	*tape
	pool *engine.Pool
	mark int
}

// backward passes over all entries but the first few, which are the parameters.
func (p *pass) backward(parameters int) {
	defer p.pool.Making(memory.Gradient)()
	flushes := p.entries[len(p.entries)-1].made.Flushes
	for last := len(p.entries) - 1; last >= parameters; last-- {
		e := p.entries[last]
		if e.gradient != nil {
			if e.made.Flushes != flushes || e.made.Library || e.segment != nil {
				p.flush()
			}
			flushes = e.made.Flushes
			if e.segment != nil {
				p.redo(p.entries[e.segment.first : last+1])
			}
			for i, input := range e.inputs {
				if e.flows[i] {
					p.setGradient(input, e.addedTo(input.gradient, e.gradient, i))
				}
			}
		}
		e.release(p.pool)
		p.entries = p.entries[:last]
		p.pool.Drain(p.mark)
	}
}

// addedTo adds what e passes back to an input, from its own gradient g, to that input's total so far, which may be nil.
func (e *entry) addedTo(total, g *engine.Value, input int) *engine.Value {
	if total == nil {
		return e.rule.Adjoint(input, g, e.kept)
	}
	if adder, ok := e.rule.(Adder); ok {
		if added := adder.AddAdjoint(total, g); added != nil {
			return added
		}
	}
	return sum{}.Redo([]*engine.Value{total, e.rule.Adjoint(input, g, e.kept)})
}

func (p *pass) setGradient(e *entry, gradient *engine.Value) {
	p.pool.Exchange([]*engine.Value{gradient}, []*engine.Value{e.gradient})
	e.gradient = gradient
}

// flush is to the backward pass what a back edge is to a loop.
func (p *pass) flush() {
	if err := p.pool.Flush(); err != nil {
		panic(err)
	}
	p.pool.Poll()
}
