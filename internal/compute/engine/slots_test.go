package engine

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	backend "gokernel/internal/device"
	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
	"gokernel/internal/memory/alloc"
)

func randomStay(random *rand.Rand, first int) stay {
	s := stay{slot: slot{bytes: 512 << random.IntN(3), first: first, result: none}, from: random.IntN(12)}
	s.to = s.from + random.IntN(4)
	if s.existing = random.IntN(4) == 0; s.existing {
		s.from = beforePlan
	}
	switch random.IntN(8) {
	case 0:
		s.to, s.result = afterPlan, first
	case 1:
		if s.existing {
			s.to = afterPlan
		}
	}
	return s
}

func TestStaysThatShareASlotNeverMeet(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		var stays []stay
		var nodes []*node
		for i := range 1 + random.IntN(20) {
			stays, nodes = append(stays, randomStay(random, i)), append(nodes, &node{Value: &Value{host: random.IntN(5) == 0}})
		}
		slots, slotOf := share(stays, nodes)
		for i, s := range stays {
			given := slots[slotOf[i]]
			if given.bytes < s.bytes || nodes[given.first].host != nodes[i].host || s.existing && given.first != i ||
				s.result != none && (given.result != s.result || given.bytes != s.bytes) {
				t.Fatalf("%+v was given %+v", s, given)
			}
			for j, other := range stays[:i] {
				if slotOf[i] == slotOf[j] && max(s.from, other.from) <= min(s.to, other.to) {
					t.Fatalf("%+v and %+v have one slot", s, other)
				}
			}
		}
	}
}

// messy gives each scatter a work area, and spoils that and the result's memory first, as any library may.
type messy struct{ backend.Backend }

func (m messy) Scatter(spec backend.Scatter) (backend.Step, error) {
	step, err := m.Backend.Scatter(spec)
	run, work := step.Run, bytes.Repeat([]byte{0xa5}, max(int(step.WorkBytes), 8*spec.Count))
	step.WorkBytes = int64(len(work))
	step.Run = func(buffers []alloc.Address, at alloc.Address) error {
		_ = m.Upload(buffers[2], bytes.Repeat([]byte{0x5a}, 8*spec.Length))
		_ = m.Upload(at, work)
		defer m.Upload(at, work) //nolint:errcheck // a broken device fails the step too
		return run(buffers, at)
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
	v, err := Upload(dtype.Int64, shape, unsafe.Slice((*byte)(unsafe.Pointer(&want[0])), 8*len(want)))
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
	return vectorOf(View(a.Value, []int{length}, []Axis{{Start: start, Step: 1, Edge: Wrap}}), func(i int) int64 { return a.want[(i+start)%a.Len()] })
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
		sums := vectorOf(Scatter(a.Value, Positions(false, a.shape), []int{length}), func(int) int64 { return 0 })
		for i, x := range a.want {
			sums.want[min(i, length-1)] += x
		}
		return sums
	case 2:
		if n > vectorLengths[0] {
			pairs := Reduce(Reshape(a.Value, []int{n / 2, 2}), Reduction{Op: op.Add, In: dtype.Int64}, dtype.Int64, []int{n / 2})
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
	inner := s.Backend
	s.Backend = messy{inner}
	t.Cleanup(func() { s.Backend = inner })
	defer PoisonFreedMemory()()
	graphs := uint64(2000)
	if mainDevice.name != "cpu" {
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
		if stats, _ := Stats(); stats.Allocated != 0 {
			t.Fatalf("graph %d left %d bytes", seed, stats.Allocated)
		}
	}
}
