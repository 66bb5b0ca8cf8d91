"""HDF5 files through the kernel, against h5py."""

import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from client import MIB, TIMEOUT, eventually, is_running
from test_files import ALL, OURS, Files, assert_saves, noise

h5py = pytest.importorskip("h5py")
hdf5plugin = pytest.importorskip("hdf5plugin")


@pytest.fixture
def files(kernel, tmp_path):
    return Files(kernel, tmp_path)


def write(path, **arrays):
    with h5py.File(path, "w") as f:
        f.update(arrays)
    return path


def assert_errors(files, wanted):
    """Each (path, name) must give an error with that phrase."""
    for (source, phrase), error in zip(wanted.items(), files.load(wanted), strict=True):
        assert isinstance(error, str) and phrase in error, (source, error)


def workers(kernel):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            ours = f"PPid:\t{kernel.pid}\n" in status.read_text()
            if ours and (status.parent / "cmdline").read_bytes() == b"gokernel-hdf5\0":
                found.append(int(status.parent.name))
        except OSError:
            pass  # it has ended
    return found


def test_types_and_layouts(files):
    layouts = [{}, {"chunks": (2, 3, 2)}]
    for version in "earliest", "latest":
        with h5py.File(path := files.path(version), "w", libver=version) as f:
            for kind, order in itertools.product(ALL, "<>"):
                arrays = [noise(kind, *shape) for shape in [(), (0, 2), (3, 4, 5), (3, 4, 5)]]
                for i, (array, layout) in enumerate(zip(arrays, [{}, {}, *layouts], strict=True)):
                    name = f"a/{order}{kind}/{i}"
                    f.create_dataset(name, data=array, dtype=order + kind, **layout)
                    files.expect(path, array, name)
    files.check()


def test_filters(files):
    filters = {
        "gzip": {"compression": "gzip"},
        "lzf": {"compression": "lzf"},
        "zstd": hdf5plugin.Zstd(),
        "none": {},
    }
    extras = [{}, {"shuffle": True, "fletcher32": True}, {"scaleoffset": 0}]
    counts = np.random.default_rng(0).poisson(3, (5, 70, 90)).astype("i4")
    counts[0], counts[1] = noise("i4", 70, 90) // 4, 7  # too noisy to compress, and very plain
    with h5py.File(path := files.path("filters"), "w") as f:
        for (name, options), (i, extra) in itertools.product(filters.items(), enumerate(extras)):
            f.create_dataset(f"{name}{i}", data=counts, chunks=(1, 64, 64), **options, **extra)
            files.expect(path, counts, f"{name}{i}")
        f.create_dataset("blosc", data=counts, **hdf5plugin.Blosc())
    files.check()
    assert_errors(files, {(path, "blosc"): "filter 32001"})


def test_a_plug_in_is_used_as_the_error_advises(start_kernel, tmp_path):
    files = Files(start_kernel(HDF5_PLUGIN_PATH=hdf5plugin.PLUGIN_PATH), tmp_path)
    with h5py.File(path := files.path("bitshuffle"), "w") as f:
        f.create_dataset("x", data=noise("u2", 50, 60) % 9, **hdf5plugin.Bitshuffle())
    files.expect(path, noise("u2", 50, 60) % 9)
    files.check()


