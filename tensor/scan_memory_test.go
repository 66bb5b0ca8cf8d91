package tensor_test

import (
	"testing"

	"gokernel/gpumem"
	"gokernel/tensor"
)

// scans are projections whose samples far outnumber the voxels.
func scans(n, angles int) map[string]func(T) T {
	turns, maps := tensor.Linspace(0, 6, angles).Reshape(-1, 1, 1, 1), tensor.Rand(angles, 3, 4)
	axes := func() (x, y, z T) {
		x = tensor.Linspace(-1, 1, n)
		return x, x.Reshape(-1, 1), x.Reshape(-1, 1, 1)
	}
	turned := func(x, y T) (along, across T) {
		cos, sin := turns.Cos(), turns.Sin()
		return cos.Mul(x).Add(sin.Mul(y)), cos.Mul(y).Sub(sin.Mul(x))
	}
	affine := func(mode tensor.PadMode) func(T) T {
		return func(volume T) T { return volume.GridSample(tensor.AffineGrid(maps, []int{n, n, n}), mode).Sum(2) }
	}
	return map[string]func(T) T{
		"affine":           affine(tensor.PadZero),
		"affine, mirrored": affine(tensor.PadReflect),
		"cone beam": func(volume T) T {
			depth, u, v := axes()
			reach := depth.Add(3).Div(u.Square().Add(v.Square()).Add(9).Sqrt())
			x, y := turned(reach.Mul(3).Sub(3), u.Mul(reach))
			return volume.GridSample(tensor.Stack(-1, x, y, v.Mul(reach).Broadcast(angles, n, n, n))).Sum(-1)
		},
		"weighted back-projection": func(volume T) T {
			x, y, z := axes()
			depth, across := turned(x, y)
			zoom := tensor.Div(3, depth.Add(3))
			grid := tensor.Stack(-1, across.Mul(zoom).Broadcast(angles, n, n, n), z.Mul(zoom)).Reshape(angles, n*n, n, 2)
			views := volume.Sum(0).Broadcast(angles, 1, n, n).Mul(turns)
			return views.GridSample(grid).Reshape(angles, n, n, n).Mul(zoom.Square()).Sum(0)
		},
	}
}

func TestTheSamplesOfAVolumesScanAreNeverStored(t *testing.T) {
	const n, angles = 128, 360
	for name, scan := range scans(n, angles) {
		for use, f := range map[string]func(T) T{
			"projection": scan,
			"adjoint":    func(x T) T { return tensor.Adjoint(scan, x)(scan(x)) },
			"gradient": func(x T) T {
				_, g := tensor.ValueAndGrad(func(p ...T) T { return scan(p[0]).Square().Sum() }, x)
				return g[0]
			},
		} {
			const samples = 4 * angles * n * n * n
			if peak := tensor.Estimate(func() T { return f(tensor.Rand(n, n, n)) }).Peak - gpumem.Allocated(); peak > samples/8 {
				t.Errorf("the %s of %q takes %.1f times the memory of its samples", use, name, float64(peak)/samples)
			}
		}
	}
}
