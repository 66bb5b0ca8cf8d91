package check

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"gokernel/internal/typo"
	"gokernel/interp/internal/operators"
)

// pythonModules has, for each usual name of a Python module, the bundled package that is most like it.
var pythonModules = map[string]string{
	"np": "tensor", "numpy": "tensor", "jnp": "tensor", "cp": "tensor", "scipy": "tensor", "torch": "tensor", "F": "nn", "optim": "nn",
	"plt": "display", "pyplot": "display", "matplotlib": "display", "skimage": "imaging", "ndimage": "imaging", "pywt": "imaging",
}

// pythonNames has, for some of ours, the names in NumPy, PyTorch and matplotlib that differ in more than case and underscores.
var pythonNames = map[string]string{
	"tensor.Cat":          "concatenate concat hstack vstack",
	"tensor.FromSlice":    "array asarray tensor as_tensor from_numpy",
	"tensor.Zeros":        "empty",
	"tensor.ZerosLike":    "empty_like",
	"tensor.Eye":          "identity",
	"tensor.Randn":        "normal standard_normal",
	"tensor.Rand":         "random uniform",
	"tensor.Seed":         "manual_seed default_rng",
	"tensor.RNGState":     "get_state get_rng_state",
	"tensor.Load":         "loadtxt genfromtxt loadmat imread",
	"tensor.Save":         "savetxt savemat imsave imwrite",
	"tensor.Savez":        "savez_compressed",
	"tensor.ValueAndGrad": "backward grad requires_grad",
	"tensor.Where":        "masked_fill",
	"tensor.AffineGrid":   "affine_transform",

	"Tensor.To":            "astype type float double long int",
	"Tensor.Size":          "numel",
	"Tensor.NDim":          "dim",
	"Tensor.GPU":           "cuda",
	"Tensor.Float64s":      "tolist numpy",
	"Tensor.Reshape":       "view",
	"Tensor.Flatten":       "ravel",
	"Tensor.Transpose":     "T mT swapaxes",
	"Tensor.Permute":       "moveaxis movedim",
	"Tensor.Unsqueeze":     "expand_dims newaxis",
	"Tensor.Broadcast":     "broadcast_to expand",
	"Tensor.Flip":          "fliplr flipud",
	"Tensor.Slice":         "narrow",
	"Tensor.IndexSelect":   "take",
	"Tensor.Gather":        "take_along_axis take_along_dim",
	"Tensor.IndexAdd":      "bincount",
	"Tensor.Resize":        "interpolate zoom rescale",
	"Tensor.Clamp":         "clip",
	"Tensor.SoftThreshold": "softshrink",
	"Tensor.Abs":           "absolute fabs",
	"Tensor.Conj":          "conjugate",
	"Tensor.Pow":           "power",
	"Tensor.Sub":           "subtract",
	"Tensor.Mul":           "multiply",
	"Tensor.Div":           "divide true_divide",
	"Tensor.FloorDiv":      "floor_divide",
	"Tensor.Mod":           "remainder",
	"Tensor.Neg":           "negative",
	"Tensor.Round":         "rint around",
	"Tensor.Asin":          "arcsin",
	"Tensor.Acos":          "arccos",
	"Tensor.Atan":          "arctan",
	"Tensor.Atan2":         "arctan2",
	"Tensor.Max":           "amax",
	"Tensor.Min":           "amin",
	"Tensor.Equal":         "eq",
	"Tensor.NotEqual":      "ne",
	"Tensor.Less":          "lt",
	"Tensor.LessEqual":     "le",
	"Tensor.Greater":       "gt",
	"Tensor.GreaterEqual":  "ge",
	"Tensor.And":           "logical_and",
	"Tensor.Or":            "logical_or",
	"Tensor.Xor":           "logical_xor",
	"Tensor.Not":           "logical_not",
	"Tensor.MatMul":        "mm bmm mv",
	"Tensor.Solve":         "inv inverse",
	"Tensor.Lstsq":         "pinv pinverse",
	"Tensor.Eigh":          "eigvalsh",
	"Tensor.SVD":           "svdvals",
	"Tensor.Cholesky":      "cho_factor",
	"Tensor.Sort":          "msort",
	"Tensor.TopK":          "partition argpartition kthvalue",
	"Tensor.Quantile":      "percentile",
	"Tensor.Nonzero":       "argwhere flatnonzero",
	"Tensor.MaskedSelect":  "extract",
	"Tensor.GridSample":    "map_coordinates warp",
	"Tensor.J0":            "bessel_j0",
	"Tensor.J1":            "bessel_j1",

	"imaging.PSNR":           "peak_signal_noise_ratio",
	"imaging.SSIM":           "structural_similarity",
	"imaging.GaussianFilter": "gaussian_blur",
	"imaging.MedianFilter":   "medfilt medfilt2d",
	"imaging.DWT":            "dwt2 dwtn wavedec wavedec2 wavedecn",
	"imaging.IDWT":           "idwt2 idwtn waverec waverec2 waverecn",

	"display.Image":     "imshow matshow pcolormesh",
	"display.Images":    "subplot subplots",
	"display.Hist":      "histogram histc",
	"display.Interact":  "interactive",
	"display.Slider":    "IntSlider FloatSlider",
	"display.LogSlider": "FloatLogSlider",
	"display.LogX":      "semilogx",
	"display.LogY":      "semilogy loglog",
	"display.Label":     "legend",
	"display.Range":     "clim",
	"display.Colormap":  "cmap set_cmap",
	"display.Progress":  "tqdm trange",
	"display.Clear":     "clear_output",

	"nn.MSE":           "mse_loss",
	"nn.L1":            "l1_loss",
	"nn.ClipNorm":      "clip_grad_norm",
	"nn.ClipValue":     "clip_grad_value",
	"nn.Layer":         "Module",
	"nn.Param":         "Parameter",
	"nn.Params":        "parameters",
	"nn.Save":          "state_dict",
	"nn.Load":          "load_state_dict",
	"gpumem.Allocated": "memory_allocated",
	"gpumem.Reserved":  "memory_reserved",
	"gpumem.Peak":      "max_memory_allocated",
}

