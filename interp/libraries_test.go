package interp_test

import (
	"os"
	"testing"
)

func TestCompiledLibraries(t *testing.T) {
	for name, c := range map[string]struct{ code, want string }{
		"net/http": {`
			type greeter struct{ greeting string }
			func (g greeter) ServeHTTP(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, g.greeting, r.URL.Path) }
			server := httptest.NewServer(greeter{"hello "})
			response, _ := server.Client().Get(server.URL + "/there")
			body, _ := io.ReadAll(response.Body)
			server.Close()
			string(body)`, "hello /there"},
		"log/slog": {`
			type secret string
			func (secret) LogValue() slog.Value { return slog.StringValue("hidden") }
			var out bytes.Buffer
			slog.New(slog.NewTextHandler(&out, nil)).Info("login", "password", secret("hunter2"))
			strings.Fields(out.String())[1:]`, "[level=INFO msg=login password=hidden]"},
		"go/ast": {`
			type names []string
			func (n *names) Visit(node ast.Node) ast.Visitor {
				if name, ok := node.(*ast.Ident); ok { *n = append(*n, name.Name) }
				return n
			}
			tree, _ := parser.ParseExpr("a + f(b)")
			var found names
			ast.Walk(&found, tree)
			found`, "[a f b]"},
		"flag": {`
			type list []string
			func (l *list) String() string     { return strings.Join(*l, "+") }
			func (l *list) Set(s string) error { *l = append(*l, s); return nil }
			flags, tags := flag.NewFlagSet("", flag.ExitOnError), new(list)
			flags.Var(tags, "tag", "")
			flags.Parse([]string{"-tag=a", "-tag=b"})
			tags`, "a+b"},
		"crypto": {`
			block, _ := aes.NewCipher(make([]byte, 16))
			gcm, _ := cipher.NewGCM(block)
			nonce := make([]byte, gcm.NonceSize())
			opened, _ := gcm.Open(nil, nonce, gcm.Seal(nil, nonce, []byte("sealed"), nil), nil)
			string(opened)`, "sealed"},
		"syscall": {`_, err := os.Open(""); errors.Is(err, syscall.ENOENT)`, "true"},
		"reflect's types": {`
			type point struct{ X int "axis:\"x\"" }
			t := reflect.TypeOf(point{})
			fmt.Sprint(t, " ", t.Field(0).Tag.Get("axis"), " ", reflect.DeepEqual([]point{{1}}, []point{{1}}))`, "main.point x true"},
		"mat": {`
			type ramp int
			func (n ramp) Dims() (int, int)    { return int(n), int(n) }
			func (ramp) At(i, j int) float64   { return float64(2*i + j + 1) }
			func (n ramp) T() mat.Matrix       { return mat.Transpose{Matrix: n} }
			var product mat.Dense
			product.Mul(ramp(2), ramp(2).T())
			product.RawMatrix().Data`, "[5 11 11 25]"},
		"floats and stat": {`
			x := floats.Span(make([]float64, 5), 0, 4)
			fmt.Sprint(stat.Mean(x, nil), floats.Sum(x), distuv.UnitNormal.CDF(0))`, "2 10 0.5"},
		"optimize": {`
			type counter struct{ records int }
			func (*counter) Init() error { return nil }
			func (c *counter) Record(*optimize.Location, optimize.Operation, *optimize.Stats) error { c.records++; return nil }
			recorder := &counter{}
			problem := optimize.Problem{Func: func(x []float64) float64 { return (x[0]-3)*(x[0]-3) + x[1]*x[1] }}
			best, err := optimize.Minimize(problem, []float64{0, 1}, &optimize.Settings{Recorder: recorder}, &optimize.NelderMead{})
			fmt.Sprintf("%.3f %v %v", best.X[0], err, recorder.records > 0)`, "3.000 <nil> true"},
		"error bars": {`
			type measured struct { plotter.XYs; plotter.YErrors }
			spread := append(plotter.YErrors{{Low: 1}}, struct{ Low, High float64 }{3, 3})
			spread[0].High = 2
			bars, _ := plotter.NewYErrorBars(measured{plotter.XYs{{X: 1, Y: 5}, {X: 2, Y: 3}}, spread})
			fmt.Sprint(bars.DataRange())`, "1 2 0 7"},
		"plot": {`
			import "gonum.org/v1/plot/vg/draw"
			type squares int
			func (n squares) Len() int                  { return int(n) }
			func (squares) XY(i int) (float64, float64) { return float64(i), float64(i * i) }
			type marker struct{ drawn bool }
			func (m *marker) Plot(c draw.Canvas, _ *plot.Plot) { m.drawn = c.Max.X > c.Min.X }
			p, m := plot.New(), &marker{}
			p.Title.Text = "squares"
			plotutil.AddLinePoints(p, "y", squares(5))
			p.Add(plotter.NewGrid(), m)
			figure, _ := p.WriterTo(2*vg.Inch, vg.Inch, "png")
			var file bytes.Buffer
			figure.WriteTo(&file)
			config, _ := png.DecodeConfig(&file)
			fmt.Sprint(p.Y.Max, m.drawn, config.Width)`, "16 true 192"},
	} {
		t.Run(name, func(t *testing.T) { newSession(t).expect(c.code, c.want) })
	}
}

func TestAnAmbiguousPackageNameListsItsImports(t *testing.T) {
	s := newSession(t)
	s.fails("rand.Int()", `undefined: rand; `, `import "crypto/rand", import "math/rand", import "math/rand/v2"`)
	s.fails("var page *template.Template", `import "html/template", import "text/template"`)
	s.expect("import \"math/rand/v2\"\nrand.IntN(1)", "0")
}

func TestAPackageThatIsLeftOutSaysWhy(t *testing.T) {
	for _, path := range []string{os.Getenv("PATH"), ""} { // with Go, and without
		t.Setenv("PATH", path)
		s := newSession(t)
		s.fails(`import "unsafe"`, `package "unsafe" is not built into the kernel: cells do not`)
		s.fails(`import "plugin"`, "cannot load compiled code")
		s.fails(`import "testing/quick"`, "only under go test")
	}
}

func TestLibrariesCannotEndOrDeafenTheKernel(t *testing.T) {
	s := newSession(t)
	printed(t, func() { s.fails(`flag.NewFlagSet("", flag.ExitOnError).Parse([]string{"-x"})`, "exit status 2") }, &os.Stderr)
	s.fails("syscall.Exit(3)", "exit status 3")
	s.fails("signal.Ignore(os.Interrupt)", "the kernel needs SIGINT")
	s.fails("signal.Reset()", "the kernel needs SIGINT")
	s.expect("signal.Reset(syscall.SIGUSR1); 1", "1")
}

func TestAPanicOrAnInterruptEndsAMinimization(t *testing.T) {
	const minimize = "optimize.Minimize(optimize.Problem{Func: cost}, []float64{1}, nil, nil)"
	s := newSession(t)
	s.fails("func cost(x []float64) float64 { return x[3] }\n"+minimize, "In[1]:1: runtime error: index out of range")
	s.expectError(s.interrupt("func cost([]float64) float64 { "+arm+"select {} }\n"+minimize, 0, 1), "stopped at In[2]:1.")
}

func TestReflectionRefusesANotebooksInterfaceType(t *testing.T) {
	s := newSession(t)
	s.fails("type shape interface{ Area() float64 }; reflect.TypeOf((*shape)(nil))", "cannot see the methods of main.shape")
	s.expect("reflect.TypeOf(time.Second).Implements(reflect.TypeOf((*fmt.Stringer)(nil)).Elem())", "true")
}
