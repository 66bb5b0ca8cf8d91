package interp_test

import (
	"testing"
	"time"
)

// These are about code that touches no tensor, which runs as natives.

func TestAFailedCheckInASmallFunctionIsBlamedOnItsLine(t *testing.T) {
	s := newSession(t)
	s.run("type P struct{ x int }\nfunc get(p *P) int {\nreturn p.x }\nfunc pick(a []int, i int) int {\nreturn a[i] }\nfunc outer(i int) int {\nreturn pick(nil, i) }")
	s.fails("for i := range 3 { get(&P{i}); get(nil) }", "nil pointer dereference", "In[1]:3")
	if places := s.fails("for i := range 3 { outer(i) }", "index out of range [0] with length 0", "In[1]:5"); len(places) != 3 || places[1].Line != 7 {
		t.Errorf("the traceback is %v", places)
	}
	s.run("func try(i int) (n int) { defer func() { if recover() != nil { n = -1 } }(); return outer(i) }")
	s.expect("sum := 0; for i := range 100 { sum += try(i) + get(&P{2}) }; sum", "100")
}

func TestARunningCallSiteSeesRedefinitions(t *testing.T) {
	s := newSession(t)
	s.run("type V struct{ x int }\ntype N interface{ Size() int }\nfunc (v V) Size() int { return v.x }\nfunc g(i int) int { return i }")
	s.run("ns := []N{V{1}, &V{2}, struct{ V }{V{3}}}\nfunc total() (sum int) { for _, n := range ns { sum += g(n.Size()) }; return sum }")
	s.expect("total()", "6")
	s.run("func (v V) Size() int { return 10 * v.x }")
	s.run("func g(i int) int { return i + 1 }")
	s.expect("total()", "63")
}

func TestRecursionKeepsEachCallsLocalsApart(t *testing.T) {
	s := newSession(t)
	s.run("func f(n int) int { var a [3]int; a[n%3] += n; if n > 0 { a[0] += f(n-1) + f(n/100) }; return a[0] + a[1] + a[2] }")
	s.expect("f(5)", "15")
	s.run("func down(n int) int { if n == 0 { return 0 }; return down(n-1) + 1 }")
	s.expect("down(20000) + down(20000)", "40000")
}

func TestLoopVariablesThatAreUpdatedInPlaceKeepTheirOldValuesWhileNeeded(t *testing.T) {
	s := newSession(t)
	s.expect("func() string { a, b, last := 0, 1, 0; for i := range 10 { a, b = b, a+b; last = i }; return fmt.Sprint(a, b, last) }()", "55 89 9")
	s.expect("func() (old int) { for n := 1; ; { next := n * 3; if next > 50 { return n }; n = next } }()", "27")
}

func TestShiftedAndNestedIndicesAreReadWhenGoReadsThem(t *testing.T) {
	s := newSession(t)
	s.run("a := [][]int{{1, 2, 3}, {4, 5}, nil}")
	s.expect("for i := 1; i < 2; i++ { a[i-1][i+1] = 7; a[i][i-1] += a[i-1][i+1] + a[0][i] }; fmt.Sprint(a)", "[[1 2 7] [13 5] []]")
	s.expect("func() (sum int) { b := a[0]; for i := 0; i < 2; { next := i + 1; i++; sum += b[next] }; return }()", "9")
	s.expect("func() (sum int) { for i := 0; i < 2; { row := a[i]; i++; sum += row[0] }; return }()", "14")
	s.fails("for i := range 2 { _ = a[i+1][0] }", "index out of range [0] with length 0")
	s.fails("for i := range 2 { a[i-1][0] = 1 }", "index out of range [-1]")
	s.fails("for i := range 2 { a[0][i+2] = 1 }", "index out of range [3] with length 3")
}

func TestShiftedAndLoadedArgumentsReachEveryKindOfCallee(t *testing.T) {
	s := newSession(t)
	s.run("func light(a, b int) int { return 10*a + b }\nfunc heavy(a, b int) int { defer func() {}(); return 10*a + b }")
	s.run(`import "cmp"` + "\ng, sum := 3, 0\nfunc bump() int { g++; return 0 }")
	s.expect("for i, f := range []func(int, int) int{light, heavy, cmp.Compare[int]} { sum = 100*sum + f(i+1, g) }; sum", "132300")
	s.expect("for range 2 { old := g; bump(); sum = light(old, g) }; sum", "45")
	s.expect("func() (n int) { for i := 0; i < 3; { next := i + 2; i++; n += light(0, next) }; return }()", "9")
}

