package library

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	oldrand "math/rand"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"gokernel/internal/stored"
	"gokernel/tests/storedtest"
)

type counter struct{ N uint64 }

func (c *counter) Uint64() uint64 {
	c.N++
	return c.N
}

func holding[A any](store func(*A)) *A {
	a := new(A)
	store(a)
	return a
}

func TestCompiledValuesComeBackEqual(t *testing.T) {
	cause, dense := errors.New("cause"), mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9})
	for _, value := range []any{
		cause, fmt.Errorf("plain %d", 1), fmt.Errorf("a: %w", cause), fmt.Errorf("%w, %w", cause, errors.New("b")), errors.Join(cause, cause),
		rand.New(&counter{7}), &rand.Rand{}, &oldrand.Rand{},
		holding(func(r *oldrand.Rand) { *r = *oldrand.New(oldrand.NewSource(3)); r.Read(make([]byte, 10)) }),
		holding(func(a *atomic.Bool) { a.Store(true) }), holding(func(a *atomic.Int32) { a.Store(-1) }),
		holding(func(a *atomic.Int64) { a.Store(-2) }), holding(func(a *atomic.Uint32) { a.Store(3) }),
		holding(func(a *atomic.Uint64) { a.Store(4) }), holding(func(a *atomic.Uintptr) { a.Store(5) }),
		holding(func(a *atomic.Value) { a.Store("six") }), &atomic.Value{},
		bytes.NewBufferString("unread"), &bytes.Buffer{},
		regexp.MustCompile(`^a|ab$`), regexp.MustCompilePOSIX(`^a|ab$`),
		holding(func(r *regexp.Regexp) { *r = *regexp.MustCompile(`^a|ab$`); r.Longest() }),
		dense, dense.Slice(1, 2, 0, 2), &mat.Dense{}, dense.ColView(1), &mat.VecDense{},
		mat.NewSymDense(2, []float64{1, 2, 2, 3}), mat.NewSymDense(3, nil).SliceSym(0, 2),
	} {
		if got := storedtest.Copy(t, value); !reflect.DeepEqual(got, value) {
			t.Errorf("%#v came back as %#v", value, got)
		}
	}
}

func TestAWrappedErrorKeepsItsIdentity(t *testing.T) {
	cause := errors.New("cause")
	if got := storedtest.Copy(t, []error{fmt.Errorf("a: %w", cause), cause}); !errors.Is(got[0], got[1]) {
		t.Errorf("%v no longer wraps %v", got[0], got[1])
	}
}

func TestRestoredBuffersGoOn(t *testing.T) {
	builder, buffer := holding(func(b *strings.Builder) { b.WriteString("ab") }), bytes.NewBufferString("-ab")
	buffer.Next(1)
	builder, buffer = storedtest.Copy(t, builder), storedtest.Copy(t, buffer)
	builder.WriteString("c")
	buffer.WriteString("c")
	if builder.String() != "abc" || buffer.String() != "abc" {
		t.Errorf("got %q and %q", builder, buffer)
	}
}

func TestAMatrixFormSharesItsElements(t *testing.T) {
	var loaded mat.Dense
	dense, form := mat.NewDense(2, 2, nil), stored.Of(reflect.TypeFor[mat.Dense]())
	if err := form.Load(&loaded, form.Save(dense.Slice(1, 2, 1, 2))); err != nil {
		t.Fatal(err)
	}
	if loaded.Set(0, 0, 5); dense.At(1, 1) != 5 {
		t.Error("the form copied the elements")
	}
}

func TestADamagedFormIsRefused(t *testing.T) {
	for name, texts := range map[string][]string{
		"gonum.org/v1/gonum/mat.Dense": {
			`{"Rows": 2, "Cols": 2, "Stride": 2, "Data": [1, 2, 3]}`, `{"Rows": 1, "Cols": 1, "Data": [1]}`, `{"Rows": -1}`,
			`{"Rows": 5, "Cols": 1, "Stride": 4611686018427387904, "Data": [1]}`,
		},
		"gonum.org/v1/gonum/mat.VecDense": {`{"N": 2, "Inc": 2, "Data": [1, 2]}`, `{"N": 1, "Inc": -1, "Data": [1]}`},
		"gonum.org/v1/gonum/mat.SymDense": {`{"N": 2, "Stride": 1, "Data": [1, 2, 3, 4]}`},
		"math/rand.rngSource":             {`{"Words": [1]}`},
		"regexp.Regexp":                   {`{"Expr": "("}`},
	} {
		form := stored.Named(name)
		for _, text := range texts {
			fields := reflect.New(form.Stored).Interface()
			if err := json.Unmarshal([]byte(text), fields); err != nil {
				t.Fatal(err)
			}
			if form.Load(reflect.New(form.Type).Interface(), fields) == nil {
				t.Errorf("%s took %s", name, text)
			}
		}
	}
}
