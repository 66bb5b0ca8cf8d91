"""Load and Save through the kernel, against NumPy, SciPy, tifffile and Pillow."""

import itertools
import json
import lzma
import math
import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from client import GIB, MIB, TIMEOUT, eventually
from PIL import Image

OURS = ["?", "u1", "i2", "u2", "i4", "i8", "f4", "f8", "c8", "c16"]
WIDENED = {"i1": "i2", "u4": "i8", "u8": "i8", "f2": "f4"}
ALL = OURS + list(WIDENED)

COPY = """
for _, job := range [][3]string{%s} {
    t, err := tensor.Load(job[0], job[1])
    if err == nil {
        err = tensor.Save(job[2], t)
    }
    fmt.Println(err)
}
"""


def noise(kind, *shape):
    """Values from all of a type's range, as far as Int64 holds them."""
    dtype, rng = np.dtype(kind), np.random.default_rng(0)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.asarray(rng.integers(limits.min, min(limits.max, 2**63 - 1), shape), dtype)
    values = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    return np.asarray({"b": values.real > 0, "f": values.real, "c": values}[dtype.kind], dtype)


class Files:
    """Files in a kernel's folder, and what each must load as."""

    def __init__(self, kernel, folder):
        self.kernel, self.folder, self.wanted = kernel, folder, []

    def path(self, *words):
        """A name with no extension, so that only the content tells the format."""
        return self.folder / "-".join(re.sub(r"\W+", "_", str(word)) for word in words)

    def expect(self, path, array, name="", tolerance=0):
        self.wanted.append((path, name, np.asarray(array), tolerance))

    def copy(self, jobs):
        """Load and save each (path, name, destination). Return the errors, or None."""
        rows = ("{" + ", ".join(f"`{word}`" for word in job) + "}" for job in jobs)
        lines = self.kernel.run(COPY % ", ".join(rows)).stdout.splitlines()
        return [None if line == "<nil>" else line for line in lines]

    def load(self, sources):
        """Return the array or the error for each (path, name)."""
        jobs = [(*source, self.folder / f"{i}.npy") for i, source in enumerate(sources)]
        return [e or np.load(job[2]) for job, e in zip(jobs, self.copy(jobs), strict=True)]

    def check(self):
        assert self.wanted
        loaded, faults = self.load(want[:2] for want in self.wanted), []
        for (path, name, want, tolerance), got in zip(self.wanted, loaded, strict=True):
            code = want.dtype.str[1:]
            if isinstance(got, str):
                faults.append(got)
            elif (got.dtype, got.shape) != (WIDENED.get(code, code), want.shape):
                faults.append(f"{path.name} {name} is {got.dtype}{got.shape}")
            elif not np.array_equal(got, want):
                worst = np.abs(got.astype(complex) - want).max()
                if not (tolerance and worst <= tolerance):
                    faults.append(f"{path.name} {name} is off by {worst}")
        assert not faults, "\n".join(faults)


@pytest.fixture
def files(kernel, tmp_path):
    return Files(kernel, tmp_path)


@pytest.fixture
def tifffile():
    return pytest.importorskip("tifffile")


@pytest.fixture
def savemat():
    return pytest.importorskip("scipy.io").savemat


def test_published_files(files, data):
    entries = json.loads((data / "expected.json").read_text())
    # The listing expects v7.3 to be refused. That file has the same array as this one.
    twin = entries["formats/mat/testdouble_7.4_GLNX86.mat"]
    entries["formats/mat/testhdf5_7.4_GLNX86.mat"] = twin
    cases = [
        (data / file, name, want)
        for file, entry in entries.items()
        for name, want in ({"": entry} if isinstance(entry, str) else entry).items()
    ]
    for (path, _, want), got in zip(cases, files.load(c[:2] for c in cases), strict=True):
        if isinstance(want, str):
            assert want in got and str(path) in got
            continue
        assert list(got.shape) == want["shape"], path
        v = got.ravel().astype(complex)
        checksum = ((v.real + 2 * v.imag) * (np.arange(v.size) % 7 + 1)).sum()
        assert checksum == pytest.approx(want["checksum"], rel=1e-11), path