def test_unusual_types(files):
    z = np.array([1 + 2j, -3 + 4j])

    def pair(kind, real, imag, backwards=False, align=0):
        fields = [(real, kind), (imag, kind)][:: -1 if backwards else 1]
        size = np.dtype(kind).itemsize
        layout = {"names": [n for n, _ in fields], "formats": [kind] * 2}
        records = np.zeros(2, layout | {"offsets": [0, size + align]})
        records[real], records[imag] = z.real, z.imag
        return records

    with h5py.File(path := files.path("types"), "w") as f:

        def add(name, data, want, kind=None):
            if kind is None:
                f[name] = data
            else:
                space = h5py.h5s.create_simple(data.shape)
                h5py.h5d.create(f.id, name.encode(), kind, space).write(space, space, data)
            files.expect(path, want, name)

        add("matlab", pair(">f8", "real", "imag"), z)
        add("backwards", pair("f4", "Re", "Im", backwards=True), z.astype("c8"))
        add("padded", pair("f4", "r", "i", align=4), z.astype("c8"))
        add("halves", pair("f2", "r", "i"), z.astype("c8"))
        add("shorts", pair("i2", "real", "imag"), z.astype("c8"))
        add("longs", pair("i8", "real", "imag"), z)
        labels = np.array([0, 2], h5py.enum_dtype({"sky": 0, "cell": 2}, "u1"))
        add("labels", labels, np.array([0, 2], "u1"))
        twelve = h5py.h5t.STD_I16BE.copy()
        twelve.set_precision(12)
        twelve.set_offset(2)
        add("twelve", np.array([-2000, 5], "i2"), np.array([-2000, 5], "i2"), twelve)
        brain = h5py.h5t.IEEE_F32LE.copy()
        brain.set_fields(15, 7, 8, 0, 7)
        brain.set_precision(16)
        brain.set_size(2)
        floats = np.array([1.5, -(2.0**100), np.inf], "f4")
        add("bfloat16", floats, floats, brain)
        f["text"], f["table"] = "words", np.zeros(2, "f4,i4")
        f["null"], f["long"], f["big"] = h5py.Empty("f4"), np.ones(2, "g"), np.uint64(2**63)
    files.check()
    refused = {"text": "it is text", "table": "records", "null": "no shape", "long": "no tensor"}
    refused |= {"big": "does not fit", "text/x": "there is no array"}
    assert_errors(files, {(path, name): phrase for name, phrase in refused.items()})


def test_the_complex_type_of_hdf5_2(files):
    """The file is from libhdf5 2.2: z is H5T_COMPLEX_IEEE_F32BE, and half F16LE."""
    path = Path(__file__).parent / "testdata" / "complex.h5"
    for got in files.load([(path, "z"), (path, "half")]):
        if isinstance(got, str):
            assert "needs a newer libhdf5 than 1." in got
        else:
            np.testing.assert_array_equal(got, np.complex64([1 + 2j, -3 + 4j]), strict=True)


def test_unwritten_elements_have_the_fill_value(files):
    with h5py.File(path := files.path("sparse"), "w") as f:
        f.create_dataset("dirty", data=np.full((4, 5), 9, "f4"), chunks=(2, 5))
        f.create_dataset("never", (4, 5), "f4", chunks=(2, 5), fill_time="never")
        f.create_dataset("some", (4, 5), "f4", chunks=(2, 5), fillvalue=-1)[0] = 3
        f.create_dataset("none", (4, 5), "i2", fillvalue=7)
        f.create_dataset("ends", (6, 5), "f4", chunks=(2, 5), fillvalue=-1)[::4] = 3
        for name in "dirty", "never", "some", "none", "ends":
            files.expect(path, f[name][()], name)
    files.check()


def test_names_links_and_user_blocks(files):
    x = noise("f4", 2, 3)
    with h5py.File(path := files.path("links"), "w", userblock_size=2048) as f:
        f["entry/λ/x"], f["entry/title"] = x, "a scan"
        f["entry/λ/up"], f["alias"] = f["entry"], h5py.SoftLink("/entry")
    with open(path, "r+b") as f:
        f.write(b"1,2,3\n" * 300)
    for name in "", "entry/λ/x", "/entry/λ/x", "alias/λ/up/λ/x":
        files.expect(path, x, name)
    files.check()

    with h5py.File(path, "r+") as f:
        f["circle"], f["dangling"] = h5py.SoftLink("circle"), h5py.SoftLink("/absent")
    assert_errors(
        files,
        {
            (path, "circle"): "circle",
            (path, "dangling"): 'a link to "/absent"',
            (path, "entry"): "a group, and only dense numeric arrays can be loaded; name something",
            (path, "typo"): 'it holds "entry/title" (text), "entry/λ/x" (Float32[2 3]), "circle"',
        },
    )


