"""The release's notebooks, and the files that its binary wrote, with today's binary.

scripts/freeze-release.sh makes testdata/released.
"""

import json
import math
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from batch_files import printed, read_notebook
from client import TIMEOUT

RELEASED = Path(__file__).resolve().parent / "testdata" / "released"
FILES = RELEASED / "files"
TYPES = "bool uint8 int16 uint16 int32 int64 float32 float64 complex64 complex128"

# Parameters that keep each run short, a pattern, and the figures that the release gave for it.
NOTEBOOKS = {
    "conjugate_gradients": ([], r"(\d+) iterations, and (\d+) with", [80, 10]),
    "learned_steps": (["trainingSteps=10"], r"fixed (\S+), learned (\S+)", [0.915, 0.910]),
    "lensless_admm": (["iterations=5"], r"first (\S+), last (\S+)\), ‖v", [0.0871554, 0.0231641]),
    "lensless_fista": (["iterations=10"], r"relative residual (\S+)", [0.1143]),
    "memory_tour": ([], r"\n\[(\d+) (\d+) (\d+)\](?s:.*)\ntrue(?s:.*)\ntrue$", [16, 1536, 1024]),
    "tv_denoising": (["iterations=30"], r"PSNR (\S+) dB before, (\S+) dB", [16.5, 30.1]),
    "will_it_fit": ([], r"The peak is (\d+) GiB(?s:.*)checkpoints true", [1004]),
}


@pytest.fixture
def run(binary, tmp_path):
    """Run a copy of a notebook, and return the output."""

    def run(notebook, *parameters):
        settings = [word for parameter in parameters for word in ("-p", parameter)]
        command = [binary, "run", shutil.copy(notebook, tmp_path), "-o", tmp_path / "out.ipynb"]
        subprocess.run([*command, *settings], check=True, timeout=TIMEOUT)
        return read_notebook(tmp_path / "out.ipynb")

    return run


def texts(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [o.get("text") or o.get("evalue") or o.data["text/plain"] for o in outputs]


def ramp(dtype, shape):
    """What the function of that name in write_files.ipynb gives."""
    i = np.arange(math.prod(shape)).reshape(shape)
    by_kind = {
        "b": i % 3 == 0,
        "u": i * (5 if dtype == "uint8" else 1001),
        "i": (i - 7) * 501,
        "f": (i - 7) / 8,
        "c": i / 8 - 1j * i,
    }
    return by_kind[np.dtype(dtype).kind].astype(dtype)


def assert_loads(kernel, dtype, shape, *arguments):
    """The values come as text, so that a mistake in saving cannot undo one in loading."""
    outcome = kernel.run(f"""
        x, err := tensor.Load({", ".join(json.dumps(str(a)) for a in arguments)})
        if err != nil {{ panic(err) }}
        fmt.Println(x.DType(), x.Shape())
        for _, z := range x.To(tensor.Complex128).Complex128s() {{ fmt.Println(z) }}""")
    heading, *values = outcome.stdout.splitlines()
    assert heading.lower() == f"{dtype} [{' '.join(map(str, shape))}]", arguments
    expected = ramp(dtype, shape).ravel().tolist()
    assert [complex(value.replace("i", "j")) for value in values] == expected, arguments


@pytest.mark.parametrize("path", sorted(RELEASED.glob("notebooks/*")), ids=lambda path: path.stem)
def test_a_released_notebook_gives_its_figures(run, path):
    parameters, pattern, figures = NOTEBOOKS[path.stem]
    text = "\n".join(texts(run(path, *parameters)))
    found = re.search(pattern, text)
    assert found, text
    assert list(map(float, found.groups())) == pytest.approx(figures, rel=0.004)


def test_every_released_notebook_is_there():
    assert {path.stem for path in RELEASED.glob("notebooks/*")} == set(NOTEBOOKS)


@pytest.mark.parametrize("extension", ["npy", "npz", "tif", "tiff", "png"])
def test_saved_arrays_load(kernel, extension):
    paths = list(FILES.glob(f"*_[0-9]*.{extension}"))
    assert paths
    for path in paths:
        dtype, shape = path.stem.split("_")
        assert_loads(kernel, dtype, tuple(map(int, shape.split("x"))), path)


def test_named_arrays_load(kernel):
    for dtype in TYPES.split():
        assert_loads(kernel, dtype, (2, 3, 5), FILES / "all_types.npz", dtype)


def test_weights_load_and_predict_as_they_did(kernel, tmp_path):
    (definition,) = [c for c in read_notebook(FILES / "saved_run.ipynb").cells if c.id == "model"]
    kernel.run(definition.source)
    kernel.run(f"""
        model := newModel()
        if err := errors.Join(
            nn.Load({json.dumps(str(FILES / "weights.npz"))}, model),
            nn.Save("weights.npz", model),
            tensor.Save("prediction.npy", model.Forward(input)),
        ); err != nil {{ panic(err) }}""")
    np.testing.assert_allclose(
        np.load(tmp_path / "prediction.npy"), np.load(FILES / "prediction.npy"), rtol=1e-4
    )
    with np.load(tmp_path / "weights.npz") as ours, np.load(FILES / "weights.npz") as released:
        assert sorted(ours) == sorted(released)
        for name in released:
            np.testing.assert_array_equal(ours[name], released[name], strict=True)


def test_a_saved_run_repeats(run, tmp_path):
    released, again = read_notebook(FILES / "saved_run.ipynb"), run(FILES / "saved_run.ipynb")
    assert [(c.source, c.metadata) for c in again.cells] == [
        (c.source, c.metadata) for c in released.cells
    ]
    assert texts(again) == texts(released)
    assert again.metadata.gokernel.status == "ok"
    assert again.metadata.gokernel.parameters == released.metadata.gokernel.parameters
    np.testing.assert_allclose(
        np.load(tmp_path / "prediction.npy"), np.load(FILES / "prediction.npy"), rtol=1e-3
    )


def test_a_saved_run_takes_a_further_parameter(run):
    (cell,) = [c for c in run(FILES / "saved_run.ipynb", "steps=1").cells if c.id == "weights"]
    assert printed(cell) == 'two "words" 1 [0.05 0.01]\n'
