package interp_test

import (
	"context"
	"testing"

	"gokernel/interp"
)

// stopAt is always due, and stops the cell at a given checkpoint.
type stopAt struct{ left int }

func (*stopAt) Due() bool { return true }

func (c *stopAt) Checkpoint(context.Context) bool {
	c.left--
	return c.left == 0
}

func TestACheckpointSeesWholeIterations(t *testing.T) {
	for name, code := range map[string]string{
		"scalar":        "for { a++; for j := 0; j < 1000; j++ { sum += j }; b++ }",
		"tensors":       "for { a++; for range 3 { x = x.Add(1) }; b++ }",
		"inner scalar":  "for { a++; x = x.Add(1); for j := 0; j < 1000; j++ { sum += j }; b++ }",
		"called":        "func inner() { for j := 0; j < 1000; j++ { sum += j } }\nfor { a++; inner(); b++ }",
		"in a function": "func solve() { for { a++; x = x.Add(1); b++ } }\nsolve()",
		"an iterator":   "for range func(yield func() bool) { for yield() {} } { a++; x = x.Add(1); b++ }",
	} {
		t.Run(name, func(t *testing.T) {
			s, c := newSession(t), &stopAt{2}
			s.run("a, b, sum, x := 0, 0, 0, tensor.Zeros(4)")
			_, err := s.Run(interp.Cell{Code: code, Checkpointer: c})
			s.expectError(err.(*interp.Error), "Interrupted", "whole iteration") //nolint:errorlint // Run gives no other
			if c.left != 0 || s.State().Mixed {
				t.Errorf("%d checkpoints were left, and the state is %+v", c.left, s.State())
			}
			s.expect("a == b && a > 0", "true")
		})
	}
}

func TestThereIsNoCheckpointWhileSomethingIsHalfDone(t *testing.T) {
	for name, code := range map[string]string{
		"a gradient":      "tensor.ValueAndGrad(func(x ...*tensor.Tensor) *tensor.Tensor { spin(); return x[0].Sum() }, tensor.Ones(2))",
		"a step":          "p := nn.Linear(1, 1)\nnn.SGD(p, 0.1).Step(func() *tensor.Tensor { spin(); return p.Forward(tensor.Ones(1, 1)).Sum() })",
		"an estimate":     "tensor.Estimate(func() *tensor.Tensor { spin(); return tensor.Ones(1) })",
		"a callback":      "sort.Slice([]int{2, 1}, func(i, j int) bool { spin(); return false })",
		"a deferred call": "func() { defer spin() }()",
		"a goroutine":     "done := make(chan bool)\ngo func() { spin(); done <- true }()\n<-done",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.run("func spin() { for start := time.Now(); time.Since(start) < 80*time.Millisecond; {} }")
			if _, err := s.Run(interp.Cell{Code: code, Checkpointer: &stopAt{1}}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTheStateTellsOfChangesAndHalfIterations(t *testing.T) {
	s := newSession(t)
	s.run("k, x := 0, tensor.Ones(1)")
	before := s.State()
	s.fails("k = undefined")
	s.estimate("k = 1")
	if s.State() != before {
		t.Errorf("the state went from %+v to %+v", before, s.State())
	}
	for code, mixed := range map[string]bool{
		"for range 3 { x = x.Add(1) }\npanic(k)":                     false,
		"for i := 0; ; i++ { x = x.Add(1); if i == 2 { panic(k) } }": true,
		"for { k++; _ = []int{}[k] }":                                true,
	} {
		before = s.State()
		s.fails(code)
		if now := s.State(); now.Version == before.Version || now.Mixed != mixed {
			t.Errorf("%s: the state went from %+v to %+v", code, before, now)
		}
	}
}
