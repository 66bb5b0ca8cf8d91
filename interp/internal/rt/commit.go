package rt

// This file decides when a goroutine's stores become final, so that its undo log can forget them.
//
// A flush that succeeds commits them. The exception is a flush in the middle of an iteration, after
// plain stores alone. Those stay in the log, so that this loop still goes back to a whole iteration:
//
//	for {
//		s.k++
//		if s.residual.Item() < tolerance { break } // a flush
//		s.x = step(s.x)                            // if this fails, s.k goes back too
//	}

// maxCarried is how many entries may outlive a flush. With more, an inner loop is making progress of its own.
const maxCarried = lookBack

// settle brings the log up to date with the flushes that compiled code has made.
func (g *goroutine) settle() {
	flushed, _ := g.pool.Flushed()
	if flushed {
		g.afterFlush().discard(g.pool) // no panic came of it
	} else if g.undo.shadowed > 0 {
		g.logShadows()
	}
}

// afterFlush commits the log or, if a flush has failed, returns it. It gives nil if none has.
func (g *goroutine) afterFlush() *rollback {
	g.logShadows()
	flushed, failed := g.pool.Flushed()
	if flushed {
		g.flushedMidway = g.top.inLoop()
	}
	switch {
	case failed:
		r := g.takeLog()
		r.restoreAtOnce(g.pool)
		return r
	case !flushed:
	case g.top.inLoop() && g.undo.canCarry():
		for i := range g.undo.entries {
			g.undo.entries[i].weaken()
		}
		g.undo.carried = len(g.undo.entries)
		g.forgetFlush()
	default:
		g.commit()
	}
	return nil
}

func (u *undoLog) canCarry() bool {
	return !u.mustCommit && !u.incomplete && len(u.entries) <= maxCarried
}

// commit empties the log.
func (g *goroutine) commit() {
	u := &g.undo
	switch {
	case !g.top.inLoop():
		u.midway = nil
	case u.midway == nil && (len(u.entries) > 0 || !u.canCarry()):
		u.midway = g.top.outermostLoop()
	}
	clear(u.entries)
	u.entries, u.remarks = u.entries[:0], u.remarks[:0]
	u.suspended, u.carried = nil, 0
	u.mustCommit, u.incomplete = false, u.budget == 0
	g.forgetFlush()
}

// forgetFlush lets go of what was kept for the sake of a flush that is now over.
func (g *goroutine) forgetFlush() {
	g.pool.ForgetSaved()
	g.releaseUnused()
	if g.guarded() {
		g.guard.restart(len(g.undo.entries))
	}
}

// renewBudget directly follows a flush, so that no store can have gone by unlogged in between.
func (g *goroutine) renewBudget() {
	u := &g.undo
	u.budget, u.incomplete, u.sawTensors = plainBudget, false, false
	g.top.Logging = true
}

// coversIteration reports whether rolling back would give the start of the outermost loop's present iteration.
func (u *undoLog) coversIteration() bool {
	return u.midway == nil && len(u.remarks) == 0 && !u.incomplete
}
