package interp_test

import (
	"context"
	"fmt"
	"testing"

	"gokernel/internal/compute/engine"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

// spill sets the policy for the rest of a test.
func (s *session) spill(setting string) {
	s.t.Helper()
	e := engine.Current()
	before, _ := e.SpillPolicy()
	policy, err := memory.SpillPolicy{}.With(setting)
	if err != nil {
		s.t.Fatal(err)
	}
	e.SetSpillPolicy(policy)
	s.t.Cleanup(func() { e.SetSpillPolicy(before) })
}

func TestWhatTensorsNeedIsTheLeastLimitThatWorks(t *testing.T) {
	// The box is too large to be swept, so what it drops waits for a collection.
	const image = "x := tensor.Rand(1024, 768); box := make([]any, 1000); var all []*tensor.Tensor"
	for name, c := range map[string]struct{ setup, cell string }{
		"a stencil":               {image, "for range 3 { x = x.Add(x.Roll(1, 0)) }"},
		"transforms":              {image, "x = x.RFFT2().Mul(2).IRFFT2(1024, 768)"},
		"garbage":                 {image, "for range 20 { box[0] = x.Add(1) }"},
		"a window":                {image, "for range 20 { if all = append(all, x.Add(1)); len(all) > 3 { all = slices.Clone(all[1:]) } }"},
		"a history, and garbage":  {image, "for range 12 { box[0] = x.Add(1); all = append(all, x.Add(2)) }"},
		"garbage after the peak":  {image, "{ var some []any; for range 6 { some = append(some, x.Add(1)) } }; box[0] = x.Add(1)"},
		"an older list, dropped":  {image + "; for range 5 { all = append(all, x.Add(1)) }", "all = nil; for range 7 { all = append(all, x.Add(2)) }"},
		"small garbage":           {image, "for range 60 { box[0] = tensor.Rand(256, 256); all = append(all, tensor.Rand(64, 256)) }"},
		"gaps between small ones": {image + "; for range 32 { all = append(all, tensor.Rand(256, 256)) }; for i := range 16 { all[2*i] = nil }", "y := tensor.Rand(400, 400)"},
		"garbage that scatters small ones": {image + "; x = tensor.Rand(180, 1024)", `
			for range 7 { x = x.Add(x.Roll(1, 0)); x = x.RFFT2().IRFFT2(180, 1024) }
			for range 5 { box[0] = x.Sin(); x = x.RFFT2().IRFFT2(180, 1024); box[0] = tensor.Rand(300, 1024) }`},
		"an older value in the undo log": {image + "; box[0] = x.Add(1)", "for range 2 { x = x.Add(x.Roll(1, 0)); box[0] = x.Sin() }"},
		"uploads":                        {image + "; h := x.CPU()", "for range 6 { box[0] = h.GPU() }"},
		"parked inputs":                  {image + "; y := x.Add(1)", "z := x.Add(y.Roll(1, 0))"},
		"old values are spared":          {"x, a := tensor.Rand(1024, 768), tensor.Rand(768, 768)", "x = x.Sin().MatMul(a).Sin().MatMul(a).Sin().MatMul(a).Sin().MatMul(a)"},
		"training": {
			"net := nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8*62*62, 20)); opt, in := nn.Adam(net, 0.01), tensor.Rand(20, 1, 64, 64)",
			"for range 2 { opt.Step(func() *tensor.Tensor { return net.Forward(in).Square().Mean() }) }",
		},
		"a tape": {image, `_, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
			y := p[0]
			for range 6 { y = y.Roll(1, 0).Mul(y); box[0] = y.Add(1) }
			return y.Sum()
		}, x)`},
	} {
		t.Run(name, func(t *testing.T) {
			var least int64
			for _, less := range []int64{0, 2 * units.MiB} {
				s := newSession(t)
				s.spill("off")
				s.run("gpumem.SetLimit(0); " + c.setup)
				if name == "parked inputs" {
					_, _ = engine.Current().Park(context.Background(), 0)
				}
				if less == 0 {
					e := s.estimate(c.cell)
					least = e.Least
					if !e.LeastIsExact {
						t.Error("the figure is not exact")
					}
				}
				if engine.Current().SetLimit(least-less) != nil && less > 0 {
					continue // it holds that much already
				}
				if e := s.estimate(c.cell); e.Fits() != (less == 0) || e.Least != least {
					t.Errorf("under %d MiB, fits is %t and it needs %d MiB", (least-less)>>20, e.Fits(), e.Least>>20)
				}
				if _, failure := s.try(c.cell, nil); (failure == nil) != (less == 0) {
					t.Errorf("it needs %d MiB, and under %d MiB it gave %v", least>>20, (least-less)>>20, failure)
				}
			}
		})
	}
}

func TestWhatALongLoopNeedsLeavesOutItsGarbage(t *testing.T) {
	s := newSession(t)
	s.run("x := tensor.Ones(1024, 1024); box := make([]any, 1000); var all []*tensor.Tensor")
	const cell = "for range %d { box[0] = x.Add(1); all = append(all, x.Add(2)) }"
	short, long := s.estimate(fmt.Sprintf(cell, 4)), s.estimate(fmt.Sprintf(cell, 100_004))
	if want := short.Least + 100_000*4*units.MiB; long.Least != want || !long.LeastIsExact {
		t.Errorf("it needs %d MiB (exact: %t), and not %d", long.Least>>20, long.LeastIsExact, want>>20)
	}
}

func TestWhatTensorsNeedIsABoundIfTheCellCannotBeRepeated(t *testing.T) {
	s := newSession(t)
	s.run("x := tensor.Ones(1024, 1024); box := make([]any, 1000)")
	const loop = "for range 20 { box[0] = x.Add(1) }"
	write := fmt.Sprintf("_ = os.WriteFile(%q, nil, 0o600)", t.TempDir()+"/log")
	least := s.estimate(loop).Least
	if e := s.estimate(write + "; " + loop); e.LeastIsExact || e.Least < least {
		t.Errorf("a side effect before the loop gave %d, exact: %t", e.Least, e.LeastIsExact)
	}
	if e := s.estimate(loop + "; " + write); !e.LeastIsExact || e.Least != least {
		t.Errorf("a side effect after the loop gave %d, exact: %t", e.Least, e.LeastIsExact)
	}
}