// pythonBuiltins has Go's words for Python's own.
var pythonBuiltins = map[string]string{"None": "nil", "float": "float64", "str": "string"}

// tensorMethods stands for a package in a name such as Tensor.Sum.
const tensorMethods = "Tensor"

// A home is a bundled package, or the methods of a tensor.
type home struct {
	name    string
	members []string
}

// homes lists the preferred one first, and then those of tensors.
func (n *Notebook) homes(preferred string) (homes []home) {
	for path, name := range n.library.Packages {
		if !isBundled(path) {
			continue
		}
		if pkg, err := n.library.Import(path); err == nil {
			homes = append(homes, home{name, exportedBy(pkg)})
			if path == operators.TensorPath {
				homes = append(homes, home{tensorMethods, membersOf(pkg.Scope().Lookup("Tensor").Type())})
			}
		}
	}
	order := []string{tensorMethods, "tensor"}
	rank := func(h home) int {
		if h.name == preferred {
			return len(order)
		}
		return slices.Index(order, h.name)
	}
	slices.SortFunc(homes, func(a, b home) int { return cmp.Or(rank(b)-rank(a), strings.Compare(a.name, b.name)) })
	return homes
}

func isBundled(path string) bool { return strings.HasPrefix(path, "gokernel/") }

func exportedBy(pkg *types.Package) []string {
	return slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !pkg.Scope().Lookup(name).Exported() })
}

// counterpart gives our name, such as tensor.Cat or Tensor.Sum, for one from Python, or "".
func counterpart(name string, homes []home) string {
	// The table comes before other packages, since x.view has nothing to do with display.View.
	others := 1 + slices.IndexFunc(homes, func(h home) bool { return h.name == "tensor" })
	others = max(others, 1+slices.IndexFunc(homes, func(h home) bool { return h.name == tensorMethods }))
	if ours := sameIn(homes[:others], name); ours != "" {
		return ours
	}
	for ours, theirs := range pythonNames {
		if typo.Same(name, strings.Fields(theirs)) != "" {
			return ours
		}
	}
	return sameIn(homes[others:], name)
}

func sameIn(homes []home, name string) string {
	for _, h := range homes {
		if same := typo.Same(name, h.members); same != "" {
			return h.name + "." + same
		}
	}
	return ""
}
