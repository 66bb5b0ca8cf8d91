package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
	"gokernel/internal/memory"
)

// A checked value has the elements that it should.
type checked struct {
	*Value
	want []int64
}

func combined(o *op.Op, a, b checked) checked {
	c := checked{Apply(o, dtype.Int64, a.Value, b.Value), slices.Clone(a.want)}
	for i, x := range b.want {
		if o == op.Sub {
			x = -x
		}
		c.want[i] += x
	}
	return c
}

func shifted(a checked, start int, edge planner.Edge) checked {
	c := checked{View(a.Value, a.shape, []planner.Axis{{Start: start, Step: 1, Edge: edge}}), make([]int64, len(a.want))}
	copy(c.want, a.want[start:])
	if edge == planner.Wrap {
		copy(c.want[len(a.want)-start:], a.want)
	}
	return c
}

// Each iteration differs from the last in one choice at most, which is when a graph could be taken for the one before.
func TestAFlushRepeatsOnlyAGraphThatIsTheSame(t *testing.T) {
	_, pool := start(t)
	defer pool.engine.PoisonFreedMemory()()
	pool.origin = func() (memory.Origin, bool) { return memory.Origin{}, true }
	ramp := []int64{0, 1, 2, 3, 4, 5, 6, 7}
	var x, y, kept checked
	set := func(variable *checked, to checked) {
		pool.Exchange([]*Value{to.Value}, []*Value{variable.Value})
		*variable = to
	}
	set(&x, checked{Positions(false, []int{8}), ramp})
	set(&y, checked{Positions(false, []int{8}), ramp})
	set(&kept, y)

	r := rand.New(rand.NewPCG(1, 2))
	var choices [9]int
	for i := range 1500 {
		if r.IntN(2) == 0 {
			choices[r.IntN(len(choices))] = r.IntN(6)
		}
		constant := checked{filled(8, int64(choices[0])), slices.Repeat([]int64{int64(choices[0])}, 8)}
		first := shifted([]checked{x, y}[choices[1]%2], choices[2], []planner.Edge{planner.Wrap, planner.Zero}[choices[3]%2])
		second := combined([]*op.Op{op.Add, op.Sub}[choices[4]%2], first, []checked{constant, x, first}[choices[5]%3])
		last := combined(op.Sub, []checked{second, y}[choices[6]%2], []checked{y, second}[choices[6]%2])
		var retained checked
		switch choices[7] {
		case 0:
			set(&kept, second)
		case 1:
			set(&kept, x)
		case 2:
			retained = first
		case 3:
			retained = x
		case 4:
			pool.Save([]*Value{x.Value})
		}
		Retain(retained.Value)
		if choices[8] == 0 {
			set(&y, x)
		}
		set(&x, combined(op.Add, last, checked{Positions(false, []int{8}), ramp}))
		pool.Drain(0)
		if err := Flush(); err != nil {
			t.Fatal(err)
		}
		for _, c := range []checked{x, y, kept, retained} {
			if c.Value == nil {
				continue
			}
			if got, err := Download[int64](c.Value); err != nil || !slices.Equal(got, c.want) {
				t.Fatalf("iteration %d with choices %v gave %v and %v, want %v", i, choices, got, err, c.want)
			}
		}
		Release(retained.Value)
	}
}

func TestASteadyLoopGathersNoGraphAndAllocatesNoIntermediate(t *testing.T) {
	_, pool := start(t)
	pool.origin = func() (memory.Origin, bool) { return memory.Origin{}, true }
	var x *Value
	_ = assign(pool, &x, filled(8, 0))
	values := map[*Value]bool{}
	for i := range int64(20) {
		step := add(roll(x), filled(8, i))
		values[step] = true
		if err := assign(pool, &x, add(step, filled(8, 1))); err != nil {
			t.Fatal(err)
		}
	}
	assertAll(t, x, 210)
	if runs := len(pool.engine.spares); runs != 2 { // the first assignment's, and the loop's
		t.Errorf("%d graphs were gathered", runs)
	}
	if len(values) == 20 {
		t.Error("each intermediate value was new")
	}
}