def test_other_files_must_be_whole_and_in_the_folder(files):
    (home := files.folder / "scan").mkdir()
    (home / "sub").mkdir()
    x = noise("i4", 2, 6)
    for path in files.folder / "secret.h5", home / "a.h5", home / "sub/b.h5":
        write(path, x=x)
        x.tofile(path.with_suffix(".raw"))
    for suffix in ".h5", ".raw":
        (home / f"link{suffix}").symlink_to(files.folder / f"secret{suffix}")
        os.mkfifo(home / f"pipe{suffix}")
        (home / f"short{suffix}").write_bytes((home / f"a{suffix}").read_bytes()[:-4])
    write(home / "small.h5", x=x[:1])
    write(home / "relay.h5", x=h5py.ExternalLink("../secret.h5", "x"))
    (files.folder / "absent.h5").symlink_to("secret.h5")  # in the kernel's working directory

    good = ["a", "sub/b", f"{home}/a"]
    outside = dict.fromkeys(["../secret", f"{files.folder}/secret", "link"], "only files in the")
    bad = outside | {"absent": "no such file", "pipe": "not a regular", "short": "truncated"}
    wanted = {}
    with h5py.File(main := home / "main.h5", "w") as f:

        def virtual(name, file, source="x", rows=np.s_[:]):
            layout = h5py.VirtualLayout((2, 6), "i4")
            layout[rows] = h5py.VirtualSource(file, source, (2, 6))[rows]
            f.create_virtual_dataset(name, layout, fillvalue=-1)

        for i, stem in enumerate([*good, *bad]):
            f[f"link{i}"] = h5py.ExternalLink(f"{stem}.h5", "x")
            f[f"soft{i}"] = h5py.SoftLink(f"link{i}")
            f.create_dataset(f"raw{i}", x.shape, "i4", external=f"{stem}.raw")
            virtual(f"virtual{i}", f"{stem}.h5")
            virtual(f"nested{i}", ".", f"raw{i}")
            for kind in "link", "soft", "raw", "virtual", "nested":
                if stem in good:
                    files.expect(main, x, f"{kind}{i}")
                else:
                    wanted[main, f"{kind}{i}"] = bad[stem]
        f["moved"] = h5py.ExternalLink("/beamline/2019/a.h5", "x")
        virtual("moved too", "/beamline/2019/a.h5")
        virtual("gap", "a.h5", rows=np.s_[:1])
        virtual("renamed", "a.h5", "y")
        virtual("shrunk", "small.h5")
        virtual("shrunk row", "small.h5", rows=np.s_[1:])
        virtual("relayed", "relay.h5")
        virtual("itself", ".", "itself")
    files.expect(main, x, "moved")
    files.expect(main, x, "moved too")
    files.expect(main, np.stack([x[0], np.full(6, -1, "i4")]), "gap")
    files.check()
    wanted |= {(main, "renamed"): '"y" is not in "a.h5"', (main, "relayed"): "only files in the"}
    wanted |= {(main, name): "has the shape [1 6]" for name in ["shrunk", "shrunk row"]}
    assert_errors(files, wanted | {(main, "itself"): "made of itself"})


def test_sources_that_grow_must_have_come_as_far(files):
    x = noise("i4", 4, 2)
    for name, lengths in {"even": (4, 4), "uneven": (4, 3)}.items():
        with h5py.File(files.path(name), "w") as f:
            layout = h5py.VirtualLayout((1, 2), "i4", maxshape=(None, 2))
            for i, n in enumerate(lengths):
                column = f.create_dataset(f"c{i}", data=x[:n, i], maxshape=(None,))
                layout[: h5py.h5s.UNLIMITED, i] = h5py.VirtualSource(column)[: h5py.h5s.UNLIMITED]
            f.create_virtual_dataset("x", layout)
    files.expect(files.path("even"), x, "x")
    files.check()
    assert_errors(files, {(files.path("uneven"), "x"): "its sources fill only [3 2]"})


