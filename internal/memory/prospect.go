package memory

import (
	"fmt"

	"gokernel/internal/units"
)

// An Outcome says whether some estimated work would run by spilling.
type Outcome uint8

// The outcomes.
const (
	Untried         Outcome = iota // so it is not known
	Unneeded                       // it fits
	Runs                           // under the present mode
	RunsIfOn                       // under %spill on
	OperandsTooMany                // one operation needs more than the room
	ShareTooSmall                  // the host may not take enough
	NoHostLeft                     // it is the host's own memory that is short
)

// Unknown stands for a number of bytes that could not be worked out.
const Unknown = -1

// A Prospect is what spilling would do for some estimated work.
type Prospect struct {
	Outcome Outcome
	At      Origin // where it would fail even so
	// HostRoom is the share that would be too small.
	HostRoom int64
	// Moved is the bytes that would be copied either way, and EachIteration those of the Loop that moves most.
	// Either may be Unknown.
	Moved, EachIteration int64
	Loop                 string
	// Partial says that not all of the work could be followed.
	Partial bool
}

// Fits reports whether the work would run under %spill on.
func (p Prospect) Fits() bool {
	return p.Outcome == Unneeded || p.Outcome == Runs || p.Outcome == RunsIfOn
}

// Sentence is empty if there is nothing to say.
func (p Prospect) Sentence() string {
	switch p.Outcome {
	case Untried:
		return "Whether it would run by spilling is not known, since it could not be estimated a second time."
	case Unneeded:
		if p.Moved == 0 {
			return ""
		}
		return fmt.Sprintf("%s of spilled tensors would come back from the host.", units.Format(p.Moved))
	case OperandsTooMany:
		return fmt.Sprintf("Spilling would not help: one operation at %v needs more than that room for its operands alone.", p.At)
	case ShareTooSmall:
		return fmt.Sprintf("Spilling would not help: the host's share of %s would be full at %v.", units.Format(p.HostRoom), p.At)
	case NoHostLeft:
		return "Spilling would not help: it is the host that is full."
	}
	text := "It would run by spilling"
	if p.Partial {
		text = "As far as it could be followed, it would run by spilling"
	}
	if p.Outcome == RunsIfOn {
		text += " under %spill on"
	}
	return text + p.cost() + "."
}

// Before puts the Sentence, if there is one, before some notes. The result is not nil.
func (p Prospect) Before(notes []string) []string {
	if text := p.Sentence(); text != "" {
		return append([]string{text}, notes...)
	}
	return append([]string{}, notes...)
}

func (p Prospect) cost() string {
	each := fmt.Sprintf("%s each iteration of the loop at %s", units.Format(p.EachIteration), p.Loop)
	switch {
	case p.EachIteration == Unknown:
		return ", but how much would move is not known, since its loops are too long to follow"
	case p.Moved == Unknown:
		return ", and move " + each
	case p.Moved == 0:
		return ", in smaller steps, and move nothing"
	case p.Loop == "":
		return ", and move " + units.Format(p.Moved)
	case p.EachIteration == 0:
		return fmt.Sprintf(", and move %s once, and nothing each iteration", units.Format(p.Moved))
	}
	return fmt.Sprintf(", and move %s, %s in all", each, units.Format(p.Moved))
}
