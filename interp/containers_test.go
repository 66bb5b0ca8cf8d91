package interp_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gokernel/gpumem"
	"gokernel/internal/compute/engine"
	"gokernel/interp"
)

const containersPrelude = `
	type T = *tensor.Tensor
	func fresh() T { return tensor.Zeros(64, 64) }
	func next(x, y T) (T, T) { return x.Add(1), y.Add(x) }
	func total(x, y T) float64 { return x.Add(y).Mean().Item() }
	type pair struct{ x, y T }
	func (p *pair) step() *pair { x, y := next(p.x, p.y); return &pair{x, y} }
	func (p pair) advance() state { x, y := next(p.x, p.y); return pair{x, y} }
	func (p pair) total() float64 { return total(p.x, p.y) }
	type state interface { advance() state; total() float64 }
	func step(v []T) []T { x, y := next(v[0], v[1]); return []T{x, y} }
	func stepMap(m map[string]T) map[string]T { x, y := next(m["x"], m["y"]); return map[string]T{"x": x, "y": y} }
	func closed(x, y T) func() (T, T) { return func() (T, T) { return x, y } }
	type solver struct { mu sync.Mutex; v []T }
	func (s *solver) Step() { s.v = step(s.v) }
	var result float64`

// Each of these is the same solver, whose two arrays are updated in place when they are plain variables.
var containerSolvers = map[string]struct{ start, iteration, result string }{
	"variables":             {"x, y := fresh(), fresh()", "x, y = next(x, y)", "total(x, y)"},
	"slice":                 {"v := []T{fresh(), fresh()}", "v = step(v)", "total(v[0], v[1])"},
	"appended":              {"v := []T{fresh(), fresh()}", "x, y := next(v[0], v[1]); v = append(append([]T{}, x), y)", "total(v[0], v[1])"},
	"pointer":               {"p := &pair{fresh(), fresh()}", "p = p.step()", "p.total()"},
	"map":                   {`m := map[string]T{"x": fresh(), "y": fresh()}`, "m = stepMap(m)", `total(m["x"], m["y"])`},
	"closure":               {"get := closed(fresh(), fresh())", "get = closed(next(get()))", "total(get())"},
	"method value":          {"get := pair{fresh(), fresh()}.advance", "p := get().(pair); get = p.advance", "get().total() - 21"},
	"interface":             {"var s state = pair{fresh(), fresh()}", "s = s.advance()", "s.total()"},
	"tensors in interfaces": {"var a, b any = fresh(), fresh()", "a, b = next(a.(T), b.(T))", "total(a.(T), b.(T))"},
	"field":                 {"s := &solver{v: []T{fresh(), fresh()}}", "s.Step()", "total(s.v[0], s.v[1])"},
	"field of a variable":   {"s := solver{v: []T{fresh(), fresh()}}", "s.Step()", "total(s.v[0], s.v[1])"},
	"nested":                {"v := [][]T{{fresh(), fresh()}}", "v = [][]T{step(v[0])}", "total(v[0][0], v[0][1])"},
	"generic":               {"v := []T{fresh(), fresh()}", "v = slices.Clone(step(v))", "total(v[0], v[1])"},
	"temporary struct":      {"x, y := fresh(), fresh()", "p := pair{x.Mul(2), y.Mul(2)}; x, y = next(p.x.Div(2), p.y.Div(2))", "total(x, y)"},
	"printed":               {"v := []T{fresh(), fresh()}", "v = step(v); _ = fmt.Sprintf(`%T`, v)", "total(v[0], v[1])"},
}

// deleteVariables lets cases share a session. Each session leaves types behind, which slow every later collection.
func (s *session) deleteVariables() {
	s.t.Helper()
	for _, name := range s.Names() {
		if name.Kind == "var" && name.Name != "result" {
			if err := s.Delete(name.Name); err != nil {
				s.t.Fatal(err)
			}
		}
	}
}

func TestContainersHoldNoMoreThanPlainVariables(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run(containersPrelude)
	for name, solver := range containerSolvers {
		loop := "for range 20 { " + solver.iteration + " }\n"
		for where, cells := range map[string][2]string{
			"notebook": {solver.start, loop},
			"function": {"func solve() {\n" + solver.start + "\n" + loop + "result = " + solver.result + "\n}", "solve()"},
		} {
			t.Run(name+" in a "+where, func(t *testing.T) {
				s.t = t
				s.deleteVariables()
				s.run(cells[0])
				s.count++
				estimate, err := s.Estimate(interp.Cell{Number: s.count, Code: cells[1]})
				if err != nil {
					t.Fatal(err)
				}
				gpumem.ResetPeak()
				before := collections()
				s.run(cells[1])
				peak, forced := gpumem.Peak(), collections()-before
				if peak >= 3*unit || forced > 0 || estimate.Device.Peak != peak {
					t.Errorf("a peak of %v tensors with %d collections, estimated at %v", float64(peak)/unit, forced, float64(estimate.Device.Peak)/unit)
				}
				if where == "notebook" {
					s.run("result = " + solver.result)
				}
				s.expect("result", "210")
			})
		}
	}
}