@pytest.mark.parametrize("savez", [np.savez, np.savez_compressed])
def test_npz(files, savez, monkeypatch):
    shapes = [(), (0, 2), (3, 4, 5)]
    arrays = {
        f"{order}{kind} {shape} {layout}": noise(order + kind, *shape).copy(layout)
        for kind, order, shape, layout in itertools.product(ALL, "<>", shapes, "CF")
    }
    savez(files.folder / "all.npz", notes=np.array([{}]), **arrays)
    for name, array in arrays.items():
        files.expect(files.folder / "all.npz", array, name)

    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)  # as in a file of over 4 GiB
    savez(files.folder / "zip64.npz", label="psf", psf=noise("f4", 300, 200))
    assert b"PK\x06\x06" in (files.folder / "zip64.npz").read_bytes()
    files.expect(files.folder / "zip64.npz", noise("f4", 300, 200))
    files.check()


def test_mat(files, savemat):
    shapes = [(1, 1), (1, 3), (0, 3), (130, 270), (4, 1, 3, 5)]
    arrays = {
        f"a{i}": noise(kind, *shape)
        for i, (kind, shape) in enumerate(itertools.product([*OURS, "i1", "u4", "u8"], shapes))
    }
    others = {"text": "abc", "fields": {"a": 1}, "cells": np.array([1, "a"], object)}
    for compressed in False, True:
        path = files.path("v5", compressed)
        savemat(path, others | arrays, do_compression=compressed, appendmat=False)
        for name, array in arrays.items():
            files.expect(path, array, name)

    old = {kind: noise(kind, 7, 5) for kind in ["u1", "i2", "u2", "i4", "f4", "f8", "c8", "c16"]}
    savemat(files.path("v4"), {"text": "abc"} | old, format="4", appendmat=False)
    for name, array in old.items():
        files.expect(files.path("v4"), array, name)
    files.check()


def test_files_with_several_arrays_list_them(files, savemat):
    sparse = pytest.importorskip("scipy.sparse").eye(3).tocsc()
    arrays = {"psf": noise("f4", 2, 3), "raw": noise("u2", 4, 1), "who": "me"}
    np.savez(files.folder / "a.npz", **arrays)
    savemat(files.folder / "a.mat", arrays | {"eye": sparse})
    for error in files.load([("a.npz", ""), ("a.mat", ""), ("a.npz", "typo"), ("a.mat", "typo")]):
        assert '"psf" (Float32[2 3]), "raw" (Uint16[4 1]), "who" (a' in error
    text, eye = files.load([("a.mat", "who"), ("a.mat", "eye")])
    assert "char array" in text and "sparse" in eye and "full(x)" in eye


def test_tiff_from_tifffile(files, tifffile):
    def write(array, want=None, **options):
        path = files.path(array.dtype, array.shape, options)
        tifffile.imwrite(path, array, **{"photometric": "minisblack"} | options)
        files.expect(path, array if want is None else want)

    encodings = [{}, {"compression": "zlib", "rowsperstrip": 7}, {"compression": "lzma"}]
    for kind, encoding in itertools.product(ALL, encodings):
        write(noise(kind, 2, 21, 37), byteorder=">", **encoding)
        write(noise(kind, 21, 37), bigtiff=True, tile=(16, 16), **encoding)
    for kind, order, tile in itertools.product(["u1", "i2", "u4"], "<>", [None, (16, 32)]):
        options = {"byteorder": order, "tile": tile, "compression": "zlib", "predictor": True}
        colour = noise(kind, 2, 21, 37, 3)
        write(colour, photometric="rgb", **options)
        planes = np.moveaxis(colour, -1, 1)
        write(planes, colour, photometric="rgb", planarconfig="separate", **options)
    for kind, truncate in itertools.product(["u1", "u2", "f4"], [False, True]):
        hyperstack = noise(kind, 3, 2, 9, 11)
        for flavour in {"imagej": True, "byteorder": ">"}, {}:
            write(hyperstack, hyperstack.reshape(6, 9, 11), truncate=truncate, **flavour)
    write(noise("u2", 5, 9, 11), ome=True)
    write(np.zeros((2000, 4000), "u1"), compression="lzma", rowsperstrip=2000)
    files.check()


