package engine

// Save keeps values that the goroutine has just replaced until its next flush, so that they can be put
// back if that fails. The flush may write over them only once it can no longer run out of memory, and as late as it can.
func (p *Pool) Save(values []*Value) {
	if len(values) == 0 {
		return
	}
	p.engine.mu.Lock()
	defer p.engine.mu.Unlock()
	for _, v := range values {
		if v != nil {
			v = p.engine.own(v)
			v.uses++
			p.saved = append(p.saved, v)
		}
	}
}

// Flushed reports whether the goroutine has flushed since ForgetSaved, and whether that failed.
func (p *Pool) Flushed() (flushed, failed bool) { return p.flushed, p.failed }

// ForgetSaved lets go of what a failed flush left saved, and starts afresh.
func (p *Pool) ForgetSaved() {
	if len(p.saved) > 0 {
		p.engine.mu.Lock()
		defer p.engine.mu.Unlock()
		p.releaseSaved()
	}
	p.flushed, p.failed = false, false
}

func (p *Pool) noteFlush(failed bool) {
	p.flushed, p.failed = true, p.failed || failed
	p.accumulation.restart()
	if !p.failed {
		p.releaseSaved()
	}
}

// expendable lists the saved values that a successful flush will release.
func (p *Pool) expendable() []*Value {
	if p.failed {
		return nil
	}
	return p.saved
}

func (p *Pool) releaseSaved() {
	for _, v := range p.saved {
		v.unuse()
	}
	clear(p.saved)
	p.saved = p.saved[:0]
}
