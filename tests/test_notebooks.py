"""The example notebooks, run as a front end runs them."""

import base64
import io
import json
from pathlib import Path

import nbclient
import nbformat
import numpy as np
from PIL import Image

NOTEBOOKS = Path(__file__).resolve().parent.parent / "notebooks"


def execute(name, folder, parameters=None, then=None):
    notebook = nbformat.read(NOTEBOOKS / name, as_version=4)
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", []):
            for variable, value in (parameters or {}).items():
                assert f'{variable} := ""' in cell.source
                cell.source = cell.source.replace(
                    f'{variable} := ""', f"{variable} := {json.dumps(str(value))}"
                )
    if then:
        notebook.cells.append(nbformat.v4.new_code_cell(then))
    nbclient.execute(notebook, cwd=str(folder), timeout=120)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def picture(outputs, title, shape):
    (data,) = [o.data for o in outputs if o.get("data", {}).get("text/plain", "").startswith(title)]
    image = Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).convert("L")
    return np.asarray(image.resize(shape[::-1], Image.NEAREST), dtype=float)


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def test_fista_recovers_the_hand(data, tmp_path):
    folder = data / "diffusercam"
    paths = {"psfPath": folder / "psf.tif", "measurementPath": folder / "hand.tif"}
    outputs = execute("lensless_fista.ipynb", tmp_path, paths, 'tensor.Save("x.npy", result)')

    result, expected = np.load(tmp_path / "x.npy"), np.load(folder / "expected_fista.npy")
    error = np.linalg.norm(result - expected) / np.linalg.norm(expected)
    print(f"relative error {error:.2g}")
    assert result.dtype == np.float32
    assert error < 1e-4
    assert correlation(picture(outputs, "Reconstruction", expected.shape), expected) > 0.999


def test_fista_recovers_its_simulated_scene(tmp_path):
    outputs = execute("lensless_fista.ipynb", tmp_path)
    scene, measurement, result = (
        picture(outputs, title, (150, 200))
        for title in ("Simulated scene", "Measurement", "Reconstruction")
    )
    assert correlation(measurement, scene) < 0.7
    assert correlation(result, scene) > 0.9


def test_the_memory_tour_shows_what_it_says(tmp_path):
    outputs = execute("memory_tour.ipynb", tmp_path)
    text = "\n".join(o.get("text") or o.get("evalue") or o.data["text/plain"] for o in outputs)
    for shown in (
        "blur → spectrum",
        "also solver.x",
        "The peak was",
        "keeps 4 MiB more each iteration",
        "To make room: %del history",
        "[16 1536 1024]",
        "parked on the host",
        "Dropped ",
    ):
        assert shown in text
    assert text.splitlines().count("true") == 2
