package interp_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTensorsInsideValuesAreReadable(t *testing.T) {
	s := newSession(t)
	s.run(`type State struct { x *tensor.Tensor; k int; all []*tensor.Tensor; by map[int]any; none *tensor.Tensor; err error }
		x := tensor.Full(1.5); st := State{x, 3, []*tensor.Tensor{x}, map[int]any{10: x, 9: "a"}, nil, nil}
		type Block struct { conv *nn.LinearLayer; gain *nn.Param }
		type Net struct { first *Block; rest nn.Sequence; self *Net }
		net := &Net{first: &Block{nn.Linear(2, 3), nn.NewParam(x)}, rest: nn.Sequential(nn.ReLU())}`)
	expect := func(code, want string) { t.Helper(); s.expect(code, strings.ReplaceAll(want, "X", s.run("x"))) }
	expect("st", "{X 3 [X] map[9:a 10:X] <nil> <nil>}")
	expect("fmt.Sprint(&st, 1)", "&{X 3 [X] map[9:a 10:X] <nil> <nil>} 1")
	expect(`fmt.Sprintf("%T %+v", st, st)`, "main.State {x:X k:3 all:[X] by:map[9:a 10:X] none:<nil> err:<nil>}")
	expect(`fmt.Sprintf("%#v", struct{ a []any }{[]any{x, "b", nil}})`, `struct { a []interface {} }{a:[]interface {}{X, "b", interface {}(nil)}}`)
	expect(`fmt.Errorf("%.2f", struct{ x *tensor.Tensor; t float64 }{x, 2})`, "{1.50 2.00}")
	expect(`fmt.Sprintf("%p", &st) == fmt.Sprintf("%#x", reflect.ValueOf(&st).Pointer())`, "true")
	expect("[]*State{{x: x}}", "[&{X 0 [] map[] <nil> <nil>}]")
	expect("net", "&{&{Linear(2, 3) Param(Float32[])} Sequential(\n  0: ReLU()\n) <nil>}")
	expect(`fmt.Sprintf("%.1f %[1]v %d", net.first.gain, net.first.conv)`, "1.5 Param(Float32[]) Linear(2, 3)")
	expect("struct{ opt *nn.Optimizer }{nn.SGD(net, 0.5)}", "{SGD(LR 0.5)}")
	expect("*net.first.conv", "(a copy of a nn.LinearLayer)")
	expect(`type Own struct{ x *tensor.Tensor }; func (Own) String() string { return "own" }; []any{Own{x}, x}`, "[own X]")
	if got := s.run("net.self = net; net"); !regexp.MustCompile(`\) 0x\w+}$`).MatchString(got) {
		t.Errorf("a cycle gave %s", got)
	}
	printed(t, func() {
		expect(`display.Live(display.Title("Estimate"))`, `Live("Estimate")`)
		expect(`curves := display.Curves(); curves.Add("loss", x); curves.Add("loss", 1); curves`, "Curves(loss: 2 points)")
		expect("bar := display.Progress(10); bar.Step(); bar", "Progress(1 of 10)")
	}, &os.Stdout)
}