def pictures():
    """An image in each of Pillow's modes, with sharp edges between its colours."""
    blocks = noise("u1", 9, 14, 4).repeat(5, 0).repeat(5, 1)[:43, :67]
    colour = Image.fromarray(blocks)
    images = {mode: colour.convert(mode) for mode in ["1", "L", "LA", "RGB", "RGBA", "CMYK"]}
    images |= {f"P{n}": images["RGB"].quantize(n) for n in (2, 4, 16, 256)}
    return images | {kind: Image.fromarray(noise(kind, 43, 67)) for kind in ["u2", "i4", "f4"]}


def as_pillow_reads(path):
    with Image.open(path) as image:
        return np.array(image.convert("RGB") if image.mode == "P" else image)


def test_tiff_from_libtiff(files):
    predictor, fill_order = 317, 266

    def write(mode, compression, tags=None, tolerance=0):
        path = files.path(mode, compression, tags)
        options = {"compression": compression, "tiffinfo": tags or {}, "strip_size": 2000}
        images[mode].save(path, "TIFF", **options)
        files.expect(path, as_pillow_reads(path), tolerance=tolerance)

    images = pictures()
    images["YCbCr"] = images["RGB"].convert("YCbCr")
    predicted = ["tiff_lzw", "tiff_adobe_deflate", "zstd", "lzma"]
    for mode, compression in itertools.product(pictures(), ["raw", "packbits", *predicted]):
        write(mode, compression)
    for mode, compression in itertools.product(["L", "RGB", "u2", "i4", "f4"], predicted):
        write(mode, compression, {predictor: 3 if mode == "f4" else 2})
    for compression, order in itertools.product(["group3", "group4"], [1, 2]):
        write("1", compression, {fill_order: order})
    for mode in "L", "RGB", "YCbCr":
        write(mode, "jpeg", tolerance=3)

    images["blank"] = Image.new("L", (4000, 3000))  # the best that each compression can do
    for compression in "packbits", *predicted:
        path = files.path("blank", compression)
        images["blank"].save(path, "TIFF", compression=compression, strip_size=GIB)
        files.expect(path, images["blank"])
    files.check()


def test_a_page_cut_from_an_imagej_stack_is_one_page(files):
    for side, compression in itertools.product([2, 40], ["raw", "tiff_lzw"]):
        path, page = files.path(side, compression), noise("u1", side, side)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("PIL.TiffImagePlugin.WRITE_LIBTIFF", True)  # as tiffsplit writes it
            options = {"compression": compression, "description": "ImageJ=1.54\nimages=5\n"}
            Image.fromarray(page).save(path, "TIFF", **options)
        files.expect(path, page)
    files.check()


def test_png_and_jpeg(files):
    images = pictures()
    for mode in images.keys() - {"CMYK", "i4", "f4"}:
        images[mode].save(files.path(mode), "PNG")
        files.expect(files.path(mode), as_pillow_reads(files.path(mode)))
    sizes = [(67, 43), (32, 16), (3, 3), (1, 1)]
    for case in itertools.product(["L", "RGB", "CMYK"], sizes, [0, 1, 2], [False, True]):
        mode, size, subsampling, progressive = case
        if mode == "RGB" or not subsampling:
            path, image = files.path(*case), images[mode].resize(size, Image.NEAREST)
            image.save(path, "JPEG", subsampling=subsampling, progressive=progressive)
            files.expect(path, as_pillow_reads(path), tolerance=4)
    files.check()


