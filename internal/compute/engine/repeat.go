package engine

import (
	"math"
	"slices"

	"gokernel/internal/compute/planner"
)

// This file spares a steady loop most of a flush. A run that is over keeps its graph, without the values. If the next
// request has the same graph, one pass finds the new values in it, and nothing is gathered, sorted or looked up.

// mostSpares is how many flushes an iteration may have, for each to find the run that it had in the last.
const mostSpares = 8

// takeRepeated gives a spare run that has claimed the request's values, or nil if none has their graph.
func (e *Engine) takeRepeated(req *request) *run {
	if e.exclusive {
		return nil
	}
	var room [16]*Value
	targets := e.markTargets(req, room[:0])
	e.markSaved(req)
	for i, r := range slices.Backward(e.spares) {
		if len(r.targets) != len(targets) {
			continue
		}
		if r.match(targets) {
			e.spares = slices.Delete(e.spares, i, i+1)
			r.rebind()
			return r
		}
		r.unclaim()
		r.forget()
	}
	return nil
}

// takeSpare gives a run for a new graph.
func (e *Engine) takeSpare() *run {
	if len(e.spares) < mostSpares {
		return &run{engine: e}
	}
	oldest := e.spares[0]
	e.spares = slices.Delete(e.spares, 0, 1)
	return oldest
}

func (e *Engine) keepSpare(r *run) {
	if len(e.spares) < mostSpares { // or else several goroutines have flushed at once
		e.spares = append(e.spares, r)
	}
}

// match finds and claims the value for each node, from the targets down. It reports false as soon as gather and
// claim would have described one differently. Serial numbers that rise from node to node show that no value is met twice.
func (r *run) match(targets []*Value) bool {
	nodes, marked := r.graph.Nodes, r.engine.graphs
	r.values = r.values[:len(nodes)]
	values, sources := r.values, r.sources[:len(nodes)]
	for k, i := range r.targets {
		values[i] = targets[k]
	}
	next := uint64(math.MaxUint64)
	for i := len(nodes) - 1; i >= 0; i-- {
		v, n, s := values[i], &nodes[i], &sources[i]
		apply, _ := v.recipe.(planner.Apply)
		if apply.Op != s.op || v.serial >= next || v.claim != nil || v.dtype != n.Type || v.host != n.Host ||
			len(v.inputs) != len(n.Inputs) || !SameShape(v.shape, n.Shape) {
			return false
		}
		uses, wantedBack := s.readers, false
		if v.graph == marked {
			uses, wantedBack = uses+v.saves, v.wantedBack()
		}
		if wantedBack != s.wantedBack || n.Role != planner.Target && n.Role != v.roleBeside(uses) {
			return false
		}
		next, s.kind = v.serial, v.kind
		if n.Recipe == nil {
			if v.recipe != nil || v.err != nil || v.isParked() {
				return false
			}
			if n.Role == planner.Internal {
				v.claim = r
			}
			continue
		}
		if v.recipe == nil || v.once != n.Once {
			return false
		}
		v.claim = r
		for j, input := range v.inputs {
			if found := &values[n.Inputs[j]]; *found == nil {
				*found = input
			} else if *found != input {
				return false
			}
		}
	}
	return true
}

// rebind follows a match. It takes the new values' memory and parameters.
func (r *run) rebind() {
	r.noteDevice()
	for _, i := range r.computed {
		r.pin(i)
	}
	for _, i := range r.variable {
		r.graph.Rebind(i, r.values[i].recipe)
	}
}
