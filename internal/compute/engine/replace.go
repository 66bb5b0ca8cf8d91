package engine

// Replace is an assignment to several places at once, as a transaction. It computes the next values,
// over the previous ones where nothing else needs those, and moves the places' holds to them. If that
// fails, the previous values are untouched and still held. Both lists may contain nil.
//
// The next values' temporaries must have been drained from the pool, or they keep what they read.
func Replace(previous, next []*Value) error {
	p := currentPool()
	return p.do(func() error { return p.replace(p.engine.ownAll(previous), p.engine.ownAll(next)) })
}

// ownAll leaves out nil.
func (e *Engine) ownAll(values []*Value) (own []*Value) {
	for _, v := range values {
		if v != nil {
			own = append(own, e.own(v))
		}
	}
	return own
}

func (p *Pool) replace(previous, next []*Value) error {
	for _, v := range next {
		if v.err != nil {
			return v.err
		}
	}
	for _, v := range next {
		p.hold(v)
	}
	for _, v := range previous {
		v.unhold()
	}
	err := p.flush(request{expendable: [2][]*Value{1: previous}})
	if err != nil {
		for _, v := range previous {
			v.holds++
		}
		for _, v := range next {
			v.unhold()
			v.unuse()
		}
	}
	for _, v := range previous {
		v.unuse()
	}
	return err
}
