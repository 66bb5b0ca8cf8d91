"""Passing arrays between a kernel and a PyTorch twin of its model."""

import numpy as np
import pytest
import torch

FILES = """
    func must(err error) { if err != nil { panic(err) } }
    func load(name string) *tensor.Tensor {
        t, err := tensor.Load("given.npz", name)
        must(err)
        return t
    }"""


@pytest.fixture
def device(kernel, on_gpu, monkeypatch, tmp_path):
    """PyTorch's name for the device of a kernel that can read and write in the current folder."""
    kernel.run(FILES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    torch.manual_seed(0)
    return "cuda" if on_gpu else "cpu"


def save(path, tensors):
    np.savez(path, **{name: t.detach().cpu().numpy() for name, t in tensors.items()})


def assert_file_has(path, tensors, tolerance, what):
    wanted = {name: t for name, t in tensors.items() if "num_batches" not in name}
    with np.load(path) as got:
        assert set(got) == set(wanted), what
        for name, t in wanted.items():
            want = t.detach().cpu().numpy()
            scale = tolerance * max(np.abs(want).max(), 1)
            np.testing.assert_allclose(
                got[name], want, 0, scale, err_msg=f"{what}: {name}", strict=True
            )
