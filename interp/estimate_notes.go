package interp

import (
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/units"
	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/stride"
)

const mostPlacesNamed = 6

func notesOn(p pass) []string {
	return slices.Concat(valueNotes(p), loopNotes(p.Observations), effectNotes(p.Observations), p.Notes())
}

func isPartial(seen rt.Observations) bool {
	return seen.ReadExtrapolated || seen.Unfinished || seen.Emptied.Line > 0 || len(seen.Stopped) > 0 ||
		slices.ContainsFunc(seen.Cuts, func(c stride.Cut) bool { return c.Taped || c.Uncounted && (c.Growth > 0 || c.Unsteady) })
}

// failureNotes tell what an estimate does that a run would not, since that may be why it failed.
func failureNotes(p pass) string {
	notes := slices.Concat(valueNotes(p), loopNotes(p.Observations), effectNotes(p.Observations), p.Omissions())
	return strings.Join(append([]string{"\nThis happened in an estimate, which has been taken back."}, notes...), "\n")
}

func interruptedEstimate(failure *Error, seen rt.Observations) *Error {
	failure.Message = strings.Join(slices.Concat([]string{"the estimate was stopped, and has been taken back."}, effectNotes(seen)), "\n")
	return failure
}

func valueNotes(p pass) (notes []string) {
	var branches, reads []string
	for _, at := range p.Branches {
		branches = append(branches, at.String())
	}
	for _, at := range p.Reads {
		if place := fmt.Sprintf("In[%d]:%d", at.Cell, at.Line); at.Line > 0 && !slices.Contains(branches, place) {
			reads = append(reads, place)
		}
	}
	if len(branches) > 0 {
		notes = append(notes, fmt.Sprintf("A branch depends on tensor values at %s. They read as NaN, so a real run may go another way.", listed(branches)))
	}
	if p.turned != nil && p.failure == nil {
		var lines []string
		for _, c := range p.turned {
			if c.At.Column = 0; !slices.Contains(lines, c.At.String()) {
				lines = append(lines, c.At.String())
			}
		}
		notes = append(notes, fmt.Sprintf("The figures are for the other way at %s, which gets further or needs more.", listed(lines)))
	}
	if p.avoided != nil {
		notes = append(notes, fmt.Sprintf("The way that NaN takes ends in this, which a real run may also do: %v", p.avoided))
	}
	if p.Unfinished {
		notes = append(notes, "Not every way could be followed to its end, so the peak may be higher.")
	}
	if len(reads) > 0 {
		notes = append(notes, fmt.Sprintf("Tensor values were read as NaN at %s; a size or a branch that depends on them may differ.", listed(reads)))
	}
	return notes
}

func loopNotes(seen rt.Observations) (notes []string) {
	for _, c := range seen.Cuts {
		notes = append(notes, loopNote(c))
	}
	if seen.ReadExtrapolated && !slices.ContainsFunc(seen.Cuts, func(c stride.Cut) bool { return c.Taped }) {
		notes = append(notes, "What a loop had kept was used after it was cut short. That use covers only the iterations that were run, so the peak may be higher.")
	}
	return notes
}

func loopNote(c stride.Cut) string {
	memory := "its memory is steady"
	if c.Growth > 0 {
		memory = fmt.Sprintf("it keeps %s more each iteration", units.Format(c.Growth))
	}
	note := fmt.Sprintf("The loop at %v was cut short: %s, so %d iterations are extrapolated from %d.", c.At, memory, c.Iterations, c.Run)
	if c.Uncounted {
		if c.Unsteady {
			memory = "its memory had not settled"
		}
		note = fmt.Sprintf("The loop at %v was cut short after %d iterations, and its count is unknown: %s", c.At, c.Iterations, memory)
		if c.Unsteady || c.Growth > 0 {
			note += ", so the real peak may be much higher"
		}
		if note += "."; c.Endless {
			note += " Nothing ends it, so what follows it was not run."
		}
	}
	if c.Taped {
		note += " The backward pass covers only those that were run, so the peak may be higher."
	}
	if at := c.Unforeseen; at != nil && !at.Cell.Hidden && (!c.Lagged || !c.Uncounted) {
		note += fmt.Sprintf(" What %v does in the others could not be foreseen.", at)
	}
	return note
}

func effectNotes(seen rt.Observations) (notes []string) {
	for _, at := range seen.Stopped {
		notes = append(notes, fmt.Sprintf("The goroutine started at %v was still running, and has been stopped.", at))
	}
	if len(seen.Effects) == 0 {
		return notes
	}
	var effects []string
	for _, e := range seen.Effects {
		effects = append(effects, fmt.Sprintf("%s (%v)", e.What, e.At))
	}
	return append(notes, fmt.Sprintf("These side effects cannot be undone: %s.", strings.Join(effects, ", ")))
}

func listed(places []string) string {
	if more := len(places) - mostPlacesNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(places[:mostPlacesNamed], ", "), more)
	}
	return strings.Join(places, ", ")
}