func TestCompiledFunctionsAreCalledWithEveryShapeOfSignature(t *testing.T) {
	s := newSession(t)
	s.expect(`func() string {
		n, bad := strconv.Atoi("x")
		f, _ := strconv.ParseFloat("1.5", 64)
		fraction, exponent := math.Frexp(48)
		rest, found := strings.CutPrefix("abc", "a")
		return fmt.Sprint(n, bad != nil, f, fraction, exponent, rest, found, math.Float32bits(1), math.FMA(2, 3, 4), cmplx.Conj(1+2i), unicode.ToUpper('a'))
	}()`, "0 true 1.5 0.75 6bctrue 1065353216 10 (1-2i) 65")
}

func TestMapsAgreeWithReflectionWhateverTheirKeysAndValues(t *testing.T) {
	s := newSession(t)
	s.run(`func agree[K comparable, V comparable](key func(int) K, value V) bool {
		m := map[K]V{}
		for i := range 3000 { m[key(i)] = value }
		for k, v := range m {
			if got, ok := m[k]; !ok || got != v || reflect.ValueOf(m).MapIndex(reflect.ValueOf(k)).Interface() != any(value) { return false }
			delete(m, k)
		}
		return len(m) == 0
	}
	func all[K comparable](key func(int) K) bool {
		return agree(key, 1.5) && agree(key, true) && agree(key, "a") && agree(key, struct{}{}) && agree(key, new(int)) && agree(key, 'x') && agree(key, [2]int{1, 2})
	}`)
	s.expect("all(strconv.Itoa) && all(func(i int) int8 { return int8(i) }) && all(func(i int) rune { return rune(i) }) && all(func(i int) time.Duration { return time.Duration(i) })", "true")
}

func TestOrderedSlicesOfEveryElementTypeSort(t *testing.T) {
	s := newSession(t)
	s.run("type Level uint16\ntype Row []float32\nlevels, row := []Level{3, 1, 2}, Row{2, float32(math.NaN()), -1}\nslices.Sort(levels); slices.Sort(row)")
	s.expect("i, found := slices.BinarySearch(levels, 3); fmt.Sprint(levels, row, i, found, slices.IsSorted(row), slices.Max(levels), slices.Index(row, 2))", "[1 2 3] [NaN -1 2] 2 true true 3 2")
	s.fails("slices.Min([]int8{})", "slices.Min: empty list")
}

func TestALoopOfSmallCallsStopsAfterAWholeIterationAndCountsThem(t *testing.T) {
	s := newSession(t)
	s.run("func next(n int) int { return n + 1 }\na, b := 0, 0")
	err := s.interrupt(arm+"for { a = next(a); b = next(b) }", 20*time.Millisecond, 1)
	s.expect("a == b && a > 0", "true")
	s.expectError(err, "Interrupted: stopped ", s.run("a"))
}

func TestAFailureAfterManyIterationsWithoutTensorsPutsTheVariablesBack(t *testing.T) {
	s := newSession(t)
	s.run(huge + `
		k, name, sink := 0, "", tensor.Ones(2)
		func work(k int) { if k == 5000 { sink = huge() } }`)
	s.runsOut("for { k++; name = strconv.Itoa(k); work(k) }")
	s.expect("fmt.Sprint(k, ` `, name)", "4999 4999")
	s.runsOut("for { k = 0; for range 3 { k++; work(k) }; k = 5000; work(k) }")
	s.expect("k", "4999")
}

func TestAContainerThatOnlyAPlainFunctionRefersToKeepsItsTensors(t *testing.T) {
	s := newSession(t)
	s.run(`
		type Box struct{ x *tensor.Tensor }
		func fill(v float64) *Box { return &Box{tensor.Ones(256).Mul(v)} }
		func total(b *Box) float64 { return b.x.Sum().Item() }
		func both() (sum float64) {
			kept := fill(1)
			for range 3 { sum += total(fill(2)) + total(kept) }
			return sum
		}
		before := gpumem.Allocated()`)
	s.expect("sum := 0.0; for range 2 { sum += both() }; fmt.Sprint(sum, gpumem.Allocated()-before)", "4608 0")
}
