package interp_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/internal/units"
	"gokernel/interp"
)

func (s *session) tryEstimate(code string, interrupts <-chan struct{}) (*interp.Estimate, *interp.Error) {
	s.t.Helper()
	s.count++
	e, err := s.Estimate(interp.Cell{Number: s.count, Code: code, Interrupts: interrupts})
	failure, ok := errors.AsType[*interp.Error](err)
	if err != nil && !ok {
		s.t.Fatalf("%s\ngave %v", code, err)
	}
	return e, failure
}

// estimate checks that the notes have each of the wanted parts, and that the device has not noticed.
func (s *session) estimate(code string, wants ...string) *interp.Estimate {
	s.t.Helper()
	before, _ := engine.Current().Stats()
	e, failure := s.tryEstimate(code, nil)
	if failure != nil {
		s.t.Fatalf("%s\nfailed: %v", code, failure)
	}
	if after, _ := engine.Current().Stats(); after != before {
		s.t.Errorf("%s\nchanged the device's figures from %+v to %+v", code, before, after)
	}
	for _, want := range wants {
		if notes := strings.Join(e.Notes, "\n"); !strings.Contains(notes, want) {
			s.t.Errorf("%s\nhas the notes %q, which lack %q", code, notes, want)
		}
	}
	return e
}

func (s *session) measure(code string) int64 {
	s.t.Helper()
	s.run("gpumem.ResetPeak()")
	s.run(code)
	peak, _ := strconv.ParseInt(s.run("gpumem.Peak()"), 10, 64)
	return peak
}

const network = `
	net := nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(4*14*14, 8))
	opt, in, out := nn.Adam(net, 0.01), tensor.Rand(16, 1, 16, 16), tensor.Rand(16, 8)
	loss := func() *tensor.Tensor { return nn.MSE(net.Forward(in), out) }`

func TestTheEstimatedPeakIsTheMeasuredOne(t *testing.T) {
	for name, c := range map[string]struct{ setup, cell string }{
		"in place over an older tensor":  {"x := tensor.Rand(256, 256)", "for range 5 { x = x.Mul(2).Add(1) }"},
		"an older tensor that is shared": {"x := tensor.Rand(256, 256); best := x", "x = x.Mul(2)"},
		"a stencil":                      {"x := tensor.Rand(256, 256)", "for range 5 { x = x.Add(x.Roll(1, 0)) }"},
		"transforms":                     {"x := tensor.Rand(256, 256)", "y := x.RFFT2().Mul(2).IRFFT2(256, 256).MatMul(x)"},
		"a result":                       {"x := tensor.Rand(256, 256)", "x.FFT2().Abs().Sum()"},
		"another type for a name":        {"x := tensor.Rand(256, 256)", "x := 1; y := tensor.Ones(256, 256)"},
		"state in a closure": {
			"func counter() func() { x := tensor.Ones(300, 300); return func() { x = x.Add(x.Roll(1, 1)) } }; step := counter()",
			"for range 4 { step() }",
		},
		"garbage in interfaces": {"var box any", "for range 100 { box = tensor.Rand(128, 128) }"},
		"an older container that is dropped": {
			"var all []*tensor.Tensor; for range 40 { all = append(all, tensor.Rand(128, 128)) }",
			"all = nil; for range 60 { all = append(all, tensor.Rand(128, 128)) }",
		},
		"host copies":                {"x := tensor.Rand(256, 256).CPU()", "y := x.Mul(2).GPU().Add(1)"},
		"gathers":                    {"x, at := tensor.Rand(256, 256), tensor.FromSlice([]int{3, 1, 2})", "for range 4 { x = x.Add(x.IndexSelect(0, at).Sum()) }"},
		"work on the host":           {"x := tensor.Rand(64, 64)", "y := x.Solve(x.Add(1)); u, s, vh := y.SVD()"},
		"training":                   {network, "for range 4 { opt.Step(loss) }"},
		"training that has begun":    {network + "; opt.Step(loss)", "for range 4 { opt.Step(loss) }"},
		"a model that is made again": {network + "; opt.Step(loss)", network + "; for range 4 { opt.Step(loss) }"},
		"models that become garbage": {network, "for i := range 12 { net = nn.Sequential(nn.Flatten(), nn.Linear(256, 512+i), nn.Linear(512+i, 8)); nn.Adam(net, 0.1).Step(loss) }"},
		"gradients": {"x := tensor.Rand(128, 128)", `
			loss, grads := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
				y := p[0]
				for range 20 { y = y.RFFT2().IRFFT2(128, 128).Sin().Mul(p[0]) }
				return y.Sum()
			}, x)`},
		"a long loop in a checkpoint": {"x := tensor.Rand(16)", `
			loss, grads := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
				return tensor.Checkpoint(func() *tensor.Tensor {
					y := p[0]
					for range 3000 { y = y.Sin() }
					return y.Sum()
				})
			}, x)`},
		"a live picture": {"x, view := tensor.Rand(256, 256), display.Live()", "for range 20 { x = x.Add(1); view.Images(x, x.Sub(1).Abs()) }"},
		"parked tensors": {"x := tensor.Rand(256, 256)", "y := x.Roll(1, 0)"},
		"goroutines": {"x := tensor.Rand(256, 256)", `
			results := make(chan *tensor.Tensor)
			go func() { results <- x.Mul(2) }()
			y := <-results`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			if s.run(c.setup); name == "parked tensors" {
				_, _ = engine.Current().Park(context.Background(), 0)
			}
			d := s.estimate(c.cell).Device
			if peak := s.measure(c.cell); d.Peak != peak {
				t.Errorf("estimated %d, measured %d", d.Peak, peak)
			}
			var byKind, byOrigin int64
			for _, bytes := range d.ByKind {
				byKind += bytes
			}
			for _, bytes := range d.ByOrigin {
				byOrigin += bytes
			}
			if byKind != d.Peak || byOrigin != d.Peak {
				t.Errorf("the kinds add up to %d and the lines to %d, not %d", byKind, byOrigin, d.Peak)
			}
		})
	}
}

