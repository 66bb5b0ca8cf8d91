package interp_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"gokernel/internal/compute/engine"
)

// steps counts the kernels and calls that a cell runs, and the layouts that it needs.
func (s *session) steps(code string) (count int, layouts int64) {
	s.t.Helper()
	stop, err := engine.Current().StartTrace()
	if err != nil {
		s.t.Fatal(err)
	}
	_, failure := s.try(code, nil)
	trace := stop()
	if failure != nil {
		s.t.Fatalf("%s\nfailed: %v", code, failure)
	}
	for _, step := range trace.Steps {
		count += step.Count
	}
	return count, trace.Layouts
}

// weightedMean has a place for a statement that ends each inner iteration.
const weightedMean = `
	for range 3 {
		total, weights := tensor.ZerosLike(x), tensor.ZerosLike(x)
		for dy := -2; dy <= 2; dy++ {
			for dx := -2; dx <= 2; dx++ {
				v := x.Roll(dy, 0).Roll(dx, 1)
				w := v.Sub(x).Abs().Mul(-2).Exp()
				total, weights = total.Add(w.Mul(v)), weights.Add(w)
				%s
			}
		}
		x = total.Div(weights)
	}`

func TestShortInnerLoopsAreOneKernel(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run("first := tensor.Rand(16, 16); x := first")
	if count, _ := s.steps(fmt.Sprintf(weightedMean, "")); count != 3 {
		t.Errorf("3 iterations took %d steps", count)
	}
	s.run("fused := x; x = first")
	if count, _ := s.steps(fmt.Sprintf(weightedMean, "gpumem.Allocated()")); count < 75 {
		t.Errorf("with a flush in each inner iteration, they took only %d steps", count)
	}
	s.expect("x.Sub(fused).Abs().Max().Item() < 1e-5", "true")
}

func TestALoopOverAxesIsAsIfWrittenOut(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	bodies := []string{"p[a] += u.Roll(-1, a) - u; size += p[a] * p[a]", "p[a] /= size + 1; sum += p[a] - p[a].Roll(1, a)"}
	solve := func(loop func(body string) string) (steps int, peak int64, answer string) {
		s := newSession(t)
		s.run("tensor.Seed(1); u := tensor.Rand(16, 16, 16); p := []*tensor.Tensor{u * 2, u * 3, u * 4}")
		cell := fmt.Sprintf("for range 5 {\nsize, sum := u * 0, u * 0\n%s\n%s\nu += sum / 4\n}", loop(bodies[0]), loop(bodies[1]))
		estimated, peak := s.estimate(cell).Device.Peak, s.measure(cell)
		if estimated != peak {
			t.Errorf("%s\nestimated %d, measured %d", cell, estimated, peak)
		}
		steps, _ = s.steps(cell)
		return steps, peak, s.run("u.Square().Sum().Item()")
	}
	want := fmt.Sprint(solve(func(body string) string { return fmt.Sprintf("{ a := 0; %s; a++; %[1]s; a++; %[1]s }", body) }))
	for _, header := range []string{"a := range 3", "a := range p", "a := range u.NDim()", "a := 0; a <= 2; a++", "_, a := range []int{0, 1, 2}"} {
		if got := fmt.Sprint(solve(func(body string) string { return fmt.Sprintf("for %s { %s }", header, body) })); got != want {
			t.Errorf("for %s gave the steps, peak and answer %s, want %s", header, got, want)
		}
	}
}

func TestALargeWindowIsOneKernelForEachRow(t *testing.T) {
	s := newSession(t)
	s.run("x := tensor.Ones(4, 4)")
	count, layouts := s.steps(`
		for range 10 {
			total := tensor.ZerosLike(x)
			for dy := -7; dy <= 7; dy++ {
				for dx := -7; dx <= 7; dx++ {
					if dx != 0 || dy != 0 { total = total.Add(x.Roll(dy, 0).Roll(dx, 1)) }
				}
			}
			x = total.Div(224)
		}`)
	if count > 10*16 || layouts > 8 {
		t.Errorf("10 windows of 15 rows took %d steps, in %d layouts", count, layouts)
	}
	s.expect("x.Sum().Item()", "16")
}

func TestReadingTheClockComputesAnInnerLoop(t *testing.T) {
	s := newSession(t)
	s.run("x := tensor.Ones(4)")
	// Without the clock the sum would never be needed.
	count, _ := s.steps(`
		for range 3 {
			start, y := time.Now(), x
			for range 5 { y = y.Add(x) }
			if time.Since(start) < 0 { x = y }
		}`)
	if count != 3 {
		t.Errorf("3 timed loops took %d steps", count)
	}
}

