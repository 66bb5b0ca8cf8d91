package check

import (
	"go/token"
	"slices"
	"strings"
	"testing"

	"gokernel/internal/typo"
	"gokernel/interp/internal/library"
	"gokernel/interp/internal/source"
)

func emptyNotebook() *Notebook {
	fset := token.NewFileSet()
	return NewNotebook(fset, library.New(fset))
}

func TestEachNameFromPythonLeadsToOneOfOurs(t *testing.T) {
	var ours []string
	for _, h := range emptyNotebook().homes("") {
		for _, member := range h.members {
			ours = append(ours, h.name+"."+member)
		}
	}
	targets := map[string]string{}
	for target, theirs := range pythonNames {
		if !slices.Contains(ours, target) {
			t.Errorf("%s does not exist", target)
		}
		for name := range strings.FieldsSeq(theirs) {
			if other := targets[typo.Fold(name)]; other != "" && other != target {
				t.Errorf("%s leads to both %s and %s", name, target, other)
			}
			targets[typo.Fold(name)] = target
		}
	}
}

func TestDidYouMean(t *testing.T) {
	const before = "type solver struct{ steps int }; func (solver) Iterate() {}; var s solver; x, residual := tensor.Ones(2), 0.5\n"
	n := emptyNotebook()
	for code, want := range map[string]string{
		"residaul": "residual", "X + 1": "x", "y": "", "unheardOf": "", "True": "true", "x == None": "nil",
		"func f(count int) int { return cuont }": "count",
		"func f() float64 { return residul }":    "residual",
		"{ hidden := 1 }; hiden":                 "",
		"later := latter":                        "",
		"tensr.Ones(2)":                          "tensor",
		"strings.Contans(``, ``)":                "strings.Contains",
		"math.sqrt(2)":                           "math.Sqrt",
		"strings.Concatenate()":                  "",
		"s.Itreate()":                            "Iterate",
		"s.step":                                 "steps",
		"solver{stesp: 1}":                       "steps",
		"solver{steps: residul}":                 "residual",
		"s.clip()":                               "",
		"(x + x).Reshpe(2)":                      "Reshape",
		"x.index_select(0, x)":                   "IndexSelect",
		"x.add_(1)":                              "Add",
		"x.clip(0, 1)":                           "Clamp",
		"x.T":                                    "Transpose",
		"x.backward()":                           "tensor.ValueAndGrad",
		"x.Frobnicate()":                         "",
		"tensor.zeros_like(x)":                   "tensor.ZerosLike",
		"tensor.Concatenate(x, x)":               "tensor.Cat",
		"tensor.Sum(x)":                          "the tensor's method Sum",
		"sqrt(2)":                                "math.Sqrt",
		"sqrt(x)":                                "the tensor's method Sqrt",
		"float(1)":                               "float64",
		"str(1)":                                 "fmt.Sprint",
		"x.view(2)":                              "Reshape",
		"tensor.Tensor.clip":                     "Clamp",
		`import "mat"`:                           `"gonum.org/v1/gonum/mat"`,
		`import "gokernel/tensr"`:                `"gokernel/tensor"`,
		"linspace(0, 1, 5)":                      "tensor.Linspace",
		"np.zeros(3)":                            "tensor.Zeros",
		"np.stack(x)":                            "tensor.Stack",
		"np.fft.fft2(x)":                         "the tensor's method FFT2",
		"np.sinc(x)":                             "the tensor's method Sinc",
		"torch.nn.Flatten()":                     "nn.Flatten",
		"torch.cuda.empty_cache()":               "gpumem.EmptyCache",
		"F.leaky_relu(x)":                        "nn.LeakyReLU",
		"plt.imshow(x)":                          "display.Image",
		"plt.xlabel(``)":                         "display.XLabel",
		"scipy.linalg.sinm(x)":                   "",
		"plt.hist(x)":                            "display.Hist",
		"np.histogram(x)":                        "display.Hist",
		"plt.scatter(x, x)":                      "display.Scatter",
		"plt.colorbar()":                         "display.Colorbar",
		"np.sort(x)":                             "the tensor's method Sort",
		"x.argsort()":                            "ArgSort",
		"np.median(x)":                           "the tensor's method Median",
		"np.percentile(x, 5)":                    "the tensor's method Quantile",
		"F.grid_sample(x, x)":                    "the tensor's method GridSample",
		"F.affine_grid(x)":                       "tensor.AffineGrid",
		"np.linalg.eigh(x)":                      "the tensor's method Eigh",
		"torch.linalg.qr(x)":                     "the tensor's method QR",
		"np.linalg.lstsq(x, x)":                  "the tensor's method Lstsq",
		"psnr(x, x)":                             "imaging.PSNR",
		"structural_similarity(x, x)":            "imaging.SSIM",
		"scipy.ndimage.median_filter(x)":         "imaging.MedianFilter",
		"skimage.transform.iradon(x)":            "imaging.IRadon",
		"pywt.wavedec2(x)":                       "imaging.DWT",
	} {
		_, err := n.Check(&source.Cell{Text: before + code}, nil)
		if err == nil {
			t.Fatalf("%s compiles", code)
		}
		if _, got, _ := strings.Cut(err.Error(), "; did you mean "); strings.TrimSuffix(got, "?") != want {
			t.Errorf("%s gives %q, want a suggestion of %q", code, err, want)
		}
	}
}
