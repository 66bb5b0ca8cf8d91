package tensor

import (
	"math"
	"slices"
	"sync"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

// Adjoint returns the adjoint of a linear function: its transpose, conjugated if it is complex. Only the shape and
// the type of the example count, and an integer type stands for Float32. For a function from real to complex
// tensors, the adjoint gives the real part.
//
// The function is called three times now, and never by the adjoint. So the adjoint is that of the function as it is now,
// and keeps the tensors that it needs, such as a mask, even if their variables change. It keeps nothing else.
// It may be used any number of times, from any goroutine, and inside ValueAndGrad.
//
// Adjoint waits for the device to do a dot test, and panics if ⟨Ax, y⟩ and ⟨x, Aᴴy⟩ differ by more than about 0.1%.
//
//gokernel:keeps
func Adjoint(linear func(*Tensor) *Tensor, example *Tensor) func(*Tensor) *Tensor {
	if linear == nil {
		panic(misuse("Adjoint", "the function is nil"))
	}
	x := example.value("Adjoint")
	a := &adjoint{linear: linear, domain: space{x.OnHost(), x.Type().Inexact(), x.Shape()}}
	a.recording, a.fingerprint = a.record()
	return a.apply
}

// An adjoint has its function only for a session, which keeps that in place of the recording.
type adjoint struct {
	linear      func(*Tensor) *Tensor
	domain      space
	fingerprint pairing

	mu        sync.Mutex
	recording *recording // nil after a session is loaded, until the first call
}

type recording struct {
	*tape.Transpose
	domain, codomain space
}

// A space is the tensors of one shape and type.
type space struct {
	host    bool
	element dtype.DType
	shape   []int
}

func spaceOf(v *engine.Value) space { return space{v.OnHost(), v.Type(), v.Shape()} }

func (s space) String() string { return s.element.String() + formatShape(s.shape) }

// probe is noise from −1 to 1 that only the key decides, so the program's own random numbers stay as they were.
func (s space) probe(key int64) *Tensor {
	part := func(key int64) *Tensor {
		g := grid{s.host, s.shape}
		bits := wrap(engine.Apply(op.RandomBits, dtype.Int64, g.spread(key), g.positions(), g.spread(24)))
		return bits.To(DType(s.element.Real())).Mul(0x1p-23).Sub(1)
	}
	if s.element.Kind() == dtype.Complex {
		return Complex(part(key), part(-key))
	}
	return part(key)
}

func (a *adjoint) apply(y *Tensor) *Tensor {
	const name = "Adjoint"
	v, r := y.value(name), a.recorded()
	if to := r.codomain; !slices.Equal(v.Shape(), to.shape) || v.Type().Kind() > to.element.Kind() {
		panic(misuse(name, "the adjoint takes what the function gives, which is %v, and got %s", to, describe(v)))
	}
	return Scope(func() *Tensor {
		checkSameDevice(name, v, integer(0).spread(r.codomain.host, r.codomain.element, r.codomain.shape))
		return r.apply(wrap(converted(v, r.codomain.element)))
	})
}

func (r *recording) apply(y *Tensor) *Tensor {
	if x := r.Apply(&y.v); x != nil {
		return wrap(x)
	}
	return wrap(integer(0).spread(r.domain.host, r.domain.element, r.domain.shape))
}

// recorded makes the recording again after a session is loaded.
func (a *adjoint) recorded() *recording {
	a.mu.Lock()
	r := a.recording
	a.mu.Unlock()
	if r != nil {
		return r
	}
	if a.linear == nil {
		panic(misuse("Adjoint", "the session could not keep this adjoint's function; call Adjoint again"))
	}
	r, fingerprint := a.record()
	if !fingerprint.matches(a.fingerprint) {
		engine.Release(r.Constants()...)
		panic(misuse("Adjoint", "this adjoint was loaded from a session, and its function has changed since it was made; call Adjoint again"))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	engine.Journal(&a.recording, &a.mu)
	a.recording = r
	return r
}

func (a *adjoint) call(x *Tensor) *Tensor {
	y := a.linear(x)
	if y == nil {
		panic(misuse("Adjoint", "the function gave nil"))
	}
	if v := y.value("Adjoint"); v.Type().Kind() < dtype.Float {
		panic(misuse("Adjoint", "the function gave %s, and a linear one gives floats or complex numbers", describe(v)))
	}
	return y
}

func (a *adjoint) record() (r *recording, fingerprint pairing) {
	r = &recording{domain: a.domain}
	Scope(func() *Tensor {
		var y *engine.Value
		r.Transpose, y = tape.Transposed(func(x *engine.Value) *engine.Value { return &a.call(wrap(x)).v }, &a.domain.probe(1).v)
		r.codomain = spaceOf(y)
		return nil
	})
	passed := false
	defer func() {
		if !passed {
			engine.Release(r.Constants()...)
		}
	}()
	tape.Unrecorded(func() { fingerprint = a.dotTest(r) })
	passed = true
	return r, fingerprint
}

// dotTest tries a small input, where an offset shows, and a large one, where a limit does. Neither
// is the input that was recorded, at which a function such as Abs would pass. Their signs differ, or the Abs of one sum would pass half the time.
func (a *adjoint) dotTest(r *recording) pairing {
	const name, inputKey, outputKey = "Adjoint", 2, 3
	backward := paired(func() *Tensor { return r.apply(r.codomain.probe(outputKey)) }, inputKey)
	for _, scale := range []float64{0x1p-16, -0x1p16} {
		forward := paired(func() *Tensor {
			y := a.call(a.domain.probe(inputKey).Mul(scale))
			if !slices.Equal(y.v.Shape(), r.codomain.shape) || y.v.Type() != r.codomain.element {
				panic(misuse(name, "the function gave %v and then %s", r.codomain, describe(&y.v)))
			}
			return y.Div(scale)
		}, outputKey)
		if !forward.matches(backward) {
			panic(misuse(name, "the function is not linear: in a dot test, ⟨Ax, y⟩ is %.6g and ⟨x, Aᴴy⟩ is %.6g. Look for an added constant, "+
				"Abs, Clamp, noise, a NaN among its constants, or a value that passes through Detach or a Go number. "+
				"If it subtracts terms that nearly cancel, give it an example in double precision", forward.dot, backward.dot))
		}
	}
	return backward
}

// A pairing is one side of a dot test.
type pairing struct {
	dot  float64 // the real inner product of a tensor with a probe
	norm float64 // the tensor's, which is the scale of dot and of its rounding
}

func paired(f func() *Tensor, key int64) (p pairing) {
	Scope(func() *Tensor {
		pool, _ := engine.OpenPool(nil) // the Scope's
		both := Scope(func() *Tensor {
			t := f()
			wide := t.To(DType(t.v.Type().Wide()))
			return Stack(0, wide.VDot(spaceOf(&t.v).probe(key)).Real(), wide.VDot(wide).Real())
		})
		defer pool.Showing()()
		sums := both.Float64s()
		p = pairing{sums[0], math.Sqrt(sums[1])}
		return nil
	})
	return p
}

// matches is true in an estimate, which has no values to compare.
func (p pairing) matches(q pairing) bool {
	const tolerance = 2e-4
	return engine.Assume(math.Abs(p.dot-q.dot)-tolerance*(p.norm+q.norm), 0) <= 0
}

// holds is for the names in memory reports.
func (a *adjoint) holds() []any {
	a.mu.Lock()
	defer a.mu.Unlock()
	held := []any{a.linear}
	if a.recording != nil {
		for _, v := range engine.Sources(a.recording.Constants()...) {
			held = append(held, wrap(v))
		}
	}
	return held
}
