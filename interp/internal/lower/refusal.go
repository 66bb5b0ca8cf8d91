package lower

import (
	"errors"
	"fmt"
	"go/token"

	"gokernel/internal/memory"
	"gokernel/interp/internal/check"
	"gokernel/interp/internal/source"
)

// refusal is the panic by which lowering gives up on a cell.
type refusal struct{ error }

// heedInterrupt gives up on the cell if the user has asked for that.
func (u *unit) heedInterrupt() {
	if source.Interrupted(u.interrupts) {
		panic(refusal{source.ErrInterrupted})
	}
}

func (u *unit) failure(value any) error {
	if refused, _ := value.(refusal); errors.Is(refused.error, source.ErrInterrupted) {
		return refused.error
	}
	kind, message := source.Unsupported, fmt.Sprintf("the kernel cannot compile this, which is a bug in gokernel: %v", value)
	if refused, ok := value.(refusal); ok {
		message = refused.Error()
		if _, ok := errors.AsType[*memory.OutOfMemoryError](refused.error); ok {
			kind = source.OutOfMemory
		}
	}
	return &source.CompileError{Kind: kind, Problems: []source.Problem{{Position: u.blame(), Message: message}}}
}

// enter moves on to a place in another declaration.
func (u *unit) enter(declared check.Function, pos token.Pos) {
	u.blamed, u.declared, u.pos = u.blame(), declared, pos
}

// blame gives the place that a refusal is reported at.
func (u *unit) blame() source.Position {
	if u.declared.Source.Hidden {
		return u.blamed
	}
	return u.locate(u.pos)
}

func (u *unit) locate(pos token.Pos) source.Position { return u.declared.Locate(u.cell.Fset, pos) }

func must[T any](result T, err error) T {
	if err != nil {
		panic(refusal{err})
	}
	return result
}
