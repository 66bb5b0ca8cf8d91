"""End-to-end tests of the installed kernel, on the device that it picks.

GOKERNEL_BINARY names another binary than bin/gokernel, and GOKERNEL_DATA another folder of
measurements than ../shared/data. With GOKERNEL_DEVICE=cuda, tests that need a GPU fail without
one; otherwise they skip.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from client import Kernel

ROOT = Path(__file__).resolve().parent.parent
# Few tests that take long. Side by side with others, they must not be the last to start.
LONG = "test_lab.py", "test_install.py", "test_notebooks.py", "test_server.py", "test_slurm.py"


def pytest_configure():
    hidden = str(ROOT / "tests" / "hidden")
    sys.path.insert(0, hidden)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [hidden, os.getenv("PYTHONPATH")]))


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONG)


@pytest.fixture(scope="session")
def binary():
    return Path(os.environ.get("GOKERNEL_BINARY", ROOT / "bin" / "gokernel")).resolve()


@pytest.fixture(scope="session", autouse=True)
def installed(binary, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("a prefix")
    subprocess.run([binary, "install", "--prefix", prefix], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(prefix / "share" / "jupyter"))
        patch.setenv("XDG_CACHE_HOME", str(prefix / "cache"))
        yield


@pytest.fixture
def start_kernel(tmp_path):
    """Start kernels in an empty folder. Keywords set environment variables, or unset with None.

    The options are KernelManager's.
    """
    started = []

    def start(options=(), **variables):
        env = {k: str(v) for k, v in (os.environ | variables).items() if v is not None}
        started.append(Kernel(env, cwd=tmp_path, **dict(options)))
        return started[-1]

    yield start
    for kernel in started:
        kernel.close()


@pytest.fixture
def kernel(start_kernel):
    return start_kernel()


@pytest.fixture
def on_gpu(kernel):
    return kernel.memstat()["device"] != "cpu"


@pytest.fixture
def gpu(kernel, on_gpu):
    """A kernel on a GPU."""
    if not on_gpu:
        pytest.skip("there is no GPU")
    return kernel


@pytest.fixture
def side(on_gpu):
    """The side of a large square Float32 tensor: 1 GiB on a GPU, and 16 MiB on the CPU."""
    return 16384 if on_gpu else 2048


@pytest.fixture
def data():
    folder = Path(os.environ.get("GOKERNEL_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        pytest.skip(f"there is no ../shared: the measurements are not in {folder}")
    return folder
