package engine

// An Estimator runs f in a Fork, and returns the findings and all the notes on them. It panics if f does.
type Estimator func(f func()) (Findings, []string)

// Estimate is the Estimator of the calling goroutine's pool, or else one that only forks.
func Estimate(f func()) (findings Findings, notes []string) {
	p := currentPool()
	if p.Estimator != nil {
		return p.Estimator(f)
	}
	fork, err := p.engine.Fork()
	if err != nil {
		panic(err)
	}
	defer func() {
		findings = fork.End()
		findings.Spilling = findings.Prospect() // there is no trial, since f cannot be taken back and run again
		notes = findings.Spilling.Before(findings.Notes())
		if len(findings.Reads) > 0 {
			notes = append(notes, "Tensor values were read as NaN, so a branch that depends on them may go another way.")
		}
	}()
	fork.Run(func() {
		f()
		if err := Flush(); err != nil {
			panic(err)
		}
	})
	return findings, notes
}