// peakOf runs a cell, and gives its peak in units.
func (s *session) peakOf(code string) float64 {
	s.t.Helper()
	gpumem.ResetPeak()
	s.run(code)
	return float64(gpumem.Peak()) / unit
}

func TestSkipConnectionsGoWithTheirSlice(t *testing.T) {
	s := newSession(t)
	s.run(containersPrelude + `
		func layer(x T) T { return x.MatMul(x) }
		func listed(x T) T {
			var skips []T
			for range 3 { x = layer(x); skips = append(skips, x) }
			for i := range 3 { x = layer(x).Add(skips[2-i]) }
			return x
		}
		func plain(x T) T {
			a := layer(x); b := layer(a); c := layer(b)
			return layer(layer(layer(c).Add(c)).Add(b)).Add(a)
		}
		x := fresh()`)
	plain, listed := s.peakOf("for range 30 { x = plain(x) }"), s.peakOf("for range 30 { x = listed(x) }")
	t.Log(plain, listed)
	if listed > 1.5*plain {
		t.Errorf("a slice peaks at %v tensors, and variables at %v", listed, plain)
	}
}

func TestAContainerIsKeptWhileAnythingCanReachIt(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run(containersPrelude + `
		type embeds struct{ atomic.Value }
		type inline struct{ x T; e list.Element }
		type failure struct{ v []T }
		func (failure) Error() string { return "" }`)
	// Each stashes v, which is then overwritten, and gets it back.
	for _, c := range []struct{ stash, back string }{
		{"tail := v[1:]", "[]T{tail[0], tail[0]}"},
		{"element := &v[0]", "[]T{*element, *element}"},
		{"array := (*[2]T)(v)", "array[:]"},
		{"c := make(chan []T, 1); c <- v", "<-c"},
		{"var a atomic.Value; a.Store(v)", "a.Load().([]T)"},
		{"var a atomic.Pointer[[]T]; a.Store(new(v))", "*a.Load()"},
		{"var m sync.Map; store := m.Store; store(0, v)", "func() []T { v, _ := m.Load(0); return v.([]T) }()"},
		{"var b interface{ Store(any); Load() any } = &embeds{}; b.Store(v)", "b.Load().([]T)"},
		{"l := list.New(); l.PushBack(nil).Value = v", "l.Front().Value.([]T)"},
		{"h := &inline{}; p := &h.e.Value; *p = v; e := h.e; h, p = nil, nil", "e.Value.([]T)"},
		{"e := list.Element{Value: v}", "e.Value.([]T)"},
		{"w := v; pool := sync.Pool{New: func() any { return w }}", "pool.Get().([]T)"},
		{"w := v; pool := &sync.Pool{New: func() any { defer func() { w = nil }(); return w }}; pool.Put(nil); got := pool.Get()", "got.([]T)"},
		{"ctx := context.WithValue(context.Background(), 0, v)", "ctx.Value(0).([]T)"},
		{"err := fmt.Errorf(`%w`, failure{v})", "errors.Unwrap(err).(failure).v"},
		{"r := func() (r any) { defer func() { r = recover() }(); panic(v) }()", "r.([]T)"},
		{"big := make([][]T, 1000); big[7] = v", "big[7]"},
		{"big := make([][]T, 1000); copy(big, [][]T{v})", "big[0]"},
		{"var big [][]T; big = append(big, v); for range 200 { big = append(big, nil) }", "big[0]"},
		{"m := map[int][]T{0: v}; for i := range 200 { m[i+1] = nil }", "m[0]"},
		{"m := map[*[]T]bool{new(v): true}", "*slices.Collect(maps.Keys(m))[0]"},
		{"var chain any = v; for range 1000 { chain = [1]any{chain} }", "func() []T { for range 1000 { chain = chain.([1]any)[0] }; return chain.([]T) }()"},
		{"c, start := make(chan []T), make(chan bool); go func(v []T) { <-start; c <- v }(v)", "func() []T { close(start); return <-c }()"},
		{"pull, stop := iter.Pull(slices.Values([][]T{v}))", "func() []T { defer stop(); v, _ := pull(); return v }()"},
		{"var a atomic.Value; var w []T; a.Store(&w); w = v; l := list.New(); l.PushBack(a.Load())", "*l.Front().Value.(*[]T)"},
	} {
		body := "v := []T{fresh().Add(3), fresh().Add(3)}\n" + c.stash + "\nv = step(v)\nfor range 3 { v = step(v) }\nback := " + c.back + "\nresult = total(back[0], back[1])\n"
		for _, code := range []string{"func() {\n" + body + "}()", body} {
			s.expect("result = 0\n"+code+"\nresult", "6")
		}
	}
}

