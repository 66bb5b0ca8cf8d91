package engine

// An Estimator rehearses f, and returns the findings and all the notes on them. It panics if f does.
type Estimator func(f func()) (Findings, []string)

// Estimate is the Estimator of the calling goroutine's pool, or else one that only rehearses.
func Estimate(f func()) (findings Findings, notes []string) {
	mu.Lock()
	estimator := currentPool().Estimator
	mu.Unlock()
	if estimator != nil {
		return estimator(f)
	}
	r, err := Rehearse()
	if err != nil {
		panic(err)
	}
	defer func() {
		findings = r.End()
		if notes = findings.Notes(); len(findings.Reads) > 0 {
			notes = append(notes, "Tensor values were read as NaN, so a branch that depends on them may go another way.")
		}
	}()
	f()
	if err := Flush(); err != nil {
		panic(err)
	}
	return findings, notes
}
