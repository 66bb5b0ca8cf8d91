package tensor

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
	"gokernel/internal/stored"
)

// These structs are a stored format: see package stored.
type (
	indexForm struct {
		Constructor       string // All, Ellipsis, At, Span or From; empty for the zero Index
		Start, Stop, Step int
	}
	fftAxesForm struct{ Axes []int }
	fftSizeForm struct{ Lengths []int }
	adjointForm struct {
		Linear    func(*Tensor) *Tensor
		Host      bool // these three describe the example
		Type      DType
		Shape     []int
		Dot, Norm float64 // the adjoint's side of the dot test, which shows if Linear has changed
	}
)

func init() {
	stored.Register("gokernel/tensor.Index", saveIndex, loadIndex)
	stored.Register("gokernel/tensor.fftAxes", func(o *fftAxes) fftAxesForm { return fftAxesForm{o.axes} },
		func(o *fftAxes, f fftAxesForm) error {
			o.axes = slices.Clone(f.Axes)
			return nil
		})
	stored.Register("gokernel/tensor.fftSize", func(o *fftSize) fftSizeForm { return fftSizeForm{o.lengths} },
		func(o *fftSize, f fftSizeForm) error {
			o.lengths = slices.Clone(f.Lengths)
			return nil
		})
	stored.Register("gokernel/tensor.adjoint", saveAdjoint, loadAdjoint)
	stored.RegisterMethod(func(a *adjoint) func(*Tensor) *Tensor { return a.apply }, (*adjoint).holds)
	stored.RegisterSetting("gokernel/tensor.RNGState", stored.Setting{Get: saveRNGState, Parse: parseRNGState})
}

func saveIndex(i *Index) indexForm {
	f := indexForm{Start: i.start, Stop: i.stop, Step: i.step}
	switch {
	case i.ellipsis:
		f.Constructor = "Ellipsis"
	case i.single:
		f.Constructor = "At"
	case i.noStart:
		f.Constructor = "All"
	case i.noStop:
		f.Constructor = "From"
	case *i != Index{}:
		f.Constructor = "Span"
	}
	return f
}

func loadIndex(i *Index, f indexForm) error {
	made, known := map[string]Index{
		"": {}, "All": All, "Ellipsis": Ellipsis, "At": At(f.Start), "Span": Span(f.Start, f.Stop), "From": From(f.Start),
	}[f.Constructor]
	if !known || f.Step == math.MinInt {
		return fmt.Errorf("%+v is not a tensor.Index", f)
	}
	*i = made
	i.step = f.Step
	return nil
}

func saveAdjoint(a *adjoint) adjointForm {
	return adjointForm{a.linear, a.domain.host, DType(a.domain.element), a.domain.shape, a.fingerprint.dot, a.fingerprint.norm}
}

func loadAdjoint(a *adjoint, f adjointForm) error {
	if f.Type < Float32 || f.Type > Complex128 || engine.TooLarge(f.Shape) || slices.ContainsFunc(f.Shape, func(n int) bool { return n < 0 }) {
		return fmt.Errorf("an adjoint cannot have the type %d and the shape %v", f.Type, f.Shape)
	}
	a.linear, a.domain, a.fingerprint = f.Linear, space{f.Host, dtype.DType(f.Type), slices.Clone(f.Shape)}, pairing{f.Dot, f.Norm}
	return nil
}

func saveRNGState() string {
	state := engine.Current().RandomState()
	return hex.EncodeToString(state[:])
}

func parseRNGState(text string) (func(), error) {
	state, err := hex.DecodeString(text)
	if err != nil || len(state) != len(engine.RandomState{}) {
		return nil, fmt.Errorf("%.40q is not a random state", text)
	}
	return func() { engine.Current().SetRandomState(engine.RandomState(state)) }, nil
}