def test_large_arrays_and_their_parts(files):
    x = (np.arange(24 * 500 * 400) % 4093).astype("u2").reshape(24, 500, 400)
    layouts = {
        "plain": {},
        "slabs": {"chunks": (5, 500, 400), "maxshape": (None, 500, 400)},
        "widened": {"dtype": ">u4"},
        "swapped": {"dtype": ">u2", "chunks": (24, 32, 32)},
        "bricks": {"chunks": (5, 130, 70), "compression": "lzf"},
        "one": {"chunks": x.shape, "compression": "gzip", "compression_opts": 1},
    }
    parts = {
        "tensor.All": np.s_[:],
        "tensor.At(7)": np.s_[7],
        "tensor.From(1).Step(2), tensor.Span(3, 499), tensor.From(2).Step(3)": np.s_[
            1::2, 3:499, 2::3
        ],
    }
    with h5py.File(path := files.path("large"), "w") as f:
        for name, layout in layouts.items():
            f.create_dataset(name, data=x, **layout)
    files.kernel.run(f"f, _ := tensor.Open(`{path}`)")
    for name, (indices, part) in itertools.product(layouts, parts.items()):
        files.kernel.run(f'x, _ := f.Read("{name}", {indices}); tensor.Save("part.npy", x)')
        assert np.array_equal(np.load(files.folder / "part.npy"), x[part]), (name, indices)


def test_small_frames_in_order_are_right_up_to_the_damage(kernel, tmp_path):
    x = noise("u4", 300, 16, 16) % 1000
    with h5py.File(path := tmp_path / "a.h5", "w") as f:
        frames = f.create_dataset("x", data=x, dtype=">u4", chunks=(1, 16, 16), compression="gzip")
        frames.id.write_direct_chunk((290, 0, 0), b"noise")
        f.create_dataset("small", data=x[:9], dtype=">u4", compression="gzip")
    os.utime(path, (1, 1))  # long ago, so that frames may be fetched ahead
    outcome = kernel.run("""f, _ := tensor.Open("a.h5")
        for name, n := range map[string]int{"x": 300, "small": 9} {
            for i := range n {
                if x, err := f.Read(name, tensor.At(i)); err == nil {
                    fmt.Println(name, i, x.Slice(tensor.At(3)).Sum().Item())
                }
            }
        }""")
    read = {"x": set(range(300)) - {290}, "small": range(9)}
    want = {f"{name} {i} {x[i, 3].sum()}" for name, indices in read.items() for i in indices}
    assert set(outcome.stdout.splitlines()) == want


@pytest.mark.parametrize("layout", [{}, {"chunks": (1, 1024, 1024), "compression": "gzip"}])
def test_one_frame_of_20_gib_costs_one_frame(start_kernel, tmp_path, layout):
    with h5py.File(tmp_path / "scan.h5", "w") as f:
        f.create_dataset("x", (10240, 1024, 1024), "u2", fill_time="never", **layout)[9000] = 2
    kernel = start_kernel(GOKERNEL_MEMLIMIT="64MiB")
    kernel.run('f, _ := tensor.Open("scan.h5"); x, _ := f.Read("x", tensor.At(9000))')
    assert kernel.value("x.Sum().Item() == 1<<21") == "true"
    for pid in kernel.pid, *workers(kernel):
        assert int(re.search(r"rchar: (\d+)", Path(f"/proc/{pid}/io").read_text())[1]) < 32 * MIB
    assert "out of memory" in kernel.attempt('tensor.MustLoad("scan.h5")').message


WRITER = """
import h5py, sys
with h5py.File(sys.argv[1], "w", libver=sys.argv[2]) as f:
    x = f.create_dataset("x", data=[1], maxshape=(None,))
    if sys.argv[3] == "swmr":
        f.swmr_mode = True
    for n in 2, 3:
        f.flush()
        print(flush=True)
        input()
        x.resize((n,))
        x[-1] = n
"""


@pytest.mark.parametrize("how", [("earliest", ""), ("latest", ""), ("latest", "swmr")])
def test_a_file_that_is_being_written_loads_as_last_flushed(kernel, tmp_path, how):
    command = [sys.executable, "-c", WRITER, tmp_path / "live.h5", *how]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        for total in "1", "3":
            writer.stdout.readline()
            kernel.run(f'open{total}, _ := tensor.Open("live.h5")')
            assert kernel.value('tensor.MustLoad("live.h5", "x").Sum().Item()') == total
            writer.stdin.write(b"\n")
            writer.stdin.flush()
    write(tmp_path / "live.h5", x=5)  # which a lock of the kernel's would prevent


