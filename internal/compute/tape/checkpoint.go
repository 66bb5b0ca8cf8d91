package tape

import (
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
)

// A segment is the entries of one Checkpoint.
type segment struct{ first int }

// Checkpoint runs f. The goroutine's tapes keep nothing that is made inside it, and compute that again
// when they need it. One inside another adds nothing.
func Checkpoint(f func()) {
	var begun []*tape
	open.Lock()
	for _, t := range open.tapes {
		if t.isOwn() && t.segment == nil && !t.lasting {
			t.segment, begun = &segment{first: len(t.entries)}, append(begun, t)
		}
	}
	open.Unlock()
	defer func() {
		open.Lock()
		defer open.Unlock()
		for _, t := range begun {
			t.segment = nil
		}
	}()
	f()
}

func (e *entry) keepOutside(inputs []*engine.Value) {
	e.outside = slices.Clone(inputs)
	for i, input := range e.inputs {
		if input != nil && input.segment == e.segment {
			e.outside[i] = nil
		}
	}
	engine.Retain(e.outside...)
}

// redo computes the entries of a segment again, and has them keep what they would have kept outside one.
// It holds each value from its making to its last reader, so each flush computes what the first time's did.
func (p *pass) redo(entries []*entry) {
	defer p.pool.Making(memory.Activation)()
	lastReaders := lastReadersIn(entries)
	values := map[*entry]*engine.Value{}
	defer func() {
		for _, v := range values {
			p.pool.Exchange(nil, []*engine.Value{v})
		}
	}()
	for i, e := range entries {
		if i > 0 && e.made.Flushes != entries[i-1].made.Flushes {
			p.flush()
		}
		if e.wanted || lastReaders[e] != nil {
			inputs := slices.Clone(e.outside)
			for j, input := range e.inputs {
				if inputs[j] == nil {
					inputs[j] = values[input]
				}
			}
			result := e.rule.Redo(inputs)
			e.keep(result, inputs)
			if lastReaders[e] != nil {
				values[e] = result
				engine.Hold(result)
			}
		}
		for _, input := range e.inputs {
			if lastReaders[input] == e {
				p.pool.Exchange(nil, []*engine.Value{values[input]})
				delete(values, input)
			}
		}
		engine.Release(e.outside...)
		e.outside, e.segment = nil, nil
		p.pool.Drain(p.mark)
	}
}

// lastReadersIn finds the last reader of each entry that a gradient depends on.
func lastReadersIn(entries []*entry) map[*entry]*entry {
	readers := map[*entry]*entry{}
	for _, e := range slices.Backward(entries) {
		for i, input := range e.inputs {
			if (e.wanted || readers[e] != nil) && e.outside[i] == nil && readers[input] == nil {
				readers[input] = e
			}
		}
	}
	return readers
}