func TestAnInnerLoopWhoseCountKeepsChangingNeedsFewLayouts(t *testing.T) {
	s := newSession(t)
	s.run("x := tensor.Zeros(4)")
	if _, layouts := s.steps("for n := range 40 { for range n { x = x.Add(1) } }"); layouts > 10 {
		t.Errorf("it needed %d layouts", layouts)
	}
	s.expect("x.Max().Item()", "780")
}

func TestInnerLoopsNeedNoMoreMemoryThanTheirIterationsAndAreEstimated(t *testing.T) {
	for _, inner := range []string{
		"for i := range 9 { y = y.Add(x.Roll(i, 0)); %s }",
		"for range 3000 { y = y.Add(x); %s }",
		"for range 9 { y = y.Add(y.Roll(1, 0)); %s }",
		"for range 4 { y = y.Add(y.Roll(1, 0)); %s }",
		"for i := range 4 { all[i] = all[i].Add(y.Roll(i, 1)); %s }",
		"for i := range 4 { all[i] = all[i].Roll(1, 0); %s }",
		"for range 9 { x, y = y, x.Add(y); %s }",
		"for range 9 { y = y.Add(tensor.Rand(64, 64).FFT().Real()); %s }",
		"for range 9 { y = y.Add(tensor.FromSlice(make([]float32, 64*64), 64, 64)); %s }",
		"for i := range all { all[i] = all[i].Add(y); %s }",
		"for i := range all { y = y.Add(all[i]); all[i] = x; %s }",
	} {
		s := newSession(t)
		peak := func(ending string) int64 {
			s.run("x, y, all := tensor.Rand(64, 64), tensor.Rand(64, 64), make([]*tensor.Tensor, 12)\nfor i := range all { all[i] = tensor.Rand(64, 64) }")
			cell := "for range 3 {\n" + fmt.Sprintf(inner, ending) + "\n}"
			estimated, measured := s.estimate(cell).Device.Peak, s.measure(cell)
			if estimated != measured {
				t.Errorf("%s\nestimated %d, measured %d", cell, estimated, measured)
			}
			return measured
		}
		if got, flushing := peak(""), peak("gpumem.Allocated()"); got > flushing {
			t.Errorf("%s\npeaked at %d, and at %d with a flush in each iteration", inner, got, flushing)
		}
	}
}

func TestAFailureTakesBackTheInnerLoopsThatItHadPutOff(t *testing.T) {
	s := newSession(t)
	s.run(huge + "x, k, inner := tensor.Zeros(4), 0, 0")
	s.runsOut(`
		for ; ; k++ {
			for range 5 { x = x.Add(1); inner++ }
			if k == 2 { x = x.Add(huge()) }
		}`)
	s.expect("fmt.Sprint(k, inner, x.Max().Item())", "2 10 10")
}

func TestAnInterruptLeavesInnerLoopsWhole(t *testing.T) {
	s, r := newSession(t), rand.New(rand.NewPCG(1, 0))
	s.run("x, k := tensor.Zeros(4).To(tensor.Int64), 0")
	for range 10 {
		failure := s.interrupt(arm+"for ; ; k++ { for range 3 { for range 4 { x = x.Add(1) } } }", time.Duration(r.IntN(2000))*time.Microsecond, 1)
		s.expectError(failure, "Interrupted: stopped ")
		s.expect("int(x.Max().Item()) == 12*k", "true")
	}
}

// To gives back its receiver here, so what looked like an intermediate value is kept after all.
func TestAnIntermediateValueThatIsKeptIsNotRecycled(t *testing.T) {
	s := newSession(t)
	s.run(`
		x, queue := tensor.Ones(2), make(chan *tensor.Tensor, 1)
		var variable *tensor.Tensor
		var boxed any
		var later func() *tensor.Tensor
		func fill() *tensor.Tensor {
			variable, boxed = x.Add(1).To(tensor.Float32), x.Add(2).To(tensor.Float32)
			queue <- x.Add(3).To(tensor.Float32)
			captured, local := x.Add(4).To(tensor.Float32), x.Add(5).To(tensor.Float32)
			later = func() *tensor.Tensor { return captured }
			for range 20 { x = x.Mul(2).Sub(1).Abs() }
			return local
		}
		returned := fill()
		for range 20 { x = x.Mul(2).Sub(1).Abs() }`)
	s.expect("tensor.Stack(0, variable, boxed.(*tensor.Tensor), <-queue, later(), returned).Max(1).Float64s()", "[2 3 4 5 6]")
}