func TestARangeKeepsItsMap(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	newSession(t).expect(containersPrelude+`
		for _, x := range (map[int]T{0: fresh().Add(1), 1: fresh().Add(2), 2: fresh().Add(3)}) { result += x.Mean().Item() }
		result`, "6")
}

func TestAMethodKeepsAReceiverThatItsCallerNeverLoaded(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	newSession(t).expect(containersPrelude+`
		type outer struct{ *pair }
		o := &outer{&pair{fresh().Add(1), fresh().Add(2)}}
		func (p pair) drop() float64 { o.pair = nil; gpumem.Allocated(); gpumem.Allocated(); return p.total() }
		var d interface{ drop() float64 } = o
		d.drop()`, "3")
}

func TestAFailureBringsADroppedContainerBack(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run(containersPrelude)
	for name, solver := range containerSolvers {
		if name == "printed" { // which computes half of the iteration
			continue
		}
		s.deleteVariables()
		s.run(solver.start + "\nvar huge T; gpumem.SetLimit(16 << 20)")
		s.fails("for i := range 20 { "+solver.iteration+"; if i == 7 { huge = tensor.Ones(1 << 30) } }", "OutOfMemory")
		s.expectAllocated(2)
		if peak := s.peakOf("for range 13 { " + solver.iteration + " }"); peak > 2 {
			t.Errorf("%s peaks at %v tensors after a failure", name, peak)
		}
		s.expect(solver.result, "210")
	}
}

func TestAnArgumentGoesAtItsLastUse(t *testing.T) {
	s := newSession(t)
	s.run(containersPrelude + `
		func after(x T) int64 { x.Sum().Item(); return gpumem.Allocated() }
		func passOn(x T) int64 { return after(x) }
		func first(v []T) int64 { v[0].Sum().Item(); return gpumem.Allocated() }
		type user struct{}
		func (user) after(x T) int64 { return after(x) }
		var u interface{ after(T) int64 } = user{}
		indirect := after`)
	s.expect("fmt.Sprint(after(fresh()), passOn(fresh()), first([]T{fresh()}), u.after(fresh()), indirect(fresh()))", "0 0 0 0 0")
	s.expect("func() (int64, float64) { x := fresh().Add(1); return after(x), x.Mean().Item() }()", fmt.Sprint(unit, 1))
}

const windowUpdates = `
	type T = *tensor.Tensor
	O, w, fail := tensor.Zeros(512, 512), tensor.Span(0, 8), false
	func update(O T) (T, float64) {
		d := O.Slice(w, w).FFT2().IFFT2().Real().Add(1)
		O = O.WithSlice(d, w, w)
		size := d.Mean().Item()
		if fail && size > 5 { panic("late") }
		return O, size
	}
	func put(x T, i int) T { for j := range 2 { x = x.WithSlice(i, tensor.At(i), tensor.At(j)) }; return x }`

func TestAHelperUpdatesAWindowInPlace(t *testing.T) {
	const whole = 512 * 512 * 4 / unit
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run(windowUpdates)
	for _, c := range []struct{ code, sum string }{
		{"for range 20 { O, _ = update(O) }", "1280"},
		{"for i := range 20 { O = put(O, i) }", "380"},
		{"O = nil; func() { s := tensor.Zeros(512, 512); for i := range 20 { s = put(s, i) }; O = s }()", "380"},
	} {
		s.run("O = nil; O = tensor.Zeros(512, 512)")
		if peak := s.peakOf(c.code); peak > whole+1 {
			t.Errorf("%s peaks at %v arrays", c.code, peak/whole)
		}
		s.expect("math.Round(O.Sum().Item())", c.sum)
	}
	s.run("O, fail = tensor.Zeros(512, 512), true")
	s.fails("for range 20 { O, _ = update(O) }", "late")
	s.expect("math.Round(O.Sum().Item())", "320")
}

