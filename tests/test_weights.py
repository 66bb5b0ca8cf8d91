"""PyTorch's files and safetensors through the kernel, against the real PyTorch."""

import argparse
import collections
import json
import struct
import warnings
import zipfile

import numpy as np
import pytest
import torch
import twins
from test_files import OURS, Files, noise, open_files, saved
from torch import nn

device = twins.device
both_formats = pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NARROW = [torch.bfloat16, torch.float8_e5m2, torch.float8_e4m3fn]
Pair = collections.namedtuple("Pair", "first second")


class Subclass(torch.Tensor):
    pass


class Slotted:
    __slots__ = ["psf"]

    def __init__(self, psf):
        self.psf = psf


class Payload:
    """What torch.load would run: it makes a file."""

    def __reduce__(self):
        return open, ("ran", "w")


@pytest.fixture
def files(kernel, tmp_path):
    return Files(kernel, tmp_path)


def as_numpy(t):
    if isinstance(t, np.ndarray):
        return t
    t = t.detach().resolve_conj().resolve_neg()
    wider = dict.fromkeys(NARROW, torch.float32) | {torch.complex32: torch.complex64}
    return t.to(wider.get(t.dtype, t.dtype)).numpy()


def expect(files, path, value, named, **options):
    torch.save(value, path, **options)
    for name, t in named.items():
        files.expect(path, as_numpy(t), name)


@both_formats
def test_every_type_and_view(files, zipped):
    kinds = [*OURS, "i1", "u4", "u8", "f2"]
    named = {kind: torch.from_numpy(noise(kind, 3, 4, 5)) for kind in kinds}
    named |= {str(dtype): named["f4"].to(dtype) for dtype in NARROW}
    named["chalf"] = named["c8"].to(torch.complex32)
    named |= {f"{name} view": t.permute(2, 0, 1)[1::2, :, 1:] for name, t in named.items()}
    for dtype in NARROW[1:]:
        every = torch.arange(256).to(torch.uint8)
        named[f"every {dtype}"] = every[~every.view(dtype).float().isnan()].view(dtype)
    x, z = torch.from_numpy(noise("f4", 4, 6, 50, 70)), named["c16"]
    named |= {
        "offset": x[2],
        "transposed": x[1, 2].T,
        "channels last": x.to(memory_format=torch.channels_last),
        "expanded": x[0, 0, :, :1].expand(3, 50, 4),
        "windows": x[0, 0, 0].unfold(0, 5, 2),
        "diagonal": x[3, 5].diagonal(),
        "scalar": x[1, 2, 3, 4],
        "empty": x[:, :0],
        "no storage": torch.empty(0, 3),
        "conjugate": z.conj(),
        "adjoint": named["c8"].mH,
        "negated": z.clone().conj().imag,
    }
    expect(files, files.path("all"), named, named, _use_new_zipfile_serialization=zipped)
    expect(files, files.path("bare"), x, {"": x}, _use_new_zipfile_serialization=zipped)
    files.check()


@both_formats
def test_names_in_a_checkpoint_and_nothing_is_run(files, zipped):
    a, b = torch.rand(2, 3), torch.arange(4)
    layer = nn.Linear(2, 2)
    net = nn.Sequential(layer, nn.Sequential(nn.BatchNorm1d(2), nn.ReLU()), layer)
    net[1].__dict__["parent"] = net
    optimizer = torch.optim.Adam(net.parameters())
    net(a.T).sum().backward()
    optimizer.step()
    noted, tagged = nn.Parameter(a), a.clone()
    noted.note = tagged.note = "kept"
    arrays = {"c": noise("c8", 2, 3), "f": noise(">i2", 2, 3).T, "none": noise("f8", 0, 2)}
    checkpoint = {
        "whole": net,
        "model": net.state_dict(keep_vars=True),
        "optimizer": optimizer.state_dict(),
        "list": [0.5, a, (None, b)],
        "keys": {-7: a, 1 << 40: b, 0.5: a, (1, "x"): b, True: b, "λ": a},
        "objects": [argparse.Namespace(lr=1e-3, psf=a), Pair(a, b), Slotted(b)],
        "queue": collections.deque([b]),
        "wrapped": collections.defaultdict(list, a=noted, b=tagged, c=b.as_subclass(Subclass)),
        "numpy": arrays | {"text": np.array(["a"]), "scalar": np.float32(1)},
        "others": [Payload(), {1, 2}, frozenset([3]), b"\xff", bytearray(2), 1 << 80, 1j],
        "torch": [torch.device("cuda"), torch.float16, a.shape],
    }
    named = {f"{key}.{n}": t for key in ["whole", "model"] for n, t in net.state_dict().items()}
    named |= {f"numpy.{name}": array for name, array in arrays.items()}
    named["optimizer.state.0.exp_avg"] = optimizer.state[layer.weight]["exp_avg"]
    named |= dict.fromkeys(["list.1", "keys.-7", "keys.0.5", "keys.λ", "objects.0.psf"], a)
    named |= dict.fromkeys(["objects.1.0", "wrapped.a", "wrapped.b"], a)
    named |= dict.fromkeys(["list.2.1", f"keys.{1 << 40}", "keys.(1, 'x')", "keys.True"], b)
    named |= dict.fromkeys(["objects.1.1", "objects.2.psf", "queue.0", "wrapped.c"], b)
    for protocol in range(2, 6):
        options = {"pickle_protocol": protocol, "_use_new_zipfile_serialization": zipped}
        expect(files, files.path(protocol), checkpoint, named, **options)
    files.check()
    assert not (files.folder / "ran").exists()


