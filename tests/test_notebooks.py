"""The example notebooks, run by gokernel run."""

import base64
import io
import json
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage

NOTEBOOKS = Path(__file__).resolve().parent.parent / "notebooks"


@pytest.fixture
def execute(binary, tmp_path):
    """Run a notebook. Return its outputs, and then the tensors that are named."""

    def run(name, *tensors, **parameters):
        notebook = json.loads((NOTEBOOKS / name).read_text())
        saving = "\n".join(f'tensor.Save("{t}.npy", {t})' for t in tensors)
        cell = {"cell_type": "code", "id": "saving", "metadata": {}, "source": saving}
        notebook["cells"].append(cell | {"execution_count": None, "outputs": []})
        (tmp_path / name).write_text(json.dumps(notebook))
        settings = [word for k, v in parameters.items() for word in ("-p", f"{k}={v}")]
        subprocess.run(
            [binary, "run", name, "-o", "out.ipynb", *settings], cwd=tmp_path, check=True
        )
        cells = json.loads((tmp_path / "out.ipynb").read_text())["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        return outputs, *(np.load(tmp_path / f"{t}.npy") for t in tensors)

    return run


@pytest.fixture
def hand(data):
    folder = data / "diffusercam"
    return {"psfPath": folder / "psf.tif", "measurementPath": folder / "hand.tif"}


def text_of(output):
    return "".join(output.get("text") or output.get("evalue") or output["data"]["text/plain"])


def shown(outputs, title):
    (output,) = [o for o in outputs if text_of(o).startswith(title)]
    return output


def picture(outputs, title, shape):
    encoded = "".join(shown(outputs, title)["data"]["image/png"])
    image = Image.open(io.BytesIO(base64.b64decode(encoded))).convert("L")
    return np.asarray(image.resize(shape[::-1], Image.NEAREST), dtype=float)


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def relative_error(result, expected):
    error = np.linalg.norm(result - expected) / np.linalg.norm(expected)
    print(f"relative error {error:.2g}")
    return error


def test_fista_recovers_the_hand(execute, hand, data):
    outputs, result = execute("lensless_fista.ipynb", "result", **hand)
    expected = np.load(data / "diffusercam" / "expected_fista.npy")
    assert result.dtype == np.float32
    assert relative_error(result, expected) < 1e-4
    assert correlation(picture(outputs, "Reconstruction", expected.shape), expected) > 0.999


def test_fista_recovers_its_simulated_scene(execute):
    (outputs,) = execute("lensless_fista.ipynb")
    scene, measurement, result = (
        picture(outputs, title, (150, 200))
        for title in ("Simulated scene", "Measurement", "Reconstruction")
    )
    assert correlation(measurement, scene) < 0.7
    assert correlation(result, scene) > 0.9


@pytest.mark.parametrize(("tau", "name"), [(1e-4, "expected_admm"), (1e-9, "expected_admm_soft")])
def test_admm_recovers_the_hand(execute, hand, data, tau, name):
    outputs, result = execute("lensless_admm.ipynb", "result", iterations=5, tau=tau, **hand)
    expected = np.load(data / "diffusercam" / f"{name}.npy")
    assert result.dtype == np.float32
    assert relative_error(result, expected) < 1e-4
    assert correlation(picture(outputs, "Estimate", expected.shape), expected) > 0.999


def test_admm_recovers_its_simulated_scene(execute):
    outputs, scene, b, result = execute("lensless_admm.ipynb", "testScene(150,200)", "b", "result")
    assert correlation(b, scene) < 0.7
    assert correlation(result, scene) > 0.9
    assert text_of(shown(outputs, "Convergence")).count("(50 points") == 2
    shown(outputs, "50/50 (100%)")


def test_tv_denoising_reaches_the_optimum(execute):
    outputs, *saved = execute("tv_denoising.ipynb", "truth", "f", "u", "pDown", "pAcross")
    truth, f, u, *p = (array.astype(float) for array in saved)
    down, across = np.diff(u, axis=0, append=u[-1:]), np.diff(u, axis=1, append=u[:, -1:])
    cost = np.mean((u - f) ** 2 / 2 + 0.2 * np.hypot(down, across))
    div = np.diff(p[0], axis=0, prepend=0) + np.diff(p[1], axis=1, prepend=0)
    bound = np.mean(f**2 - (f + div) ** 2) / 2
    assert np.hypot(*p).max() < 0.2 + 1e-6
    assert 0 < cost - bound < 1e-3 * cost
    assert np.linalg.norm(u - truth) < np.linalg.norm(f - truth) / 4
    last = float(text_of(shown(outputs, "Convergence")).rpartition("last ")[2].rstrip(")"))
    assert last == pytest.approx(cost - bound, rel=0.05)


def test_tv_denoising_takes_a_colour_file(execute, tmp_path):
    pixels = np.zeros((45, 70, 3), np.uint8)
    pixels[10:30, 20:50] = 200, 100, 0
    Image.fromarray(pixels).save(tmp_path / "square.png")
    _, u = execute("tv_denoising.ipynb", "u", imagePath="square.png", iterations=50)
    assert correlation(u, pixels[..., 0]) > 0.99


def test_cg_solves_its_normal_equations(execute):
    outputs, y, mask, *solutions = execute("conjugate_gradients.ipynb", "y", "W", "plain", "result")
    fy, fx = np.meshgrid(np.fft.fftfreq(256), np.fft.fftfreq(256), indexing="ij")

    def blurred(x):
        return np.fft.ifft2(np.fft.fft2(x) * np.exp(-2 * (3 * np.pi) ** 2 * (fy**2 + fx**2))).real

    for x in solutions:
        neighbours = sum(np.roll(x, shift, axis) for shift in (1, -1) for axis in (0, 1))
        product = blurred(mask * blurred(x)) + 0.001 * (4 * x - neighbours)
        assert relative_error(product, blurred(y)) < 2e-5
    plain, preconditioned = map(int, re.findall(r"\((\d+) points", text_of(shown(outputs, "Conv"))))
    assert preconditioned < plain / 3 < 400 / 3


def test_sirt_beats_back_projection_on_few_simulated_views(execute):
    saved = "phantom()", "fbp", "streaky", "x"
    outputs, truth, *results = execute("ct.ipynb", *saved, side=65, every=18, iterations=40)
    fbp, streaky, sirt = (relative_error(result, truth) for result in results)
    assert fbp < 0.15 and sirt < 0.6 * streaky
    assert correlation(picture(outputs, "Estimate", truth.shape), truth) > 0.9


def test_ct_reconstructs_the_tooth(execute, data):
    transform, h5py = pytest.importorskip("skimage.transform"), pytest.importorskip("h5py")
    path = data / "containers" / "hdf5" / "tooth.h5"
    outputs, fbp, sirt = execute("ct.ipynb", "fbp", "x", scanPath=path, every=46, iterations=3)
    with h5py.File(path) as file:
        counts, flat, dark = (file[f"exchange/data{s}"][:, 0] for s in ("", "_white", "_dark"))
        theta = file["exchange/theta"][:]
    lines = -np.log((counts - dark.mean(0)) / (flat.mean(0) - dark.mean(0)))
    shown(outputs, "181 views, with the axis at column 296 of 640")
    assert relative_error(fbp, transform.iradon(lines[:, : 2 * 296 + 1].T, theta)) < 1e-4
    assert correlation(sirt, fbp) > 0.75


def likeness(result, truth, part=...):
    """The correlation of complex images. Ptychography fixes no factor, and may drift by a pixel."""
    b = truth[part] - truth[part].mean()
    shifted = (np.roll(result, np.subtract(by, 1), (0, 1))[part] for by in np.ndindex(3, 3))
    return max(abs(np.vdot(a, b)) / a.std() / b.std() / b.size for a in shifted)


def test_ptychography_recovers_the_object_and_the_probe(execute, tmp_path):
    small = {"probeDiameter": 14, "iterations": 40}
    names = "object", "probe", "trueObject", "trueProbe", "patterns", "positions"
    outputs, found, probe, truth, true_probe, patterns, positions = execute(
        "ptychography.ipynb", *names, width=32, scan=7, **small
    )
    lit = np.s_[16:-16, 16:-16]
    assert likeness(found, truth, lit) > 0.9
    assert likeness(probe, true_probe) > 0.97
    assert likeness(np.hypot(*np.indices((32, 32)) - 16) < 7, true_probe) < 0.85, "the first guess"
    shown(outputs, "40/40 (100%)")
    shown(outputs, "Estimate")

    np.save(tmp_path / "counts.npy", patterns.astype(np.int32))
    np.savetxt(tmp_path / "scan.csv", positions - 99.8, delimiter=",")
    files = {"patternsPath": "counts.npy", "positionsPath": "scan.csv"}
    _, from_files = execute("ptychography.ipynb", "object", **files, **small)
    assert likeness(from_files, truth, lit) > 0.9


def test_the_memory_tour_shows_what_it_says(execute):
    (outputs,) = execute("memory_tour.ipynb")
    text = "\n".join(map(text_of, outputs))
    for phrase in (
        "blur → spectrum",
        "also solver.x",
        "The peak was",
        "keeps 4 MiB more each iteration",
        "To make room: %del history",
        "[16 1536 1024]",
        "Tensors spilled to stay under %memlimit",
        "parked on the host",
        "Dropped ",
    ):
        assert phrase in text
    assert text.splitlines().count("true") == 2


def test_learned_steps_beat_fixed_ones_and_checkpoints_save_memory(execute):
    (outputs,) = execute("learned_steps.ipynb")
    fixed, learned = map(float, re.findall(r"\d\.\d+", text_of(shown(outputs, "relative error"))))
    stored, checkpointed = map(float, re.findall(r"\d+\.\d", text_of(shown(outputs, "100 iter"))))
    assert learned < 0.9 * fixed
    assert checkpointed < stored / 4


def scores(outputs, title):
    return map(float, re.findall(r"([\d.]+) dB", text_of(shown(outputs, title))))


def test_plug_and_play_beats_a_linear_filter_with_a_denoiser_that_it_trains(execute):
    (outputs,) = execute("plug_and_play.ipynb", side=64, trainingSteps=150)
    noisy, denoised = scores(outputs, "Denoising:")
    blurred, linear, result = scores(outputs, "PSNR:")
    assert denoised > noisy + 5
    assert result > linear + 1 > blurred + 5


def test_plug_and_play_with_the_published_dncnn_and_kernel(execute, data):
    weights, kernels = data / "containers/torch/dncnn_25.pth", data / "containers/mat73/Levin09.mat"
    outputs, truth, blurred, noisy, denoised = execute(
        "plug_and_play.ipynb",
        *("truth", "blurred", "noisy", "denoised"),
        weightsPath=weights,
        kernelPath=kernels,
        side=48,
        iterations=6,
    )
    state, x = torch.load(weights, weights_only=True), torch.from_numpy(noisy)[None]
    for i in range(0, 33, 2):
        layer = state[f"model.{i}.weight"], state[f"model.{i}.bias"]
        x = torch.nn.functional.conv2d(x.relu() if i else x, *layer, padding=1)
    np.testing.assert_allclose(denoised, noisy - x[0].numpy(), 0, 1e-4)
    with h5py.File(kernels) as file:
        kernel = file[file["kernels"][0, 0]][()].T
    assert np.std(blurred - ndimage.convolve(truth, kernel, mode="wrap")) < 0.0105
    _, linear, result = scores(outputs, "PSNR:")
    assert result > linear + 3


def test_will_it_fit_answers_rightly(execute):
    (outputs,) = execute("will_it_fit.ipynb")
    text = "\n".join(map(text_of, outputs))
    _, small, _, history = re.findall(r"The peak is ([\d.]+) ([MGT]iB)", text)
    (measured,) = re.findall(r"The measured peak is ([\d.]+) MiB", text)
    assert float(small[0]) == pytest.approx(float(measured), rel=0.02)
    assert re.search(r"A batch of [1-9]\d* trains\n+It does not fit: .* the limit", text)
    assert history == ("1004", "GiB") and "A branch depends on tensor values" in text
    plain, checkpointed = map(float, re.findall(r"checkpoints \w+: ([\d.]+) GiB", text))
    assert checkpointed < plain / 3
    assert not re.search(r"^var +(x|history) ", text, re.MULTILINE)
