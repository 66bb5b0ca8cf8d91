package engine

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"gokernel/internal/compute/planner"
	"gokernel/internal/device"
	"gokernel/internal/device/fused"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

// messy gives each scatter a work area, and spoils that and the result's memory first, as any library may.
type messy struct{ device.Backend }

func (m messy) Kernel(spec device.Kernel) (device.Step, error) {
	step, err := m.Backend.Kernel(spec)
	if err != nil || !spec.Writes(fused.Scattered) {
		return step, err
	}
	run, work := step.Run, bytes.Repeat([]byte{0xa5}, max(int(step.WorkBytes), 8*spec.Columns))
	step.WorkBytes = int64(len(work))
	step.Run = func(ctx context.Context, l *device.Launch) error {
		for i, out := range spec.Outputs {
			if out.Write == fused.Scattered {
				_ = m.Upload(l.Buffers[spec.Inputs+i], bytes.Repeat([]byte{0x5a}, 8*out.Length))
			}
		}
		_ = m.Upload(l.Work, work)
		defer m.Upload(l.Work, work) //nolint:errcheck // a broken device fails the step too
		return run(ctx, l)
	}
	return step, err
}

// A vector is a value and the elements that it must have.
type vector struct {
	*Value
	want []int64
}

func vectorOf(v *Value, element func(i int) int64) vector {
	want := make([]int64, v.Len())
	for i := range want {
		want[i] = element(i)
	}
	return vector{v, want}
}

var vectorLengths = []int{32, 64, 128, 256} // the first two round to one size

func randomVector(t *testing.T, random *rand.Rand) vector {
	t.Helper()
	shape := []int{vectorLengths[random.IntN(len(vectorLengths))]}
	want := vectorOf(&Value{shape: shape}, func(int) int64 { return random.Int64() }).want
	v, err := Upload(false, dtype.Int64, shape, unsafe.Slice((*byte)(unsafe.Pointer(&want[0])), 8*len(want)))
	if err != nil {
		t.Fatal(err)
	}
	return vector{v, want}
}

// cycled reads a from an offset, round and round.
func (a vector) cycled(start, length int) vector {
	if start == 0 && length == a.Len() {
		return a
	}
	return vectorOf(View(a.Value, []int{length}, []planner.Axis{{Start: start, Step: 1, Edge: planner.Wrap}}), func(i int) int64 { return a.want[(i+start)%a.Len()] })
}

func (a vector) wide() vector {
	if a.dtype == dtype.Int64 {
		return a
	}
	return vector{Convert(a.Value, dtype.Int64), a.want}
}

func randomOperation(random *rand.Rand, a, b vector) vector {
	n := a.Len()
	a, b = a.wide(), b.wide()
	switch random.IntN(7) {
	case 3:
		return vectorOf(Convert(a.Value, dtype.Int32), func(i int) int64 { return int64(int32(a.want[i])) })
	case 0:
		return a.cycled(random.IntN(n), n)
	case 1:
		length := vectorLengths[random.IntN(len(vectorLengths))]
		sums := vectorOf(Scatter(a.Value, Positions(false, a.shape), a.dtype, []int{length}), func(int) int64 { return 0 })
		for i, x := range a.want {
			sums.want[min(i, length-1)] += x
		}
		return sums
	case 2:
		if n > vectorLengths[0] {
			pairs := Reduce(Reshape(a.Value, []int{n / 2, 2}), planner.Reduction{Op: op.Add, In: dtype.Int64}, dtype.Int64, []int{n / 2})
			return vectorOf(pairs, func(i int) int64 { return a.want[2*i] + a.want[2*i+1] })
		}
	}
	if b.Len() < n {
		return randomOperation(random, b, a)
	}
	b = b.cycled(0, n)
	return vectorOf(add(a.Value, b.Value), func(i int) int64 { return a.want[i] + b.want[i] })
}

// Every array has its own random elements, so two that are live in one block give a wrong answer.
func TestRandomGraphsKeepTheirValuesApart(t *testing.T) {
	s, pool := start(t)
	s.Backend = messy{s.Backend}
	defer Current().PoisonFreedMemory()()
	graphs := uint64(2000)
	if s.Traits().Name != "cpu" {
		graphs = 60 // each compiles its own kernels
	}
	for seed := range graphs {
		random := rand.New(rand.NewPCG(seed, 9))
		var all, held, retained []vector
		for range 3 {
			all = append(all, randomVector(t, random))
		}
		for range 2 + random.IntN(14) {
			all = append(all, randomOperation(random, all[len(all)-1-random.IntN(3)], all[random.IntN(len(all))]))
		}
		for i, a := range all {
			if fate := random.IntN(8); fate < 2 || i == len(all)-1 {
				held = append(held, a)
				Hold(a.Value)
			} else if fate == 2 { // as a tape does, so it may stay pending
				retained = append(retained, a)
				Retain(a.Value)
			}
		}
		pool.Drain(0)
		if err := Flush(); err != nil {
			t.Fatal(err)
		}
		for _, a := range held {
			if has := a.Status().Bytes; has != alloc.Rounded(a.bytes()) {
				t.Fatalf("graph %d keeps %d bytes in a block of %d", seed, a.bytes(), has)
			}
		}
		for _, a := range slices.Concat(held, retained) {
			if got, err := Download[int64](a.wide().Value); err != nil || !slices.Equal(got, a.want) {
				t.Fatalf("graph %d has a wrong value, with error %v", seed, err)
			}
		}
		for _, a := range held {
			pool.Exchange(nil, []*Value{a.Value})
		}
		for _, a := range retained {
			Release(a.Value)
		}
		pool.Drain(0)
		if stats, _ := Current().Stats(); stats.Allocated != 0 {
			t.Fatalf("graph %d left %d bytes", seed, stats.Allocated)
		}
	}
}
