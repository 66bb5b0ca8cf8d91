package engine

import "context"

// computeInParts is compute for a flush that may evict. If the device cannot hold all of it at once, it
// computes some of its values first. Those parts leave the variables' old values alone, so the whole is still a transaction.
func (e *Engine) computeInParts(interrupt context.Context, req *request) error {
	for {
		err := e.compute(interrupt, req)
		if !e.covers(err) {
			return err
		}
		part, failure := e.firstPart(interrupt, req)
		if failure != nil {
			return failure
		}
		if len(part) == 0 {
			return err
		}
		if err := e.computeInParts(interrupt, &request{part: part, evicts: true}); err != nil {
			return err
		}
	}
}

// firstPart asks the planner where to cut a request. It returns none if that is one operation.
func (e *Engine) firstPart(interrupt context.Context, req *request) (part []*Value, err error) {
	r := &run{engine: e}
	for {
		busy, failure := r.gather(req)
		if failure != nil {
			return nil, failure
		}
		if !busy && !e.exclusive {
			break
		}
		if err := e.sleep(interrupt); err != nil {
			return nil, err
		}
	}
	if len(r.values) == 0 {
		return nil, nil
	}
	e.withPins(func() {
		r.claim()
		e.unlocked(func() {
			for _, value := range e.plans.Split(&r.graph) {
				part = append(part, r.values[value])
			}
		})
		r.unclaim()
		r.unpin()
	})
	return part, nil
}