def test_files_as_they_are_passed_around(files, on_gpu, monkeypatch):
    x = torch.rand(5, 7)
    value, named = {"epoch": 3, "x": x, "row": x[3]}, {"x": x, "row": x[3]}
    expect(files, files.path("a long name " * 15), value, named)
    expect(files, files.path("one"), {"epoch": 3, "x": x}, {"": x})

    with monkeypatch.context() as patch:
        patch.setattr(torch.utils.serialization.config.save, "compute_crc32", False)
        expect(files, files.path("no checksums"), value, named)

    with monkeypatch.context() as patch:
        if not on_gpu:  # only this tag tells the device
            patch.setattr(torch.serialization, "location_tag", lambda _: "cuda:0")
        for zipped in [True, False]:
            path = files.path("cuda", zipped)
            torch.save(x.cuda() if on_gpu else x, path, _use_new_zipfile_serialization=zipped)
            assert b"cuda:0" in path.read_bytes()
            files.expect(path, x.numpy())

    torch.save(value, files.path("first"))
    with (
        zipfile.ZipFile(files.path("first")) as first,
        zipfile.ZipFile(files.path("again"), "w", zipfile.ZIP_DEFLATED) as again,
    ):
        again.mkdir("first")
        for name in reversed(first.namelist()):
            again.writestr(name, first.read(name))
    for name, t in named.items():
        files.expect(files.path("again"), t.numpy(), name)
    files.check()


@both_formats
def test_what_is_not_dense_is_explained_and_spares_the_rest(files, zipped):
    x = torch.eye(3)
    odd = {
        "a sparse tensor": x.to_sparse(),
        "sparse tensor": x.to_sparse_csr(),
        "a quantised tensor": torch.quantize_per_tensor(x, 0.1, 0, torch.qint8),
        "a nested tensor": torch.nested.nested_tensor([x, x[:1]]),
        "a tensor on the meta device": x.to("meta"),
    }
    value = dict(enumerate(odd.values())) | {"x": x}
    expect(files, files.path("odd"), value, {"": x}, _use_new_zipfile_serialization=zipped)
    files.check()
    errors = files.load((files.path("odd"), i) for i in range(len(odd)))
    for what, error in zip(odd, errors, strict=True):
        assert f"{what}, and only dense numeric arrays can be loaded" in error


def test_damaged_files_and_programs_are_explained_and_hold_nothing(files):
    folder, x = files.folder, torch.rand(100, 100)
    with warnings.catch_warnings(action="ignore"):
        torch.jit.trace(nn.Linear(2, 2), torch.ones(2)).save(folder / "script.pt")
    torch.save(x, folder / "new.pt")
    torch.save(x, folder / "old.pt", _use_new_zipfile_serialization=False)
    torch.save(torch.ones(1).expand(1 << 20, 1 << 20), folder / "vast.pt")
    new, old = bytearray((folder / "new.pt").read_bytes()), (folder / "old.pt").read_bytes()
    (folder / "new.pt").write_bytes(new[:20000])
    (folder / "old.pt").write_bytes(old[:20000])
    (folder / "empty.pt").touch()
    new[20000] ^= 1
    (folder / "flipped.pt").write_bytes(new)
    causes = {
        "script.pt": "it is a TorchScript program",
        "new.pt": "truncated or corrupt: the directory at the end of a PyTorch file",
        "old.pt": "truncated or corrupt: a tensor's data needs 40000 bytes",
        "empty.pt": "the file is empty",
        "flipped.pt": "a checksum is wrong",
        "vast.pt": "out of memory",
    }
    for cause, error in zip(causes.values(), files.load((n, "") for n in causes), strict=True):
        assert cause in error
    state = files.kernel.memstat()
    assert (state["allocated"], state["host"], state["parked"]) == (0, 0, 0)


def test_an_interrupt_ends_a_long_load(kernel, tmp_path):
    # The file has one element, so no read is there to notice the interrupt.
    torch.save(torch.ones(1).to(torch.float8_e5m2).expand(1 << 28), tmp_path / "slow.pt")
    kernel.run("""
        var x *tensor.Tensor
        go func() {
            for gpumem.Peak() < 1<<30 {
                time.Sleep(time.Millisecond)
            }
            self, _ := os.FindProcess(os.Getpid())
            self.Signal(os.Interrupt)
        }()
    """)
    outcome = kernel.attempt('x, _ = tensor.Load("slow.pt")')
    assert (outcome.error["ename"], kernel.value("x == nil")) == ("Interrupted", "true")
    assert not open_files(kernel, tmp_path)
    assert kernel.memstat()["allocated"] == 0


