"""tensor.Open through the kernel, against NumPy and tifffile."""

import itertools
import json
import lzma
import re
from pathlib import Path

import numpy as np
import tifffile
from client import MIB
from test_files import noise, open_files, resident, write_hollow_npy

# It saves each array whole, and then a part that takes something of every axis.
DUMP = """
for i, path := range []string{%s} {
    f, err := tensor.Open(path)
    if err != nil { panic(err) }
    for k, name := range f.Names() {
        var indices []tensor.Index
        for axis := range f.Shape(name) {
            indices = append(indices, tensor.From(1).Step(1 + (axis+i)%%2))
        }
        whole, err := f.Read(name)
        if err != nil { panic(err) }
        part, err := f.Read(name, indices...)
        if err != nil { panic(err) }
        both := map[string]*tensor.Tensor{"whole": whole, "part": part}
        tensor.Savez(fmt.Sprintf("%%d-%%d.npz", i, k), both)
        fmt.Println(i, f.Axes(name))
    }
    f.Close()
}
"""


def test_series_are_those_of_tifffile(kernel, tmp_path):
    paths = []

    def write(*arrays, flavour=None, **options):
        paths.append(tmp_path / f"{len(paths)}.tif")
        with tifffile.TiffWriter(paths[-1], **{flavour: True} if flavour else {}) as file:
            for array in arrays:
                file.write(array, **{"photometric": "minisblack"} | options)

    stack, colours = noise("u2", 3, 4, 2, 21, 37), noise("u1", 2, 5, 21, 37, 3)
    encodings = [{}, {"rowsperstrip": 5}, {"tile": (16, 16), "compression": "zlib"}]
    for flavour, encoding in itertools.product([None, "imagej", "ome"], encodings):
        write(stack, flavour=flavour, metadata={"axes": "TZCYX"}, **encoding)
        rgb = {"flavour": flavour, "photometric": "rgb"} | encoding
        write(colours, metadata={"axes": "TZYXS"}, **rgb)
        if flavour != "imagej":
            planes = np.moveaxis(colours, -1, 2)
            write(planes, planarconfig="separate", metadata={"axes": "TZSYX"}, **rgb)
            write(stack, noise("f4", 2, 9, 11), flavour=flavour, **encoding)
    write(stack, flavour="ome", metadata={"axes": "CTZYX"})
    write(stack, flavour="imagej", truncate=True)
    write(stack, truncate=True)
    write(stack[0, 0], stack[1, 1], metadata=None)
    write(stack[0, 0, 0], colours[0, 0, ..., 0], stack[1, 1, 1], metadata=None)
    write(noise("?", 2, 9, 21), noise("c8", 2, 1, 9, 11))
    scale = np.tile(np.arange(256, dtype="u2")[::-1] * 257, (3, 1))
    for flavour in "imagej", "ome":
        write(colours[..., 0], flavour=flavour, photometric="palette", colormap=scale)
    tiles = iter([stack[0, 0, 0, :16, :16], None, None, stack[1, 1, 1, :16, :16]])
    write(tiles, shape=(30, 31), dtype="u2", tile=(16, 16), compression="zlib")

    listed = kernel.run(DUMP % ", ".join(f"`{path}`" for path in paths)).stdout.splitlines()
    for i, path in enumerate(paths):
        with tifffile.TiffFile(path) as file:
            axes = [line.split()[1] for line in listed if line.split()[0] == str(i)]
            assert axes == [series.axes for series in file.series], path
            for k, series in enumerate(file.series):
                want, got = series.asarray(), np.load(tmp_path / f"{i}-{k}.npz")
                part = tuple(slice(1, None, 1 + (axis + i) % 2) for axis in range(want.ndim))
                np.testing.assert_array_equal(got["whole"], want, str(path), strict=True)
                np.testing.assert_array_equal(got["part"], want[part], str(path), strict=True)


def bytes_read(kernel):
    return int(re.search(r"char: (\d+)", Path(f"/proc/{kernel.pid}/io").read_text())[1])