func TestALongStatementDropsItsTemporaries(t *testing.T) {
	s := newSession(t)
	s.run("x := tensor.Rand(64, 64)")
	peak := func(times int) float64 { return s.peakOf("x = x" + strings.Repeat(".FFT2().IFFT2().Real()", times)) }
	short, long := peak(2), peak(100)
	const cuts, complexSize = 4, 2 // the engine computes so deep a graph in parts, and the statement keeps the end of each
	if long > short+cuts*complexSize {
		t.Errorf("a long statement peaks at %v tensors, and a short one at %v", long, short)
	}
}

func TestReflectionChangesOnlyWhatItCanReach(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run(containersPrelude + "\nreflect.ValueOf(&pair{}).Elem().NumField()")
	for name, solver := range containerSolvers {
		s.deleteVariables()
		s.run(solver.start)
		if peak := s.peakOf("for range 20 { " + solver.iteration + " }"); peak > 2 {
			t.Errorf("%s peaks at %v tensors", name, peak)
		}
	}
	s.expect(`
		a, b, v := fresh().Add(1), fresh(), []T{fresh().Add(2), nil}
		reflect.ValueOf(&b).Elem().Set(reflect.ValueOf(&a).Elem())
		reflect.ValueOf(v).Index(1).Set(reflect.ValueOf(v).Index(0))
		a, v[0] = nil, nil
		total(b, v[1])`, "3")
}

func TestAVariableIsSharedIfALoadedValuePointsToIt(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run(containersPrelude + "\nvar v []T; p := &struct{ V *[]T }{&v}")
	path, _ := s.save()
	s.load(path).expect(`
		v = []T{fresh().Add(3), fresh().Add(3)}
		var kept []T
		reflect.ValueOf(&kept).Elem().Set(reflect.ValueOf(p).Elem().Field(0).Elem())
		v = nil
		total(kept[0], kept[1])`, "6")
}

func TestADeadLocalStructKeepsItsNumbers(t *testing.T) {
	newSession(t).expect(containersPrelude+`
		type counted struct{ x T; n int }
		func() (int, int64) { c := counted{fresh(), 3}; c.n++; allocated := gpumem.Allocated(); return c.n, allocated }()`, "4 0")
}

func TestLocalContainersGoAtOnceBesideAGoroutine(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run(containersPrelude + `
		var latest []T
		look, seen := make(chan bool), make(chan float64)
		go func() { <-look; v := latest; seen <- 0; <-look; seen <- total(v[0], v[1]) }()
		latest = []T{fresh(), fresh()}; look <- true; <-seen; latest = nil`)
	if peak := s.peakOf("func() { v := []T{fresh(), fresh()}; for range 20 { v = step(v) }; result = total(v[0], v[1]) }()"); peak >= 2+3 {
		t.Errorf("the loop peaks at %v tensors, of which the goroutine has 2", peak)
	}
	s.expect("look <- true; fmt.Sprint(result, <-seen)", "210 0")
}

func TestABatchThatAStepCapturesGoesWithItsIteration(t *testing.T) {
	s := newSession(t)
	s.run(containersPrelude + `
		net := nn.Linear(64, 64)
		opt := nn.SGD(net, 0.01)
		var batch T
		func loss(x T) T { return nn.MSE(net.Forward(x), x) }`)
	plain := s.peakOf("for range 30 { batch = tensor.Rand(64, 64); opt.Step(func() T { return loss(batch) }) }; batch = nil")
	captured := s.peakOf("for range 30 { x := tensor.Rand(64, 64); opt.Step(func() T { return loss(x) }) }")
	if captured > plain {
		t.Errorf("a captured batch peaks at %v tensors, and one in a notebook variable at %v", captured, plain)
	}
}

func TestAnInterruptLeavesHelpersAtAWholeIteration(t *testing.T) {
	defer engine.Current().PoisonFreedMemory()()
	s := newSession(t)
	s.run(windowUpdates + `
		func step(v []T) []T { return []T{v[0].Add(1), v[1].Add(2)} }
		v, k := []T{tensor.Zeros(64, 64), tensor.Zeros(64, 64)}, 0.0`)
	for i := range 10 {
		s.expectError(s.interrupt(arm+"for { O, _ = update(O); v = step(v); k++ }", time.Duration(i)*300*time.Microsecond, 1), "Interrupted")
		s.expect("fmt.Sprint(math.Round(O.Max().Item()) == k, v[0].Max().Item() == k, v[1].Max().Item() == 2*k)", "true true true")
	}
}
