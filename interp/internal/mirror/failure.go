package mirror

import (
	"errors"
	"fmt"
	"strings"
)

// A failure abandons the construction of a type. It travels as a panic because
// reflect's own refusals, of an oversized array or channel element, do.
type failure struct{ err error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return v
}

// attempt runs construct, and returns the failure or refusal that ended it.
func attempt(construct func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		case string:
			if !strings.HasPrefix(r, "reflect.") {
				panic(r)
			}
			err = errors.New(r)
		default:
			panic(r)
		}
	}()
	construct()
	return nil
}

// A backlog holds the steps that complete drafts. Putting them off keeps the
// construction of a recursive type from meeting itself.
type backlog []func()

func (b *backlog) add(step func()) { *b = append(*b, step) }

func (b *backlog) finish() {
	for i := 0; i < len(*b); i++ { // a step may add others
		(*b)[i]()
	}
}