def test_one_frame_of_20_gib_costs_one_frame(kernel, tmp_path):
    shape, frame = (2560, 2048, 2048), noise("u2", 2048, 2048)
    write_hollow_npy(tmp_path / "c.npy", shape)
    write_hollow_npy(tmp_path / "fortran.npy", shape[::-1], fortran_order=True)
    stacks = {
        "c.npy": np.load(tmp_path / "c.npy", "r+"),
        "fortran.npy": np.load(tmp_path / "fortran.npy", "r+").T,
        "big.tif": tifffile.memmap(tmp_path / "big.tif", shape=shape, dtype="u2", bigtiff=True),
        "imagej.tif": tifffile.memmap(
            tmp_path / "imagej.tif", shape=shape, dtype="u2", imagej=True, truncate=True
        ),
    }
    np.save(tmp_path / "frame.npy", frame)
    kernel.run('want := tensor.MustLoad("frame.npy"); want.Equal(want).All().Item()')
    before = resident(kernel, "VmHWM")
    for name, stack in stacks.items():
        stack[2000] = frame
        stack.flush()
        index = "tensor.Ellipsis, " * (name == "fortran.npy") + "tensor.At(2000)"
        start = bytes_read(kernel)
        kernel.run(f'f, _ := tensor.Open("{name}"); x, err := f.Read("", {index})')
        assert bytes_read(kernel) - start < 1.2 * frame.nbytes, name
        got = "x.Permute(1, 0)" if name == "fortran.npy" else "x"
        assert kernel.value(f"fmt.Sprint(err, {got}.Equal(want).All().Item())") == "<nil> 1"
        (tmp_path / name).unlink()
    assert resident(kernel, "VmHWM") - before < 2 * frame.nbytes + 64 * MIB


def test_a_file_outlasts_cells_estimates_and_interrupts(kernel, tmp_path):
    packed = lzma.compress(noise("u1", 512, 512) % 16)  # slow to decode, and quick to write
    pages = {"shape": (1024, 512, 512), "dtype": "u1", "compression": "lzma", "rowsperstrip": 512}
    tifffile.imwrite(tmp_path / "slow.tif", itertools.repeat(packed, 1024), **pages)
    kernel.run('f, _ := tensor.Open("slow.tif")')
    assert kernel.value("f") == "slow.tif: Uint8[1024 512 512] QYX"

    estimate = kernel.run("""%%estimate --json
        x, _ := f.Read("", tensor.Span(0, 512))
        again, _ := tensor.Open("slow.tif")
        again.Close()
        f.Close()""")
    assert json.loads(estimate.stdout)["peak"] // MIB == 128
    outcome, _ = kernel.interrupt('fmt.Println(1); x, _ := f.Read("")')
    assert outcome.error["ename"] == "Interrupted"
    assert kernel.memstat()["allocated"] == 0

    assert "keep f (a tensor.File)" in kernel.run("%session save a.session").stderr
    kernel.run("%cd /")
    kernel.run('x, _ := f.Read("", tensor.At(-1), tensor.All.Step(-1))')
    assert kernel.value("x.Sum().Ints()[0]") == str((noise("u1", 512, 512) % 16).sum())
    kernel.run("f.Close()")
    assert not open_files(kernel, tmp_path)


def test_every_path_can_start_with_a_tilde(start_kernel, tmp_path):
    (tmp_path / "home").mkdir()
    kernel = start_kernel(HOME=str(tmp_path / "home"))
    kernel.run("""net := nn.Linear(2, 2)
        if err := errors.Join(nn.Save("~/net.npz", net), nn.Load("~/net.npz", net)); err != nil {
            panic(err)
        }
        tensor.Save("~/bias.csv", tensor.MustLoad("~/net.npz", "bias"))""")
    assert np.loadtxt(tmp_path / "home" / "bias.csv").shape == (2,)
    assert (
        "read ~/absent.npy: no such file"
        in kernel.attempt('tensor.MustLoad("~/absent.npy")').message
    )
