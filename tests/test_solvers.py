"""Imaging solvers, ported line for line, beside the NumPy that they came from."""

import numpy as np
import pytest
from numpy.fft import fft2, ifft2, irfft2, rfft2

SIDE, WINDOW = 128, 16
CORNERS = np.random.default_rng(0).integers(0, SIDE - WINDOW + 1, (12, 2))


def richardson_lucy(image, probe):
    H = rfft2(image.T / image.sum())
    b, x = irfft2(rfft2(image) * H), np.full_like(image, 0.5)
    for _ in range(10):
        x = x * irfft2(rfft2(b / np.maximum(irfft2(rfft2(x) * H), 1e-9)) * H.conj())
    return x


RICHARDSON_LUCY = """
H := image.Transpose(0, 1).Div(image.Sum()).RFFT2()
b, x := image.RFFT2().Mul(H).IRFFT2(n, n), tensor.FullLike(image, 0.5)
for range 10 {
    ratio := b.Div(x.RFFT2().Mul(H).IRFFT2(n, n).Maximum(1e-9))
    x = x.Mul(ratio.RFFT2().Mul(H.Conj()).IRFFT2(n, n))
}
"""


def gerchberg_saxton(image, probe):
    x = np.exp(1j * image.T)
    for _ in range(5):
        far = np.fft.fftshift(fft2(x, norm="ortho"))
        near = ifft2(np.fft.ifftshift(image * np.exp(1j * np.angle(far))), norm="ortho")
        x = np.exp(1j * np.angle(near))
    return x


GERCHBERG_SAXTON = """
x := tensor.Polar(1, image.Transpose(0, 1))
for range 5 {
    far := x.FFT2(tensor.NormOrtho).FFTShift()
    near := tensor.Polar(image, far.Angle()).IFFTShift().IFFT2(tensor.NormOrtho)
    x = near.Angle().Mul(1i).Exp()
}
"""


def epie(image, probe):
    x, truth, guess = np.ones_like(image, complex), np.exp(1j * image), probe + 0.1
    for row, column in CORNERS:
        window = np.s_[row : row + WINDOW, column : column + WINDOW]
        patch = x[window].copy()
        wave = patch * guess
        change = ifft2(abs(fft2(truth[window] * probe)) * np.sign(fft2(wave))) - wave
        x[window] = patch + guess.conj() * change / abs(guess).max() ** 2
        guess = guess + patch.conj() * change / abs(patch).max() ** 2
    return x


EPIE = """
x, truth, guess := tensor.Complex128.OnesLike(image), tensor.Polar(1, image), probe.Add(0.1)
for i := range corners.Shape()[0] {
    at := corners.Slice(tensor.At(i)).Ints()
    window := []tensor.Index{tensor.Span(at[0], at[0]+w), tensor.Span(at[1], at[1]+w)}
    patch := x.Slice(window...)
    wave := patch.Mul(guess)
    measured := truth.Slice(window...).Mul(probe).FFT2().Abs()
    change := measured.Mul(wave.FFT2().Sign()).IFFT2().Sub(wave)
    x = x.WithSlice(patch.Add(guess.Conj().Mul(change).Div(guess.Abs().Max().Square())), window...)
    guess = guess.Add(patch.Conj().Mul(change).Div(patch.Abs().Max().Square()))
}
"""


def batched_ptychography(image, probe):
    rows, columns = np.mgrid[:WINDOW, :WINDOW]
    index = (CORNERS[:, :1, None] + rows) * SIDE + CORNERS[:, 1:, None] + columns
    b = abs(fft2(np.exp(1j * image).ravel()[index] * probe, norm="ortho"))
    x = np.ones(image.size, complex)
    for _ in range(5):
        far = fft2(x[index] * probe, norm="ortho")
        np.add.at(x, index, -0.1 * probe.conj() * ifft2(far - b * np.sign(far), norm="ortho"))
    return x


BATCHED_PTYCHOGRAPHY = """
grid := tensor.MeshgridIJ(tensor.Arange(w), tensor.Arange(w))
corner := func(axis int) *tensor.Tensor {
    return corners.Slice(tensor.All, tensor.At(axis)).Reshape(-1, 1, 1)
}
index := corner(0).Add(grid[0]).Mul(n).Add(corner(1)).Add(grid[1])
measure := func(x *tensor.Tensor) *tensor.Tensor {
    return x.IndexSelect(0, index).Mul(probe).FFT2(tensor.NormOrtho).Abs()
}
b, x := measure(tensor.Polar(1, image).Flatten()), tensor.Complex128.Ones(n*n)
for range 5 {
    _, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
        return measure(p[0]).Sub(b).Square().Sum()
    }, x)
    x = x.Sub(g[0].Mul(0.05))
}
"""


