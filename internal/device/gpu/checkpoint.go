package gpu

import (
	"errors"
	"maps"
	"slices"
)

// Checkpoint returns a function that destroys the plans and handles that are made from now on.
// That fails only in a broken context, which the next step reports.
func (b *Backend) Checkpoint() (restore func()) {
	var before session
	if b.session != nil {
		_ = b.launcher.drain() // which may be measuring a graph
		before = *b.session
		before.plans, before.convolutions = slices.Clone(b.plans), maps.Clone(b.convolutions)
	}
	return func() {
		if b.session != nil {
			_ = b.do(func() error { return b.dropSince(&before) })
		}
	}
}

func (b *Backend) dropSince(before *session) error {
	var older, newer []*plan
	for _, p := range b.plans {
		if slices.Contains(before.plans, p) {
			older = append(older, p)
		} else {
			newer = append(newer, p)
		}
	}
	b.plans = append(newer, older...) // the first are the first to go
	err := errors.Join(b.context.Synchronize(), b.dropPlans(len(older)))
	if before.handle == nil {
		err = errors.Join(err, b.dropHandle())
	}
	if before.solver == nil {
		err = errors.Join(err, b.dropSolver())
	}
	if before.dnnHandle == nil {
		return errors.Join(err, b.dropConvolver())
	}
	return errors.Join(err, b.measure(&b.libraryBytes, func() error {
		for key, c := range b.convolutions {
			if before.convolutions[key] != c {
				c.Destroy()
				delete(b.convolutions, key)
			}
		}
		return nil
	}))
}
