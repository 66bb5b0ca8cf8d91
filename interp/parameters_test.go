package interp_test

import (
	"strings"
	"testing"

	"gokernel/internal/frontend/param"
	"gokernel/interp"
)

const parameterTypes = `
type Mode int
const (Fast Mode = iota; Exact)
func (m Mode) String() string { return [...]string{"fast", "exact"}[m] }
type Method string
const ADMM Method = "admm"
type Metres float32
type Modes []Mode
type Wait = time.Duration`

func TestSet(t *testing.T) {
	s := newSession(t)
	s.run(parameterTypes)
	for _, test := range []struct{ kind, text, want string }{
		{"int", "-12", "-12"},
		{"int", "010", "10"},
		{"int", "1e6", "1000000"},
		{"int", "1_000", "1000"},
		{"int8", "-128", "-128"},
		{"uint8", "0xff", "255"},
		{"uint64", "18446744073709551615", "18446744073709551615"},
		{"int64", "9007199254740993", "9007199254740993"},
		{"float64", "1e-4", "0.0001"},
		{"float64", "-0", "-0"},
		{"float32", "inf", "+Inf"},
		{"complex64", "1.5-2i", "(1.5-2i)"},
		{"complex128", "3", "(3+0i)"},
		{"bool", "true", "true"},
		{"string", `"; os.Exit(1) //`, `"; os.Exit(1) //`},
		{"time.Duration", "1h30m", "1h30m0s"},
		{"Wait", "5ms", "5ms"},
		{"Metres", "2.5", "2.5"},
		{"Mode", "1", "exact"},
		{"Mode", "Exact", "exact"},
		{"Method", "ADMM", "admm"},
		{"Method", "other", "other"},
		{"tensor.DType", "Complex64", "Complex64"},
		{"tensor.DType", "tensor.Float64", "Float64"},
		{"[]float64", "0.1, 2", "[0.1 2]"},
		{"[]int", "[1,2,3]", "[1 2 3]"},
		{"[]int", "", "[]"},
		{"[]string", `["a,b", "c"]`, "[a,b c]"},
		{"[]time.Duration", "1s,2m", "[1s 2m0s]"},
		{"Modes", "Exact,Fast", "[exact fast]"},
		{"[2]int", "480,640", "[480 640]"},
	} {
		s.run("var x " + test.kind + "\nfunc earlier() any { return x }")
		if err := s.Set([]param.Setting{{Name: "x", Value: test.text}}); err != nil {
			t.Errorf("%+v: %v", test, err)
		}
		s.expect("earlier()", test.want)
	}
}

func TestSetRefusesWhatDoesNotFitAndSetsNothing(t *testing.T) {
	s := newSession(t)
	s.run(parameterTypes + "\nother := 1")
	for _, test := range []struct{ kind, text, want string }{
		{"int", "1.5", `x has the type int: "1.5" is not a whole number`},
		{"int", "1+1", "not a whole number"},
		{"int", "", "not a whole number"},
		{"int", "Inf", "not a whole number"},
		{"int", "1e99999999", "overflows int"},
		{"int8", "128", "128 overflows int8"},
		{"uint8", "256", "overflows uint8"},
		{"uint", "-1", "overflows uint"},
		{"uint64", "18446744073709551616", "overflows uint64"},
		{"float32", "1e39", "overflows float32"},
		{"float32", "1e-50", "would become 0"},
		{"float64", "math.Pi", "not a number"},
		{"complex64", "1e39i", "overflows complex64"},
		{"bool", "yes", "not true or false"},
		{"time.Duration", "5", "type time.Duration: \"5\" is not a duration"},
		{"Mode", "Slow", "type Mode: \"Slow\" is not a whole number, and is none of Exact, Fast"},
		{"[]int8", "1,300", "300 overflows int8"},
		{"[]string", `a"b`, "is not a list"},
		{"[2]int", "1", "want 2 values"},
		{"*tensor.Tensor", "1", "type *tensor.Tensor: only numbers"},
		{"[][]int", "1", "only numbers"},
		{"any", "1", "only numbers"},
		{"error", "1", "only numbers"},
	} {
		s.run("var x " + test.kind)
		err := s.Set([]param.Setting{{Name: "other", Value: "2"}, {Name: "x", Value: test.text}})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: %v", test, err)
		}
	}
	s.expect("other", "1")
}

func TestCheckSettings(t *testing.T) {
	before := []string{parameterTypes, `earlier := 1; panic("nothing runs")`}
	declaring := []string{"mode, n := Fast, 8\nconst k = 1\nfunc f() {}", "var m int\nm = 2\nside := 2 * n\ng := func() int { return m }"}
	for _, test := range []struct{ name, value, warning, problem string }{
		{"mode", "Exact", "", ""},
		{"m", "1", "", ""},
		{"n", "1", "itself uses n,", ""},
		{"m", "x", "", "not a whole number"},
		{"k", "2", "", "k is a constant"},
		{"f", "2", "", "f is not a variable"},
		{"earlier", "2", "", "no parameter earlier"},
		{"nn", "2", "", "no parameter nn: the parameters cell declares mode, n, m, side, g"},
	} {
		warnings, err := interp.CheckSettings(before, declaring, []param.Setting{{Name: test.name, Value: test.value}})
		if (err == nil) != (test.problem == "") || err != nil && !strings.Contains(err.Error(), test.problem) {
			t.Errorf("%+v: %v", test, err)
		}
		if (warnings == nil) != (test.warning == "") || !strings.Contains(strings.Join(warnings, ""), test.warning) {
			t.Errorf("%+v: %q", test, warnings)
		}
	}
}
