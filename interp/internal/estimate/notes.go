package estimate

import (
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/units"
	"gokernel/interp/internal/source"
)

const mostPlacesNamed = 6

// Sentences tell what the figures rest on, and what could not be taken back.
func (r *Report) Sentences() []string {
	return slices.Concat(r.valueNotes(), r.loopNotes(), r.effectNotes(), r.Notes())
}

// Explanation goes with the error of an estimate that failed or was interrupted. For a failure, it tells
// what an estimate does that a run would not, since that may be the cause.
func (r *Report) Explanation() string {
	if r.Interrupted {
		return strings.Join(slices.Concat([]string{"the estimate was stopped, and has been taken back."}, r.effectNotes()), "\n")
	}
	first := []string{"This happened in an estimate, which has been taken back."}
	return strings.Join(slices.Concat(first, r.valueNotes(), r.loopNotes(), r.effectNotes(), r.Omissions()), "\n")
}

func (r *Report) valueNotes() (notes []string) {
	var reads []string
	branches := spelled(r.branches)
	for _, at := range r.Reads {
		place := fmt.Sprintf("In[%d]:%d", at.Cell, at.Line)
		if at.Line > 0 && !slices.Contains(branches, place) {
			reads = append(reads, place)
		}
	}
	if len(branches) > 0 {
		notes = append(notes, fmt.Sprintf("A branch depends on tensor values at %s. They read as NaN, so a real run may go another way.", listed(branches)))
	}
	if r.turned != nil && r.Failure == nil {
		var lines []source.Position
		for _, c := range r.turned {
			lines = withPlace(lines, c.at)
		}
		notes = append(notes, fmt.Sprintf("The figures are for the other way at %s, which gets further or needs more.", listed(spelled(lines))))
	}
	if r.avoided != nil {
		notes = append(notes, fmt.Sprintf("The way that NaN takes ends in this, which a real run may also do: %v", r.avoided))
	}
	if r.unfinished {
		notes = append(notes, "Not every way could be followed to its end, so the peak may be higher.")
	}
	for _, call := range r.misled {
		notes = append(notes, fmt.Sprintf("%s (%v) may have been given tensor values, which read as NaN. "+
			"A real run may call the cell's functions more often, so the peak may be higher.", call.what, call.at))
	}
	for _, at := range r.restarted {
		notes = append(notes, fmt.Sprintf("The sequence pulled at %v had already begun, and the estimate began it again, so a real run may get other values.", at))
	}
	if len(reads) > 0 {
		notes = append(notes, fmt.Sprintf("Tensor values were read as NaN at %s; a size or a branch that depends on them may differ.", listed(reads)))
	}
	return notes
}

func (r *Report) loopNotes() (notes []string) {
	for _, c := range r.cuts {
		notes = append(notes, loopNote(c))
	}
	if r.ReadExtrapolated && !slices.ContainsFunc(r.cuts, func(c cut) bool { return c.taped }) {
		notes = append(notes, "What a loop had kept was used after it was cut short. That use covers only the iterations that were run, so the peak may be higher.")
	}
	return notes
}

func loopNote(c cut) string {
	memory := "its memory is steady"
	if c.growth > 0 {
		memory = fmt.Sprintf("it keeps %s more each iteration", units.Format(c.growth))
	}
	note := fmt.Sprintf("The loop at %v was cut short: %s, so %d iterations are extrapolated from %d.", c.at, memory, c.iterations, c.run)
	if c.uncounted {
		if c.unsteady {
			memory = "its memory had not settled"
		}
		note = fmt.Sprintf("The loop at %v was cut short after %d iterations, and its count is unknown: %s", c.at, c.iterations, memory)
		if c.unsteady || c.growth > 0 {
			note += ", so the real peak may be much higher"
		}
		note += "."
		if c.endless {
			note += " Nothing ends it, so what follows it was not run."
		}
	}
	if c.taped {
		note += " The backward pass covers only those that were run, so the peak may be higher."
	}
	if c.unforeseen != nil && c.unforeseen.at.Cell.Hidden {
		note += " What it does in the others could not be foreseen, so the peak may be higher."
	} else if c.unforeseen != nil {
		note += fmt.Sprintf(" What %v does in the others could not be foreseen, so the peak may be higher.", c.unforeseen.at)
	}
	return note
}

func (r *Report) effectNotes() (notes []string) {
	for _, at := range r.stopped {
		notes = append(notes, fmt.Sprintf("The goroutine started at %v was still running, and has been stopped.", at))
	}
	for _, at := range r.cancelled {
		notes = append(notes, fmt.Sprintf("The call scheduled at %v was still to come, and has been cancelled.", at))
	}
	if len(r.effects) == 0 {
		return notes
	}
	var effects []string
	for _, e := range r.effects {
		effects = append(effects, fmt.Sprintf("%s (%v)", e.what, e.at))
	}
	return append(notes, fmt.Sprintf("These side effects cannot be undone: %s.", strings.Join(effects, ", ")))
}

func spelled(places []source.Position) (texts []string) {
	for _, at := range places {
		texts = append(texts, at.String())
	}
	return texts
}

func listed(places []string) string {
	more := len(places) - mostPlacesNamed
	if more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(places[:mostPlacesNamed], ", "), more)
	}
	return strings.Join(places, ", ")
}
