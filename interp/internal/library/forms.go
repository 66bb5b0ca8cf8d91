package library

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	oldrand "math/rand"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	time "time"

	"gokernel/internal/stored"
)

// These structs say how a session keeps types of the standard library. They are a stored format: see package stored.
type (
	textForm         struct{ Text string }
	bytesForm        struct{ Bytes []byte }
	valueForm[T any] struct{ Value T }
	wrapForm         struct {
		Text    string
		Wrapped error
	}
	wrapManyForm struct {
		Text    string
		Wrapped []error
	}
	joinForm struct{ Wrapped []error }
	randForm struct{ Source rand.Source }
	// ReadBits and ReadCount are the bytes that Read has drawn and not yet given.
	oldRandForm struct {
		Source    oldrand.Source
		ReadBits  int64
		ReadCount int8
	}
	oldSourceForm struct {
		Tap, Feed int
		Words     []int64
	}
	regexpForm struct {
		Expr           string
		POSIX, Longest bool
	}
)

func init() {
	registerErrors()
	registerRandom()
	registerText()
	registerAtomic[atomic.Bool, bool]("Bool")
	registerAtomic[atomic.Int32, int32]("Int32")
	registerAtomic[atomic.Int64, int64]("Int64")
	registerAtomic[atomic.Uint32, uint32]("Uint32")
	registerAtomic[atomic.Uint64, uint64]("Uint64")
	registerAtomic[atomic.Uintptr, uintptr]("Uintptr")
	stored.Register("sync/atomic.Value", func(a *atomic.Value) valueForm[any] { return valueForm[any]{a.Load()} },
		func(a *atomic.Value, f valueForm[any]) error {
			if f.Value != nil {
				a.Store(f.Value)
			}
			return nil
		})
}

// private gives a field that no function reads or sets. The tests fail if a later Go renames it.
func private[T any](pointer any, name string) *T {
	field := reflect.ValueOf(pointer).Elem().FieldByName(name)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Interface().(*T)
}

// registerErrors sets fields, since fmt.Errorf would call a wrapped error that may be empty yet.
func registerErrors() {
	stored.RegisterLike("errors.errorString", errors.New(""), func(e any) textForm { return textForm{e.(error).Error()} },
		func(e any, f textForm) error {
			*private[string](e, "s") = f.Text
			return nil
		})
	stored.RegisterLike("errors.joinError", errors.Join(io.EOF), func(e any) joinForm { return joinForm{*private[[]error](e, "errs")} },
		func(e any, f joinForm) error {
			*private[[]error](e, "errs") = f.Wrapped
			return nil
		})
	stored.RegisterLike("fmt.wrapError", fmt.Errorf("%w", io.EOF),
		func(e any) wrapForm { return wrapForm{e.(error).Error(), errors.Unwrap(e.(error))} },
		func(e any, f wrapForm) error {
			*private[string](e, "msg"), *private[error](e, "err") = f.Text, f.Wrapped
			return nil
		})
	stored.RegisterLike("fmt.wrapErrors", fmt.Errorf("%w%w", io.EOF, io.EOF),
		func(e any) wrapManyForm { return wrapManyForm{e.(error).Error(), *private[[]error](e, "errs")} },
		func(e any, f wrapManyForm) error {
			*private[string](e, "msg"), *private[[]error](e, "errs") = f.Text, f.Wrapped
			return nil
		})
}

// oldSourceWords is the length of math/rand's feedback register.
const oldSourceWords = 607

func registerRandom() {
	stored.Register("math/rand/v2.Rand", func(r *rand.Rand) randForm { return randForm{*private[rand.Source](r, "src")} },
		func(r *rand.Rand, f randForm) error {
			*r = *rand.New(f.Source)
			return nil
		})
	stored.Register("math/rand.Rand", func(r *oldrand.Rand) oldRandForm {
		return oldRandForm{*private[oldrand.Source](r, "src"), *private[int64](r, "readVal"), *private[int8](r, "readPos")}
	}, func(r *oldrand.Rand, f oldRandForm) error {
		*r = *oldrand.New(f.Source)
		*private[int64](r, "readVal"), *private[int8](r, "readPos") = f.ReadBits, f.ReadCount
		return nil
	})
	stored.RegisterLike("math/rand.rngSource", oldrand.NewSource(0), func(s any) oldSourceForm {
		return oldSourceForm{*private[int](s, "tap"), *private[int](s, "feed"), slices.Clone(private[[oldSourceWords]int64](s, "vec")[:])}
	}, func(s any, f oldSourceForm) error {
		if len(f.Words) != oldSourceWords || min(f.Tap, f.Feed) < 0 || max(f.Tap, f.Feed) >= oldSourceWords {
			return errors.New("the state of a math/rand source is not valid")
		}
		*private[int](s, "tap"), *private[int](s, "feed") = f.Tap, f.Feed
		copy(private[[oldSourceWords]int64](s, "vec")[:], f.Words)
		return nil
	})
}

func registerText() {
	stored.Register("bytes.Buffer", func(b *bytes.Buffer) bytesForm { return bytesForm{b.Bytes()} },
		func(b *bytes.Buffer, f bytesForm) error {
			*b = *bytes.NewBuffer(f.Bytes)
			return nil
		})
	stored.Register("strings.Builder", func(b *strings.Builder) textForm { return textForm{b.String()} },
		func(b *strings.Builder, f textForm) error {
			*private[[]byte](b, "buf") = []byte(f.Text) // after WriteString, b could not be moved to its place
			return nil
		})
	stored.Register("regexp.Regexp", saveRegexp, loadRegexp)
}

// saveRegexp keeps what MarshalText loses. Only the compiled program shows which syntax was used.
func saveRegexp(r *regexp.Regexp) regexpForm {
	f := regexpForm{Expr: r.String(), Longest: *private[bool](r, "longest")}
	if f.Longest {
		posix, _ := regexp.CompilePOSIX(f.Expr)
		f.POSIX = reflect.DeepEqual(r, posix)
	}
	return f
}

func loadRegexp(r *regexp.Regexp, f regexpForm) error {
	compile := regexp.Compile
	if f.POSIX {
		compile = regexp.CompilePOSIX
	}
	compiled, err := compile(f.Expr)
	if err != nil {
		return err
	}
	if f.Longest {
		compiled.Longest()
	}
	*r = *compiled
	return nil
}

func registerAtomic[A, T any, P interface {
	*A
	Load() T
	Store(T)
}](name string) {
	stored.Register("sync/atomic."+name, func(a *A) valueForm[T] { return valueForm[T]{P(a).Load()} },
		func(a *A, f valueForm[T]) error {
			P(a).Store(f.Value)
			return nil
		})
}

// A timeForm has the zone's name, which a time's own marshalling leaves out.
type timeForm struct {
	Seconds        int64
	Nanoseconds    int
	Location, Zone string
	Offset         int
}

func init() {
	stored.Register("time.Time", func(t *time.Time) timeForm {
		zone, offset := t.Zone()
		return timeForm{t.Unix(), t.Nanosecond(), t.Location().String(), zone, offset}
	}, func(t *time.Time, f timeForm) error {
		instant := time.Unix(f.Seconds, int64(f.Nanoseconds))
		*t = instant.In(time.FixedZone(f.Zone, f.Offset))
		if location, err := time.LoadLocation(f.Location); err == nil {
			if zone, offset := instant.In(location).Zone(); zone == f.Zone && offset == f.Offset { // or the name means another zone here
				*t = instant.In(location)
			}
		}
		return nil
	})
}