def test_each_load_sees_the_latest_change(kernel, tmp_path):
    write(tmp_path / "linked.h5", x=h5py.ExternalLink("a.h5", "x"))
    for n, name in enumerate(["a.h5", "a.h5", "linked.h5", "linked.h5"]):
        with h5py.File(tmp_path / "a.h5", "w") as f:
            f.create_dataset("x", data=[n], compression="lzf", chunks=(4,), maxshape=(4,))
        os.utime(tmp_path / "a.h5", (n, n))  # long ago, so that it may be kept open
        assert kernel.value(f'tensor.MustLoad("{name}", "x").Item()') == str(n)
    links = Path(f"/proc/{workers(kernel)[0]}/fd")
    eventually(lambda: all(not os.path.realpath(link).endswith(".h5") for link in links.iterdir()))


def test_an_open_file_is_not_confused_with_its_replacement(kernel, tmp_path):
    write(tmp_path / "a.h5", x=[1.0, 2.0], w=[5.0])
    kernel.run("""f, _ := tensor.Open("a.h5"); f.Shape("x")
        tensor.Savez("a.h5", map[string]*tensor.Tensor{"w": tensor.Ones(99), "x": tensor.Ones(2)})
        x, _ := f.Read("x")""")
    assert kernel.value("x.Sum().Item()") == "3"
    os.kill(*workers(kernel), signal.SIGKILL)
    assert kernel.value('x, _ = f.Read("x"); x.Sum().Item()') == "3"  # which needs no worker
    assert "has been replaced" in kernel.value('_, err := f.Read("w"); err.Error()')


def test_damage_is_an_error(files):
    x = np.arange(3000, dtype="u2").reshape(30, 100) % 7
    wanted = {}

    def spoil(name, phrase, change, **layout):
        with h5py.File(path := files.path(name), "w") as f:
            dataset = f.create_dataset("x", data=x, **layout)
            start = dataset.id.get_chunk_info(0).byte_offset if layout else None
        content = bytearray(path.read_bytes())
        path.write_bytes(change(content, start))
        wanted[path, "x"] = phrase

    def scribble(content, start):
        content[start : start + 12] = b"\xff" * 12
        return content

    def reshape(*shape, limit=True):
        old, new = (np.array(s, "u8").tobytes() for s in (x.shape, shape))
        return lambda content, _: content.replace(old, new, 2 if limit else 1)

    def rechunk(content, _):
        return content.replace(np.uint32([30, 100, 2]).tobytes(), np.uint32([30, 101, 2]).tobytes())

    def cycle(content, _):
        """The chunks' B-tree gets a level, and is its own first child."""
        node = content.index(b"TREE\x01")
        content[node + 5] = 1
        content[node + 56 : node + 64] = np.uint64(node).tobytes()
        return content

    spoil("cut", "truncated", lambda content, _: content[:-100])
    spoil("stub", "truncated", lambda content, _: content[:12])
    spoil("vast", "truncated or corrupt", reshape(1 << 20, 1 << 20))
    spoil("longer", "truncated or corrupt", reshape(31, 100, limit=False), chunks=(7, 9))
    spoil("wider chunks", "corrupt", rechunk, chunks=(30, 100))
    spoil("cycle", "corrupt", cycle, chunks=(7, 9))
    for name, layout in {
        "gzip": {"compression": "gzip"},
        "lzf": {"compression": "lzf"},
        "zstd": hdf5plugin.Zstd(),
        "fletcher32": {"fletcher32": True},
    }.items():
        spoil(name, "corrupt", scribble, **layout)
    for name, stream in {"lzf": b"\x01ab", "gzip": zlib.compress(b"ab")}.items():
        with h5py.File(path := files.path("short", name), "w") as f:
            short = f.create_dataset("x", (1000,), "u1", chunks=(1000,), compression=name)
            short.id.write_direct_chunk((0,), stream)
        wanted[path, "x"] = "corrupt"
    assert_errors(files, wanted)
    files.expect(write(files.path("sound"), x=x), x)
    files.check()