def test_bmp(files):
    for mode in "1", "L", "RGB", "RGBA", "P4", "P256":
        pictures()[mode].save(files.path(mode), "BMP")
        files.expect(files.path(mode), as_pillow_reads(files.path(mode)))
    files.check()


def test_text_from_numpy(files):
    special = np.array([[np.nan, np.inf, -np.inf], [5e-324, -0.0, 1.7e308]])
    arrays = [noise("f8", 4, 3), noise("f8", 5), noise("f8", 1, 5), noise("c16", 3, 2), special]
    styles = [
        {},
        {"delimiter": ",", "header": "x,y\nin µm", "footer": "end"},
        {"delimiter": "\t", "newline": "\r\n", "header": "a title\nx y z", "comments": ""},
        {"delimiter": ";", "encoding": "utf-16"},
        {"delimiter": ", ", "header": "µm", "comments": "% ", "encoding": "latin1"},
    ]
    for (i, array), (k, style) in itertools.product(enumerate(arrays), enumerate(styles)):
        np.savetxt(files.path(i, k), array, **style)
        files.expect(files.path(i, k), array.squeeze())
    loaded = files.load(want[:2] for want in files.wanted)
    for (_, _, want, _), got in zip(files.wanted, loaded, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def test_a_sound_jpeg_that_cannot_be_read_gets_advice(files):
    pictures()["RGB"].save(files.folder / "a.jpg", progressive=True, restart_marker_blocks=2)
    [error] = files.load([("a.jpg", "")])
    assert "save it there as TIFF or PNG" in error


def saved(files, arrays, extension):
    """Have the kernel save each array. Return the paths and the errors."""
    np.savez(files.folder / "source.npz", *arrays)
    paths = [files.folder / f"saved{i}{extension}" for i in range(len(arrays))]
    return paths, files.copy(("source.npz", f"arr_{i}", path) for i, path in enumerate(paths))


def assert_saves(files, arrays, extension, read):
    paths, errors = saved(files, arrays, extension)
    assert errors == [None] * len(arrays)
    for path, array in zip(paths, arrays, strict=True):
        np.testing.assert_array_equal(read(path), array, strict=True)


def test_numpy_reads_what_is_saved(files):
    arrays = [noise(kind, *shape) for kind in OURS for shape in [(), (0, 2), (3, 4, 5)]]
    assert_saves(files, arrays, ".npz", lambda path: np.load(path)["arr_0"])
    files.kernel.run("""
        x := tensor.Full(1.5, 600, 500)
        tensor.Savez("both.npz", map[string]*tensor.Tensor{"x": x.CPU(), "λ/2": x.Mul(2)})
    """)
    with np.load(files.folder / "both.npz") as both:
        assert both.files == ["x", "λ/2"]
        assert both["x"].shape == (600, 500)
        assert (both["x"] == 1.5).all() and (both["λ/2"] == 3).all()


def test_numpy_reads_a_saved_csv_exactly(files):
    arrays = [noise(kind, *shape) for kind in OURS for shape in [(), (5,), (3, 4)]]
    arrays.append(np.array([np.nan, np.inf, -np.inf, 5e-324, 1e22, 3]))
    arrays.append(np.array([complex(np.nan, -np.inf), complex(-0.0, np.nan), complex(1, np.inf)]))
    paths, errors = saved(files, arrays, ".csv")
    assert errors == [None] * len(arrays)
    for path, array, again in zip(paths, arrays, files.load((p, "") for p in paths), strict=True):
        widest = {"f": "f8", "c": "c16"}.get(array.dtype.kind, "i8")
        for got in np.loadtxt(path, widest, delimiter=","), again:
            assert got.shape == array.shape
            assert got.astype(widest).tobytes() == array.astype(widest).tobytes() or (
                repr(got.tolist()) == repr(array.tolist())  # a NaN has many spellings in bytes
            )


def test_tifffile_reads_what_is_saved(files, tifffile):
    shapes = [(1, 1), (7, 9), (3, 7, 9), (7, 9, 1), (7, 9, 3), (2, 7, 9, 4), (2, 1, 3, 7, 9)]
    arrays = [noise(kind, *shape) for kind in OURS for shape in shapes]
    assert_saves(files, arrays, ".tif", tifffile.imread)


def test_pillow_reads_what_is_saved(files):
    arrays = [noise("?", 7, 9), noise("u1", 7, 9), noise("u2", 300, 400), noise("u1", 7, 9, 3)]
    arrays.append(np.full((7, 9, 4), 255, "u1"))
    assert_saves(files, [*arrays, noise("u1", 7, 9, 2)], ".png", as_pillow_reads)
    assert_saves(files, [*arrays, noise("f4", 7, 9), noise("i4", 7, 9)], ".TIFF", as_pillow_reads)


@pytest.mark.parametrize(
    ("array", "extension", "advice"),
    [
        (noise("f4", 4, 4), ".png", "not Float32; save it as .tif or .npy"),
        (noise("u1", 2, 8, 8), ".png", "save a stack as .tif"),
        (noise("f4", 4), ".tif", "Reshape it, or save it as .npy"),
        (noise("u1", 4, 4), ".jpg", "use one of .csv, .h5, .hdf5, .mat, .npy, .npz, .png"),
    ],
)
def test_a_refused_save_says_what_to_do_and_keeps_the_old_file(files, array, extension, advice):
    old = files.folder / f"saved0{extension}"
    old.write_text("last week's result")
    _, [error] = saved(files, [array], extension)
    assert advice in error
    assert old.read_text() == "last week's result"
    assert {path.name for path in files.folder.iterdir()} == {old.name, "source.npz"}


def write_hollow_npy(path, shape, fortran_order=False):
    """Write Uint16 zeros that take no room on the disk."""
    with open(path, "wb") as file:
        header = {"descr": "<u2", "fortran_order": fortran_order, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.truncate(file.tell() + 2 * math.prod(shape))


def test_a_failed_load_holds_nothing(files):
    write_hollow_npy(files.folder / "terabyte.npy", (1 << 19, 1 << 20))
    np.savez_compressed(files.folder / "a.npz", noise("u2", 1000, 1000))
    content = bytearray((files.folder / "a.npz").read_bytes())
    (files.folder / "half.npz").write_bytes(content[: len(content) // 2])
    content[len(content) // 2] ^= 1
    (files.folder / "flipped.npz").write_bytes(content)

    vast, half, flipped = files.load((n, "") for n in ["terabyte.npy", "half.npz", "flipped.npz"])
    assert "Uint16[524288 1048576] from terabyte.npy: out of memory" in vast
    assert "truncated" in half and "corrupt" in flipped
    state = files.kernel.memstat()
    assert (state["allocated"], state["host"], state["parked"]) == (0, 0, 0)


def test_a_read_only_file_is_not_replaced(files):
    raw = files.folder / "saved0.npy"
    raw.write_text("a measurement")
    raw.chmod(0o444)
    assert saved(files, [noise("u1", 2)], ".npy")[1] == [f"write {raw}: it is read-only"]
    assert raw.read_text() == "a measurement"


def test_a_save_that_fails_unchecked_says_so(kernel):
    outcome = kernel.run("""x := tensor.Ones(2)
        tensor.Save("absent/a.npy", x.Add(1))
        func() { defer tensor.Savez("absent/b.npz", map[string]*tensor.Tensor{"x": x}) }()
        nn.Load("absent/c.npz", nn.Linear(1, 1))
        tensor.Save("fine.npy", x)
        failed := tensor.Save("absent/checked.npy", x) != nil
    """)
    assert outcome.stderr.splitlines() == [
        f"Warning: unchecked error at In[1]:{line}: {action}: no such file or directory"
        for line, action in enumerate(
            ["write absent/a.npy", "write absent/b.npz", "read absent/c.npz"], start=2
        )
    ]
    kernel.run("%del x")
    assert kernel.memstat()["allocated"] == 0


def open_files(kernel, folder):
    links = (os.path.realpath(link) for link in Path(f"/proc/{kernel.pid}/fd").iterdir())
    return [link for link in links if link.startswith(str(folder))]


def test_an_interrupt_ends_a_long_load_and_others_compute_meanwhile(kernel, tmp_path, tifffile):
    # Pages that take many seconds to decode in all, and no time to write.
    packed = lzma.compress(noise("u1", 512, 512) % 16)
    pages = {"shape": (1024, 512, 512), "dtype": "u1", "compression": "lzma", "rowsperstrip": 512}
    tifffile.imwrite(tmp_path / "slow.tif", itertools.repeat(packed, 1024), **pages)
    kernel.run("""
        var x *tensor.Tensor
        go func() {
            for tensor.Ones(1).Item() == 1 && gpumem.Peak() < 1<<28 {
                time.Sleep(time.Millisecond)
            }
            tensor.Ones(3).Sum().Item()
            self, _ := os.FindProcess(os.Getpid())
            self.Signal(os.Interrupt)
        }()
    """)
    outcome = kernel.attempt('x, _ = tensor.Load("slow.tif")')
    assert (outcome.error["ename"], kernel.value("x == nil")) == ("Interrupted", "true")
    assert not open_files(kernel, tmp_path)
    state = kernel.memstat()
    assert (state["allocated"], state["host"], state["parked"]) == (0, 0, 0)


def test_an_interrupt_ends_a_long_save_and_spares_a_deferred_one(kernel, tmp_path):
    (tmp_path / "a.png").write_text("old")
    kernel.run("""
        x := tensor.Rand(64, 1024).Mul(16).To(tensor.Uint8).Broadcast(2048, 64, 1024)
        x = x.Reshape(-1, 1024)
        func work() {
            defer tensor.Save("checkpoint.png", x.Slice(tensor.Span(0, 8192)))
            tensor.Save("a.png", x)
        }
    """)
    request = kernel.client.execute("work()", stop_on_error=False)
    eventually(lambda: open_files(kernel, tmp_path), TIMEOUT)
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).error["ename"] == "Interrupted"
    assert not open_files(kernel, tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["a.png", "checkpoint.png"]
    assert (tmp_path / "a.png").read_text() == "old"
    assert as_pillow_reads(tmp_path / "checkpoint.png").shape == (8192, 1024)


def resident(kernel, field):
    status = Path(f"/proc/{kernel.pid}/status").read_text()
    found = re.search(rf"{field}:\s+(\d+) kB", status)
    if not found:
        pytest.skip(f"this system does not report {field}")
    return int(found[1]) * 1024


@pytest.mark.parametrize("fortran_order", [False, True])
def test_a_stack_loads_and_saves_without_a_second_copy(kernel, on_gpu, tmp_path, fortran_order):
    size = 2 * GIB if on_gpu else 256 * MIB
    write_hollow_npy(tmp_path / "stack.npy", (size // (2 * MIB), 1024, 1024), fortran_order)
    kernel.run("tensor.Ones(1).Item()")
    before = resident(kernel, "VmHWM")
    kernel.run('x, _ := tensor.Load("stack.npy")')
    if not fortran_order:
        kernel.run('tensor.Save("stack.tif", x)')
        kernel.run("%del x")
        kernel.run("%empty_cache")
        kernel.run('x, _ := tensor.Load("stack.tif")')
        (tmp_path / "stack.tif").unlink()
    assert kernel.memstat()["allocated"] == size
    assert resident(kernel, "VmHWM") - before < 1.1 * size + 64 * MIB