func TestThePeakByKind(t *testing.T) {
	s := newSession(t)
	kinds := s.estimate(`
		net := nn.Linear(8192, 8192)
		opt, x := nn.Adam(net, 0.01), tensor.Rand(64, 8192)
		for range 1000 { opt.Step(func() *tensor.Tensor { return nn.MSE(net.Forward(x), x) }) }`).Device.ByKind
	const weights = 4 * 8192 * 8193
	if kinds[memory.Parameter] != weights || kinds[memory.OptimiserState] != 2*weights ||
		kinds[memory.Gradient] < weights-4*8192 || kinds[memory.Gradient] > weights+8*units.MiB || kinds[memory.Activation] > 8*units.MiB {
		t.Errorf("weights of %d bytes gave %v", weights, kinds)
	}
}

func TestWhatFitsUnderALimit(t *testing.T) {
	s := newSession(t)
	s.run("x := tensor.Ones(1024, 1024); gpumem.SetLimit(16 << 20)")
	for count := 2; count <= 5; count++ {
		cell := fmt.Sprintf("{ var all []*tensor.Tensor\nfor range %d { all = append(all, x.Add(1)) } }", count)
		e := s.estimate(cell)
		if _, failure := s.try(cell, nil); e.Fits() != (failure == nil) || e.Device.Peak != int64(count+1)*4*units.MiB {
			t.Errorf("%d more tensors: fits is %t with a peak of %d, and the cell gave %v", count, e.Fits(), e.Device.Peak, failure)
		}
	}
	s.run("gpumem.SetLimit(0)")
	e := s.estimate("\ny := tensor.Ones(1<<20, 1<<20)")
	if d := e.Device; e.Fits() || d.Peak != 4*units.TiB+4*units.MiB || d.Line.Line != 2 || d.OverflowLine.Line != 2 || d.Total() < d.Peak {
		t.Errorf("4 TiB gave %+v", d)
	}
	if e := s.estimate("var all []*tensor.Tensor; for range 1 << 24 { all = append(all, x.CPU()) }"); e.Fits() || e.Host.Peak != 64*units.TiB {
		t.Errorf("64 TiB of host copies gave %+v", e.Host)
	}
}

func TestEstimateInsideACell(t *testing.T) {
	s := newSession(t)
	s.expect(`
		x, steps := tensor.Ones(1024, 1024), 0
		var kept []*tensor.Tensor
		fit := 0
		for _, count := range []int{2, 1 << 30} {
			e := tensor.Estimate(func() *tensor.Tensor {
				for range count { kept = append(kept, x.Add(1)); steps++ }
				return nil
			})
			if e.Peak == int64(count+1)<<22 && e.Fits == (count == 2) { fit++ }
		}
		fmt.Sprint(fit, len(kept), steps, x.Mean().Item(), gpumem.Peak() < 5<<20)`, "2 0 0 1 true")
	s.fails("tensor.Estimate(func() *tensor.Tensor { steps++; return x.Add(tensor.Ones(3)) })", "TensorError", "In[2]:1")
	s.expect("steps", "0")
	_, failure := s.tryEstimate("tensor.Estimate(func() *tensor.Tensor { return x })", nil)
	s.expectError(failure, "inside an estimate")
}
