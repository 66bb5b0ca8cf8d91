"""Installing as a user does: from a clone of the last commit, and from its archive."""

import hashlib
import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from batch_files import printed, read_notebook
from client import TIMEOUT

ROOT = Path(__file__).resolve().parent.parent
BUILD_TIMEOUT = 1800
# As it is before the fixtures empty the cache folder, which would make Go build everything again.
BUILD_ENV = dict(os.environ)


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, timeout=BUILD_TIMEOUT, **options)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    if not (ROOT / ".git").exists() or not all(map(shutil.which, ("git", "go", "make"))):
        pytest.skip("this needs a git checkout, Go and make")
    if not any(map(shutil.which, ("micromamba", "conda"))):
        pytest.skip("make dist needs micromamba or conda")
    folder = tmp_path_factory.mktemp("source") / "my clone"
    output_of("git", "clone", "--quiet", ROOT.as_uri(), folder)
    (folder / "notebooks" / "private.npy").touch()
    output_of("make", "build", "dist", cwd=folder, env=BUILD_ENV)
    return folder


@pytest.fixture(scope="module")
def archive(clone):
    (path,) = (clone / "dist").glob("*.tar.gz")
    return path


@pytest.fixture
def unpacked(archive, tmp_path):
    (tmp_path / "my downloads").mkdir()
    output_of("tar", "xzf", archive, cwd=tmp_path / "my downloads")
    (folder,) = (tmp_path / "my downloads").iterdir()
    return folder


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    """Become a new user with no Go on PATH. Return the folder of that user's kernels."""
    home = tmp_path / "my home"
    home.mkdir()
    for name in ("JUPYTER_PATH", "JUPYTER_DATA_DIR", "XDG_DATA_HOME", "GOROOT", "GOPATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
    without_go = (folder for folder in os.get_exec_path() if not shutil.which("go", path=folder))
    monkeypatch.setenv("PATH", os.pathsep.join(without_go))
    monkeypatch.chdir(home)
    return home / ".local" / "share" / "jupyter" / "kernels"


def residual(notebook):
    (text,) = (printed(cell) for cell in notebook.cells if "relative residual" in cell.source)
    return float(text.split()[-1])


def run_fista_in_jupyter(path):
    nbclient = pytest.importorskip("nbclient")
    return nbclient.execute(read_notebook(path), timeout=TIMEOUT)


def test_the_archive_holds_one_binary_and_its_papers(archive):
    with tarfile.open(archive) as tar:
        files = {m.name.partition("/")[2]: m for m in tar.getmembers() if m.isfile()}
    assert [name for name, member in files.items() if member.mode & 0o111] == ["gokernel"]
    assert files.keys() >= {
        *("LICENSE", "THIRD_PARTY_NOTICES.txt", "README.md", "docs/install.md"),
        *("notebooks/lensless_fista.ipynb", "examples/slurm/sweep.sbatch"),
    }
    assert "notebooks/private.npy" not in files
    listed = Path(f"{archive}.sha256").read_text().split()
    assert listed == [hashlib.sha256(archive.read_bytes()).hexdigest(), archive.name]


def test_the_notices_cover_what_the_binary_says_it_holds(unpacked):
    notices = (unpacked / "THIRD_PARTY_NOTICES.txt").read_text()
    rows = map(str.split, output_of("go", "version", "-m", unpacked / "gokernel").splitlines())
    modules = [f"{row[1]} {row[2]}" for row in rows if row[0] == "dep"]
    assert len(modules) > 10
    assert [module for module in modules if f"\n{module}\n" not in notices] == []
    for due in ("The Go runtime", "SIL OPEN FONT LICENSE", "Bigelow & Holmes", "FreeType Team"):
        assert due in notices


def test_the_archives_binary_runs_on_glibc_2_28(clone, unpacked, kernels):
    libraries = clone / ".tools/sysroot/x86_64-conda-linux-gnu/sysroot/lib64"
    loader = libraries / "ld-2.28.so"
    command = [loader, "--inhibit-cache", "--library-path", libraries, unpacked / "gokernel"]
    loaded = output_of(loader, "--list", *command[1:]).splitlines()
    assert [line for line in loaded if "=>" in line and str(libraries) not in line] == []
    env = os.environ | {"LD_BIND_NOW": "1", "GOKERNEL_DEVICE": "cpu"}
    assert "so did a convolution" in output_of(*command, "doctor", env=env)


def test_the_version_names_the_commit(clone, archive, unpacked):
    told = output_of(unpacked / "gokernel", "version")
    assert output_of(unpacked / "gokernel", "--version") == told
    assert archive.name.startswith(f"gokernel-{told.split()[1]}-linux-")
    assert f"commit {output_of('git', 'rev-parse', 'HEAD', cwd=clone)[:12]}" in told


def test_the_archives_kernel_outlives_the_unpacked_folder(unpacked, kernels):
    output_of(unpacked / "gokernel", "install")
    notebook = Path(shutil.copy(unpacked / "notebooks" / "lensless_fista.ipynb", "fista.ipynb"))
    shutil.rmtree(unpacked)

    assert residual(run_fista_in_jupyter(notebook)) < 0.02
    output_of(kernels / "gokernel" / "gokernel", "run", notebook)
    assert residual(read_notebook(Path("fista.out.ipynb"))) < 0.02


def test_a_clones_kernel_outlives_the_clones_place(clone, kernels):
    output_of(clone / "bin" / "gokernel", "install")
    moved = clone.rename(clone.with_name("moved"))
    try:
        assert residual(run_fista_in_jupyter(moved / "notebooks" / "lensless_fista.ipynb")) < 0.02
    finally:
        moved.rename(clone)


def test_upgrading_spares_a_running_kernel_and_uninstall_removes_only_ours(
    clone, unpacked, kernels, start_kernel
):
    old, new = clone / "bin" / "gokernel", unpacked / "gokernel"
    assert old.read_bytes() != new.read_bytes()  # the archive's has no debugging symbols
    theirs = [kernels / "python3" / "kernel.json", kernels / "gokernel" / "notes.txt"]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({"argv": ["python"], "display_name": "P", "language": "python"}))

    output_of(old, "install")
    running = start_kernel()
    running.run("x := 6")
    output_of(new, "install")
    assert running.value("x * 7") == "42"
    assert Path(f"/proc/{running.pid}/exe").read_bytes() == old.read_bytes()
    assert Path(f"/proc/{start_kernel().pid}/exe").read_bytes() == new.read_bytes()

    output_of(kernels / "gokernel" / "gokernel", "uninstall")
    assert {path for path in kernels.rglob("*") if path.is_file()} == set(theirs)


def test_an_empty_prefix_does_not_mean_the_users_folder(binary, kernels):
    refused = subprocess.run([binary, "install", "--prefix", ""], capture_output=True, text=True)
    assert (refused.returncode, kernels.exists()) == (2, False)
    assert "want a path" in refused.stderr