def test_the_worker_outlives_signals_but_not_an_interrupt_or_its_kernel(kernel, tmp_path):
    packed = zlib.compress(noise("u1", 1024, 1024) % 16, 1)
    with h5py.File(tmp_path / "a.h5", "w") as f:
        x = f.create_dataset("x", (2, 1024, 1024), "u1", chunks=(1, 1024, 1024), compression="gzip")
        x.id.write_direct_chunk((0, 0, 0), packed)
    kernel.run('f, _ := tensor.Open("a.h5")')
    [first] = workers(kernel)
    os.killpg(kernel.pid, signal.SIGINT)
    os.kill(first, signal.SIGINT)
    kernel.attempt("0")  # which the signal may still interrupt
    read = '_, err := f.Read("x"); err == nil'
    assert (kernel.value(read), workers(kernel)) == ("true", [first])

    os.kill(first, signal.SIGSTOP)  # as if the disk had stopped answering
    outcome, _ = kernel.interrupt(f'fmt.Println("reading"); {read}')
    assert outcome.error["ename"] == "Interrupted"
    eventually(lambda: not Path(f"/proc/{first}").exists(), TIMEOUT)
    assert (kernel.memstat()["allocated"], kernel.value(read)) == (0, "true")

    [second] = workers(kernel)
    kernel.restart(now=True)
    eventually(lambda: not is_running(second))


@pytest.mark.parametrize(
    ("fault", "phrase"), [("*(volatile int *)0 = 0;", "crashed on it"), ("for (;;);", "endless")]
)
def test_a_library_that_crashes_or_loops_costs_only_the_load(start_kernel, tmp_path, fault, phrase):
    """Which damage does that depends on the release, so this one does it always."""
    (tmp_path / "faulty.c").write_text(f"""
        int H5get_libversion(int *major, int *minor, int *release) {{ *major = 2; return 0; }}
        int H5open(void) {{ {fault} return 0; }}""")
    subprocess.run(["cc", "-shared", "-fPIC", "-olibhdf5.so", "faulty.c"], cwd=tmp_path, check=True)
    write(tmp_path / "a.h5", x=7)
    kernel = start_kernel(GOKERNEL_HDF5_PATH=tmp_path)
    assert phrase in kernel.attempt('tensor.MustLoad("a.h5")').message
    assert not workers(kernel)


def test_the_library_is_found_in_a_wheel_and_its_absence_is_explained(start_kernel, tmp_path):
    kernel = start_kernel(GOKERNEL_HDF5_PATH=tmp_path / "venv")
    write(tmp_path / "a.h5", x=7)
    for cell in 'tensor.MustLoad("a.h5")', 'panic(tensor.Save("b.h5", tensor.Ones(1)))':
        assert "pip install h5py" in kernel.attempt(cell).message

    # As in a wheel, each library has a hash in its name, and only libhdf5 is asked for.
    (wheel := tmp_path / "venv/lib/python3.12/site-packages/h5py.libs").mkdir(parents=True)
    maps = Path("/proc/self/maps").read_text()
    [library] = {Path(p) for p in re.findall(r"/.*/libhdf5(?:-\w+)?\.so.*", maps)}
    if library.parent.name == "h5py.libs":
        shutil.copytree(library.parent, wheel, dirs_exist_ok=True)
    else:
        content = library.read_bytes().replace(b"libsz.so.2\0", b"libs-0.so2\0")
        (wheel / "libhdf5-0123abcd.so.310.5.1").write_bytes(content)
        szip = (library.parent / "libsz.so.2").read_bytes()
        (wheel / "libs-0.so2").write_bytes(szip.replace(b"libsz.so.2\0", b"libs-0.so2\0"))
    assert kernel.value('tensor.MustLoad("a.h5").Item()') == "7"


def test_h5py_reads_what_is_saved(files):
    def read(path):
        with h5py.File(path) as f:
            return np.asarray(f["data"][()])

    arrays = [noise(kind, *shape) for kind in OURS for shape in [(), (0, 2), (3, 4, 5)]]
    assert_saves(files, [*arrays, noise("u2", 900, 1000)], ".HDF5", read)
    files.kernel.run("""all := map[string]*tensor.Tensor{"/λ/b c/x": tensor.Ones(600, 500)}
        for i := range 300 { all[fmt.Sprint("frames/", i)] = tensor.Full(float64(i), i) }
        tensor.Savez("all.h5", all)""")
    with h5py.File(files.folder / "all.h5", "r+") as f:
        f["more"] = np.arange(1000)
        assert f["λ/b c/x"][()].sum() == 600 * 500
        assert all(f[f"frames/{i}"][()].tolist() == [i] * i for i in range(300))