def read_safetensors(path):
    """Read as the format's specification says, and check that the arrays are aligned."""
    codes = {"BOOL": "?", "U8": "u1", "I16": "i2", "U16": "u2", "I32": "i4", "I64": "i8"}
    codes |= {"F32": "f4", "F64": "f8", "C64": "c8"}
    content = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", content)[0]
    arrays = {}
    for name, entry in json.loads(content[8:start]).items():
        begin, end = (start + offset for offset in entry["data_offsets"])
        array = np.frombuffer(content[begin:end], codes[entry["dtype"]])
        assert begin % array.itemsize == 0
        arrays[name] = array.reshape(entry["shape"])
    assert start + sum(array.nbytes for array in arrays.values()) == len(content)
    return arrays


def test_safetensors_that_are_saved(files):
    arrays = [noise(kind, *shape) for kind in OURS[:-1] for shape in [(), (0, 2), (3, 4, 5)]]
    paths, errors = saved(files, [*arrays, noise("c16", 2)], ".safetensors")
    assert "no type for Complex128" in errors.pop() and not paths.pop().exists()
    assert errors == [None] * len(arrays)
    for path, array in zip(paths, arrays, strict=True):
        np.testing.assert_array_equal(read_safetensors(path)["arr_0"], array, strict=True)
        files.expect(path, array)
    files.check()


@both_formats
def test_a_trained_model_passes_from_pytorch_and_back(kernel, device, tmp_path, zipped):
    def make():
        return nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Conv2d(4, 1, 3))

    model, x = make().to(device), torch.rand(2, 1, 9, 8, device=device)
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    model(x).square().sum().backward()
    optimizer.step()
    want = model.eval()(x).detach().cpu()
    weights = nn.DataParallel(model).state_dict()
    checkpoint = {"epoch": 1, "state_dict": weights, "optimizer": optimizer.state_dict()}
    for name, value in {"run.pth": checkpoint, "whole.pt": model, "x.pt": x}.items():
        torch.save(value, name, _use_new_zipfile_serialization=zipped)

    kernel.run("""
        func newNet() nn.Sequence {
            return nn.Sequential(
                nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Conv2d(4, 1, 3))
        }
        a, b, c := newNet(), newNet(), newNet()
        x, err := tensor.Load("x.pt")
        must(err)
        must(nn.Load("whole.pt", a))
        must(nn.LoadPrefix("run.pth", b, "state_dict.module."))
        must(nn.LoadRenamed("run.pth", c, func(name string) string {
            _, rest, _ := strings.Cut(name, "module.")
            return rest
        }))
        must(tensor.Savez("y.safetensors", map[string]*tensor.Tensor{
            "a": a.Forward(x), "b": b.Forward(x), "c": c.Forward(x), "odd": tensor.Uint8.Ones(3)}))
        must(nn.Save("back.safetensors", a))
    """)
    outputs = read_safetensors(tmp_path / "y.safetensors")
    for name in "abc":
        np.testing.assert_allclose(outputs[name], want, atol=1e-5)
    error = kernel.run('fmt.Println(nn.Load("run.pth", a))').stdout
    assert 'use nn.LoadPrefix(path, model, "state_dict.module.")' in error

    back, arrays = make(), read_safetensors(tmp_path / "back.safetensors")
    back.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    np.testing.assert_allclose(back.eval()(x.cpu()).detach(), want, atol=1e-5)


def test_the_published_dncnn_denoises_as_in_pytorch(kernel, device, data):
    path = data / "containers/torch/dncnn_25.pth"
    layers = [nn.Conv2d(1, 64, 3, padding=1), nn.ReLU()]
    for _ in range(15):
        layers += [nn.Conv2d(64, 64, 3, padding=1), nn.ReLU()]
    twin = nn.ModuleDict({"model": nn.Sequential(*layers, nn.Conv2d(64, 1, 3, padding=1))})
    twin.load_state_dict(torch.load(path, weights_only=True))
    clean = torch.linspace(0.2, 0.8, 24).expand(1, 1, 24, 24)
    noisy = clean + 25 / 255 * torch.randn(clean.shape)
    torch.save(noisy, "noisy.pt")
    kernel.run(f"""
        net := nn.Sequential(nn.Conv2d(1, 64, 3, nn.Padding(1)), nn.ReLU())
        for range 15 {{
            net = append(net, nn.Conv2d(64, 64, 3, nn.Padding(1)), nn.ReLU())
        }}
        net = append(net, nn.Conv2d(64, 1, 3, nn.Padding(1)))
        must(nn.LoadPrefix(`{path}`, net, "model."))
        noisy, err := tensor.Load("noisy.pt")
        must(err)
        must(tensor.Save("denoised.npy", noisy.Sub(net.Forward(noisy))))
    """)
    denoised = np.load("denoised.npy")
    np.testing.assert_allclose(denoised, (noisy - twin["model"](noisy)).detach(), atol=1e-5)
    assert np.std(denoised - clean.numpy()) < 25 / 255 / 4
