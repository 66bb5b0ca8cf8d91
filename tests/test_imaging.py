"""The imaging package against SciPy, scikit-image and PyWavelets."""

import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture
def compare(kernel, tmp_path):
    """Check Go expressions against their answers, relative to the largest element."""

    def check(answers, tolerance, **arrays):
        np.savez(tmp_path / "given.npz", **arrays)
        loads = "".join(f'{name} := tensor.MustLoad("given.npz", "{name}")\n' for name in arrays)
        results = "".join(f'"{i}": {go},\n' for i, go in enumerate(answers))
        saving = f'tensor.Savez("got.npz", map[string]*tensor.Tensor{{\n{results}}})'
        assert kernel.value(loads + saving) is None
        state = kernel.memstat()
        assert state["allocated"] == sum(v["bytes"] for v in state["variables"])
        with np.load(tmp_path / "got.npz") as got:
            for i, (go, want) in enumerate(answers.items()):
                scale = tolerance * np.abs(want[np.isfinite(want)]).max()
                np.testing.assert_allclose(got[str(i)], want, 0, scale, err_msg=go, strict=True)

    return check


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_metrics(compare, random):
    metrics = pytest.importorskip("skimage.metrics")
    psnr, ssim = metrics.peak_signal_noise_ratio, metrics.structural_similarity
    a = (ndimage.gaussian_filter(random.random((20, 17, 8)), 1) * 255).astype(np.uint8)
    b = (a + random.integers(-9, 9, a.shape)).astype(np.uint8)
    x, y = (1000 + t[..., 0] / np.float32(255) for t in (a, b))  # whose variances cancel badly
    answers = {
        "imaging.PSNR(a, b, 255)": psnr(b, a),
        "imaging.PSNR(x, y, 1)": psnr(y, x, data_range=1),
        "imaging.SSIM(a, b, 255)": ssim(a, b),
        "imaging.SSIM(a, b, 255, 0, -2)": ssim(a, b, channel_axis=2),
        "imaging.SSIM(x, y, 1)": ssim(x.astype(float), y.astype(float), data_range=1),
    }
    compare({go: np.float32(want) for go, want in answers.items()}, 2e-4, a=a, b=b, x=x, y=y)


def test_gaussian_filter(compare, random):
    x, z = random.random((9, 14)), random.normal(size=(3, 5, 4, 2)) @ [1, 1j]
    answers = {
        "imaging.GaussianFilter(x, 1.3)": ndimage.gaussian_filter(x, 1.3),
        "imaging.GaussianFilter(x, 40, 0.1)": ndimage.gaussian_filter(x, (40, 0.1)),
        "imaging.GaussianFilter(z, 0, 0.5, 1)": ndimage.gaussian_filter(z, (0, 0.5, 1)),
    }
    compare(answers, 1e-12, x=x, z=z)


def test_median_filter(compare, random):
    x, n = random.standard_cauchy((13, 18)), random.integers(0, 9, (4, 7, 6)).astype(np.uint16)
    x[2, 3:8], x[9, :4] = np.inf, -np.inf
    arrays = {"x": x, "n": n}
    cases = [("x", 3, 3), ("x", 5, 4), ("x", 7, 8), ("n", 1, 2, 3), ("n", 3, 2, 11)]
    answers = {
        f"imaging.MedianFilter({name}, {str(sizes)[1:-1]})": ndimage.median_filter(
            arrays[name], sizes
        )
        for name, *sizes in cases
    }
    compare(answers, 0, **arrays)


@pytest.mark.filterwarnings("ignore:Radon transform")
def test_radon_and_filtered_back_projection(compare, random):
    transform = pytest.importorskip("skimage.transform")
    theta = np.linspace(0, 180, 23, endpoint=False)
    x, z = random.random((24, 24), np.float32), random.normal(size=(2, 15, 15, 2)) @ [1, 1j]

    def of_each(f, stack):
        return np.stack([f(part.real, theta) + 1j * f(part.imag, theta) for part in stack])

    s, w = transform.radon(x, theta), of_each(transform.radon, z)
    answers = {
        "imaging.Radon(x, theta)": s,
        "imaging.Radon(z, theta)": w,
        "imaging.IRadon(s, theta)": transform.iradon(s, theta),
        "imaging.IRadon(w, theta)": of_each(transform.iradon, w),
        "imaging.Radon(x.PadTo(34, 34), theta)": transform.radon(x, theta, circle=False),
    }
    for name in "shepp-logan", "cosine", "hamming", "hann", None:
        go = f'imaging.IRadon(s, theta, "{str(name).lower()}")'
        answers[go] = transform.iradon(s, theta, filter_name=name)
    compare(answers, 1e-5, x=x, z=z, s=s, w=w, theta=theta)


@pytest.mark.filterwarnings("ignore:Level value")
def test_wavelets(compare, random):
    pywt = pytest.importorskip("pywt")

    def dwt(x, wavelet, levels, axes=None):
        parts = pywt.wavedecn(x, wavelet, "periodization", levels, axes)
        return pywt.coeffs_to_array(parts, axes=axes)[0]

    x, z = random.random((8, 24)), random.normal(size=(4, 3, 8, 2)) @ [1, 1j]
    line, answers = random.random(48), {}
    cases = [("x", x, "haar", 3, ()), ("x", x, "db3", 2, ()), ("z", z, "db2", 2, (0, -1))]
    for name, array, wavelet, levels, axes in [*cases, ("line", line, "db20", 1, ())]:
        settings = ", ".join([f'"{wavelet}"', *map(str, [levels, *axes])])
        go = f"imaging.DWT({name}, {settings})"
        answers[go] = dwt(array, wavelet, levels, axes or None)
        answers[f"imaging.IDWT({go}, {settings})"] = array
    compare(answers, 1e-10, x=x, z=z, line=line)


def test_misuse_is_a_tensor_error(kernel):
    failed = kernel.attempt("imaging.SSIM(tensor.Ones(9, 9, 3), tensor.Ones(9, 9, 3), 1)")
    assert failed.message.startswith("TensorError") and "has channels" in failed.message
