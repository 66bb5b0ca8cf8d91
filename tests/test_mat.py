"""MAT structs, cells and v7.3 through the kernel, against SciPy and h5py."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from test_files import OURS, Files, noise, saved

h5py = pytest.importorskip("h5py")
scipy_io = pytest.importorskip("scipy.io")

CLASSES = {"float64": "double", "float32": "single", "bool": "logical"}


@pytest.fixture
def files(kernel, tmp_path):
    return Files(kernel, tmp_path)


def save_v73(path, variables):
    """Lay out what savemat takes as MATLAB does with -v7.3."""

    def refer(values):
        stored = (put(refs, f"r{next(counter)}", v).ref for v in values.T.flat)
        return np.array(list(stored), h5py.ref_dtype).reshape(values.T.shape)

    def put(group, name, value):
        if isinstance(value, str):
            kind, group[name] = "char", np.array([[ord(c)] for c in value], "u2")
        elif isinstance(value, dict):
            kind, fields = "struct", group.create_group(name)
            for field, member in value.items():
                put(fields, field, member)
        elif value.dtype.names:
            kind, fields = "struct", group.create_group(name)
            fields.update({field: refer(value[field]) for field in value.dtype.names})
        elif value.dtype == object:
            kind, group[name] = "cell", refer(value)
        else:
            part, data = value.real.dtype, np.ascontiguousarray(value.T)
            kind = CLASSES.get(part.name, part.name)
            if value.size == 0:
                group[name] = np.array(value.shape, "u8")
                group[name].attrs["MATLAB_empty"] = np.uint8(1)
            else:
                stored = {"c": [("real", part), ("imag", part)], "b": "u1"}.get(value.dtype.kind)
                options = {"compression": "lzf"} if value.size > 100 else {}
                group.create_dataset(name, data=data.view(stored or part), **options)
        group[name].attrs["MATLAB_class"] = np.bytes_(kind)
        return group[name]

    with h5py.File(path, "w", userblock_size=512) as f:
        refs, counter = f.create_group("#refs#"), itertools.count()
        for name, value in variables.items():
            put(f, name, value)
    with open(path, "r+b") as f:
        f.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save(path, variables, version):
    if version == "v7.3":
        save_v73(path, variables)
    else:
        scipy_io.savemat(path, variables, do_compression=version == "v7")


def number(n):
    return np.full((1, 1), float(n))


@pytest.mark.parametrize("version", ["v6", "v7", "v7.3"])
def test_members_have_matlabs_names(files, version):
    c, s = np.empty((2, 3), object), np.empty((1, 2), [("x", object), ("y", object)])
    for i, j in np.ndindex(2, 3):
        c[i, j] = number(10 * (i + 1) + j + 1)
    c[0, 0] = {"k": np.array([["text", number(5)]], object)}
    s[0, 0], s[0, 1] = (number(1), np.zeros((0, 3), "f4")), (number(2), "text")
    psf, b = noise("c8", 40, 5, 3), noise("u2", 3, 2)
    variables = {"b": b, "c": c, "calib": {"optics": {"psf": psf}, "who": "me"}, "s": s}
    save(path := files.folder / "a.mat", variables, version)

    names = {"": b, "calib.optics.psf": psf, "calib(1).optics(1,1).psf": psf}
    names |= dict.fromkeys(["c{2,3}", "c{2, 3}", "c{6}", "c{2,3,1}"], number(23))
    names |= {"c{3}": number(12), "c{1}.k{2}": number(5), "s(2).x": number(2)}
    for name, want in (names | {"s(1).y": np.zeros((0, 3), "f4")}).items():
        files.expect(path, want, name)
    files.check()

    wrong = {
        "calib": 'a struct, and only dense numeric arrays can be loaded; name something in it, such as "calib.optics"',  # noqa: E501
        "s(2)": '"s(2).x", "s(2).y"',
        "calib.who": "a char array",
        "s.x": '"s(1).x" (Float64[1 1])',
        "calib.typo": '"calib.optics.psf" (Complex64[40 5 3])',
        "b.x": "there is no array",
        "c(1)": "there is no array",
    } | dict.fromkeys(["c{0}", "c{7}", "c{3,1}", "c{1", "c{x}"], "c has the shape [2 3]")
    for (name, phrase), error in zip(
        wrong.items(), files.load((path, n) for n in wrong), strict=True
    ):
        assert phrase in error, name
    assert files.kernel.value('f, _ := tensor.Open("a.mat"); fmt.Sprint(f.Names())').strip('"') == (
        "[b c{1,1}.k{2} c{2,1} c{1,2} c{2,2} c{1,3} c{2,3} calib.optics.psf s(1).x s(1).y s(2).x]"
    )


def test_files_that_the_release_refused(files):
    folder = Path(__file__).parent / "testdata"
    psf, v73 = files.load(
        [(folder / "struct.mat", "calib.optics.psf"), (folder / "v73.mat", "psf")]
    )
    assert (psf.dtype, psf.shape, psf.sum()) == ("f8", (2, 3), 15)
    np.testing.assert_array_equal(v73, np.arange(6).reshape(2, 3) * (1 + 1j))


def test_v73_types_shapes_and_parts(files):
    shapes = [(1, 1), (1, 3), (0, 3), (130, 270), (4, 1, 3, 5)]
    arrays = {
        f"a{i}": noise(kind, *shape)
        for i, (kind, shape) in enumerate(itertools.product([*OURS, "i1", "u4", "u8"], shapes))
    }
    arrays["stack"] = noise("u2", 150, 110, 140)
    save_v73(path := files.folder / "a.mat", arrays)
    for name, array in arrays.items():
        files.expect(path, array if array.size else array.real, name)  # as MATLAB stores it
    files.kernel.run("""f, _ := tensor.Open("a.mat")
        x, _ := f.Read("stack", tensor.From(1).Step(2), tensor.At(7), tensor.Span(3, 90))
        tensor.Save("part.npy", x)""")
    files.expect(files.folder / "part.npy", arrays["stack"][1::2, 7, 3:90])
    files.check()


def test_v73_that_holds_itself_or_an_object(files):
    save_v73(path := files.folder / "a.mat", {"c": np.array([["a", number(4)]], object)})
    with h5py.File(path, "r+") as f:
        f["c"][0, 0] = f["c"].ref
        f["t"], f["e"] = np.zeros((1, 6), "u4"), f.create_group("#refs#/sparse")
        f["t"].attrs.update(MATLAB_class="table", MATLAB_object_decode=3)
        f["e"].attrs.update(MATLAB_class="double", MATLAB_sparse=3)
    deep, listing = files.load([(path, "c{1}{1}{2}"), (path, "")])
    assert deep == 4
    assert '"c{2}" (Float64[1 1]), "e" (a sparse matrix), "t" (an object)' in listing


def test_scipy_reads_what_is_saved(files):
    shapes = [(), (5,), (0, 2), (3, 4, 5), (400, 1, 350)]
    arrays = [noise(kind, *shape) for kind in OURS for shape in shapes]
    paths, errors = saved(files, arrays, ".mat")
    assert errors == [None] * len(arrays)
    for path, array in zip(paths, arrays, strict=True):
        got = scipy_io.loadmat(path, mat_dtype=array.dtype == bool)["data"]
        np.testing.assert_array_equal(got, np.atleast_2d(array), strict=True)
    files.kernel.run("""x := tensor.Ones(2, 3)
        tensor.Savez("both.mat", map[string]*tensor.Tensor{"x": x, "dual_2": x.Mul(2)})""")
    assert scipy_io.whosmat(files.folder / "both.mat") == [
        (name, (2, 3), "single") for name in ["dual_2", "x"]
    ]