def back_projection(image, probe):
    angles, at = np.linspace(0.1, 3, 20)[:, None, None], np.arange(SIDE) - 63.5
    t = (at * np.cos(angles) + at[:, None] * np.sin(angles) + SIDE).reshape(20, -1)
    bins, share, views = np.floor(t).astype(int), t % 1, np.arange(20)[:, None]
    sinogram = np.zeros((20, 2 * SIDE))
    np.add.at(sinogram, (views, bins), (1 - share) * image.ravel())
    np.add.at(sinogram, (views, bins + 1), share * image.ravel())
    sharp = np.fft.irfft(np.fft.rfft(sinogram) * np.fft.rfftfreq(2 * SIDE))
    return (sharp[views, bins] * (1 - share) + sharp[views, bins + 1] * share).mean(0)


BACK_PROJECTION = """
angles := tensor.Float64.Linspace(0.1, 3, 20).Reshape(-1, 1, 1)
at := tensor.Float64.Arange(n).Sub(63.5)
t := at.Mul(angles.Cos()).Add(at.Unsqueeze(1).Mul(angles.Sin())).Add(n).Flatten(1)
bins, share := t.Floor().To(tensor.Int64), t.Mod(1)
rest := share.Neg().Add(1)
sinogram := tensor.Float64.Zeros(20, 2*n).ScatterAdd(1, bins, rest.Mul(image.Flatten()))
sinogram = sinogram.ScatterAdd(1, bins.Add(1), share.Mul(image.Flatten()))
sharp := sinogram.RFFT().Mul(tensor.Float64.RFFTFreq(2*n)).IRFFT(2*n)
x := sharp.Gather(1, bins).Mul(rest).Add(sharp.Gather(1, bins.Add(1)).Mul(share)).Mean(0)
"""


def completion(image, probe):
    known, x = image.T > 0.4, np.zeros_like(image)
    for _ in range(3):
        u, s, vh = np.linalg.svd(np.where(known, image, x), full_matrices=False)
        x = u * np.maximum(s - 4, 0) @ vh
    return x


COMPLETION = """
known, x := image.Transpose(0, 1).Greater(0.4), tensor.ZerosLike(image)
for range 3 {
    u, s, vh := tensor.Where(known, image, x).SVD()
    x = u.Mul(s.SoftThreshold(4)).MatMul(vh)
}
"""

SOLVERS = {
    richardson_lucy: RICHARDSON_LUCY,
    gerchberg_saxton: GERCHBERG_SAXTON,
    epie: EPIE,
    batched_ptychography: BATCHED_PTYCHOGRAPHY,
    back_projection: BACK_PROJECTION,
    completion: COMPLETION,
}


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_ported_solver_gives_numpys_answer(kernel, tmp_path, solver):
    random = np.random.default_rng(1)
    image, probe = random.random((SIDE, SIDE)), random.normal(size=(WINDOW, WINDOW, 2)) @ [1, 1j]
    np.savez(tmp_path / "inputs.npz", image=image, probe=probe, corners=CORNERS)
    for name in ("image", "probe", "corners"):
        kernel.run(f'{name}, _ := tensor.Load("inputs.npz", "{name}")')
    kernel.run(f'const n, w = {SIDE}, {WINDOW}\n{SOLVERS[solver]}\ntensor.Save("x.npy", x)')
    np.testing.assert_allclose(np.load(tmp_path / "x.npy"), solver(image, probe), 1e-7, 1e-8)


def test_windows_are_updated_in_the_memory_of_the_whole(kernel, side):
    kernel.run(f"""
        import "gokernel/gpumem"
        x, probe := tensor.Zeros({side}, {side}), tensor.Ones(8, 8)
        gpumem.ResetPeak()
        for i := range 50 {{
            window := []tensor.Index{{tensor.Span(i, i+8), tensor.Span(3, 11)}}
            patch := x.Slice(window...)
            x = x.WithSlice(patch.Add(1), window...).WithSlice(i, tensor.At(-1))
            probe = probe.Add(patch)
        }}""")
    assert kernel.memstat()["peak"] <= 4 * side * (side + 1) + 4096, "x, a row and a few windows"
    assert kernel.value("x.Sum().Item()") == str(50 * 64 + 49 * side)
    assert kernel.value("probe.Slice(tensor.At(0), tensor.At(0)).Item()") == str(1 + 21 + 7 * 43)


def test_a_repeated_product_reads_its_arrays_afresh(kernel):
    """A GPU replays a product that keeps having the same addresses."""
    x = np.arange(8 * 300).reshape(8, 300) ** 2 % 97
    for i in range(200):
        x = (x @ x.T @ x + i) % 101
    cell = """
        x := tensor.Float64.Arange(8 * 300).Reshape(8, 300).Square() % 97
        for i := range 200 { x = (x.MatMul(x.Transpose(0, 1)).MatMul(x) + i) % 101 }
        x.Sum(1).To(tensor.Int64).Ints()"""
    assert kernel.value(cell) == f"[{' '.join(map(str, x.sum(1)))}]"
