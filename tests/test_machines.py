"""Other labs' cards, drivers and libraries: a fake driver and NVML, with the real NVRTC 12 and 13.

A library is written "cublas 12.4", and cuDNN with its CUDA, as "cudnn 9.10 12".
"""

import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from client import MIB

ROOT = Path(__file__).resolve().parent.parent
FAKES = ROOT / "tests" / "fakes"
NVRTC = {"12.0": ROOT / ".tools/cuda12/lib", "13.0": ROOT / ".tools/test/lib"}
CUDA_12 = ["nvrtc 12.0", "cufft 11.0", "cublas 12.0", "cusolver 11.4"]
CUDA_13 = ["nvrtc 13.0", "cufft 12.0", "cublas 13.0", "cusolver 12.0"]
DRIVER_535, DRIVER_570, DRIVER_580 = 12020, 12080, 13000
USES = {
    "NVRTC": "x.Add(1).Sum().Item()",
    "cuFFT": "x.FFT().Real().Sum().Item()",
    "cuBLAS": "x.MatMul(x).Sum().Item()",
    "cuDNN": "nn.Conv2d(1, 1, 1).Forward(x.Reshape(1, 1, 2, 2)).Sum().Item()",
}
MATRIX = "x := tensor.FromSlice([]float32{1, 2, 3, 4}, 2, 2)"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Compile a fake library, once, and return its path."""
    known = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True)
    if re.search(r"libnvrtc|libcudnn|libcuda\.", known) or Path("/usr/local/cuda").exists():
        pytest.skip("this machine's own CUDA would be found")
    if not all(any(folder.glob("libnvrtc.so.*")) for folder in NVRTC.values()):
        pytest.skip("NVRTC 12 and 13 are not installed")

    @functools.cache
    def build(source, name, *flags):
        path = tmp_path_factory.mktemp("fake") / name
        command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{name}", *flags, "-o", path]
        subprocess.run([*command, FAKES / source], check=True)
        return path

    return build


class Machine:
    """A computer with a conda environment, a virtual one and a folder on the loader's path."""

    def __init__(self, root, build, binary, start_kernel):
        self.root, self.build, self.binary, self.start_kernel = root, build, binary, start_kernel
        self.log = root / "log"
        for folder in ("system", "conda/conda-meta", "my venv/bin"):
            (root / folder).mkdir(parents=True)
        for file in ("log", "my venv/bin/python3"):
            (root / file).touch()
        for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
            (root / "system" / name).symlink_to(build("driver.c", "libcuda.so.1"))
        ours = ("GOKERNEL_", "CUDA_", "CONDA_", "VIRTUAL_ENV")
        self.variables = {name: None for name in os.environ if name.startswith(ours)}
        self.set(HOME=root, XDG_CACHE_HOME=root, PATH="/nowhere", LD_LIBRARY_PATH=root / "system")
        self.set(FAKE_CUDA=DRIVER_580, FAKE_CARDS=90, FAKE_LOG=self.log)

    def set(self, **variables):
        self.variables |= variables

    def install(self, place, libraries):
        for library in libraries:
            name, version, *cuda = library.split()
            wheel = f"my venv/lib/python3.12/site-packages/nvidia/{name}/lib"
            folder = self.root / {"system": "system", "conda": "conda/lib", "venv": wheel}[place]
            folder.mkdir(parents=True, exist_ok=True)
            if name == "nvrtc":
                for file in NVRTC[version].glob("libnvrtc*.so.*"):
                    (folder / file.name).symlink_to(file)
                continue
            file = f"lib{name}{'_graph' if cuda else ''}.so.{version.split('.')[0]}"
            flags = [f"-DGETTER={name}GetProperty", f"-DVERSION={version.replace('.', ',')}"]
            (folder / file).unlink(missing_ok=True)  # as an upgrade does
            shutil.copy(
                self.build("toolkit.c", file, *flags, *(f"-DCUDA={c}" for c in cuda)), folder
            )

    def activate(self, place):
        if place == "conda":
            self.set(CONDA_PREFIX=self.root / "conda")
        elif place == "venv":
            self.set(VIRTUAL_ENV=self.root / "my venv")

    def gokernel(self, *arguments):
        env = {k: str(v) for k, v in (os.environ | self.variables).items() if v is not None}
        done = subprocess.run([self.binary, *arguments], env=env, text=True, capture_output=True)
        return done.stdout

    def kernel(self):
        return self.start_kernel(**self.variables)

    def logged(self, kind):
        return set(re.findall(rf"^{kind} (.*)", self.log.read_text(), re.MULTILINE))


@pytest.fixture
def machine(tmp_path, build, binary, start_kernel):
    return Machine(tmp_path, build, binary, start_kernel)


def command_in(text):
    found = re.search(r"^ +(.* install .*)", text, re.MULTILINE)
    return found and found[1]


def libraries_in(report):
    """Return the version and the path of each library that the doctor has found."""
    found = re.findall(r"^(NVRTC|cu[A-Z]+) +([\d.]+), (.*)", report, re.MULTILINE)
    return {name: (version, Path(path)) for name, version, path in found}


def mapped(kernel):
    maps = Path(f"/proc/{kernel.pid}/maps").read_text()
    return set(map(Path, re.findall(r"/.*/lib(?:nvrtc|cufft|cublas|cudnn_graph)\.so.*", maps)))


PIP = "'ROOT/my venv/bin/python3' -m pip install "
CONDA = "conda install -p ROOT/conda -c conda-forge "

# The card, the driver, and what is installed where; then the versions of NVRTC, cuFFT, cuBLAS and
# cuDNN that are chosen, what kernels are compiled for, and the command that is advised.
MACHINES = {
    "H100 with both CUDAs": (
        *(90, DRIVER_580, {"system": [*CUDA_12, *CUDA_13, "cudnn 9.13 13"]}),
        *("13.0 12.0 13.0 9.13", "sm_90", None),
    ),
    "H100 with CUDA 12 in the active environment": (
        *(90, DRIVER_580, {"system": CUDA_13, "conda": CUDA_12}),
        *("12.0 11.0 12.0 -", "sm_90", CONDA + "libcudnn=9 cuda-version=12"),
    ),
    "A100 on driver 535 with two cuDNNs": (
        80,
        DRIVER_535,
        {"venv": [*CUDA_13, "cudnn 9.13 13"], "system": [*CUDA_12, "cudnn 9.10 12"]},
        *("12.0 11.0 12.0 9.10", "sm_80", None),
    ),
    "RTX 3090 with nothing": (
        *(86, DRIVER_580, {}, "- - - -", None),
        "python3 -m pip install --user 'nvidia-cuda-nvrtc==13.*' 'nvidia-cufft==12.*' "
        "'nvidia-cublas==13.*' 'nvidia-cudnn-cu13==9.*' 'nvidia-cusolver==12.*'",
    ),
    "GTX 1060 with CUDA 13": (
        *(61, DRIVER_580, {"venv": [*CUDA_13, "cudnn 9.13 13"]}, "- - - -", None),
        PIP + "'nvidia-cuda-nvrtc-cu12==12.*' 'nvidia-cufft-cu12==11.*' "
        "'nvidia-cublas-cu12==12.*' 'nvidia-cudnn-cu12>=9,<9.11' 'nvidia-cusolver-cu12==11.*'",
    ),
    "GTX 1060 with both CUDAs": (
        61,
        DRIVER_580,
        {"conda": [*CUDA_13, "cudnn 9.13 12"], "system": [*CUDA_12, "cudnn 9.10 12"]},
        *("12.0 11.0 12.0 9.10", "sm_61", None),
    ),
    "V100 with a late cuDNN": (
        *(70, DRIVER_580, {"conda": [*CUDA_12, "cudnn 9.13 12"]}),
        *("12.0 11.0 12.0 -", "sm_70", CONDA + "'libcudnn>=9,<9.11' cuda-version=12"),
    ),
    "RTX 5090 with an old CUDA in the active environment": (
        120,
        DRIVER_580,
        {"conda": [*CUDA_12, "cudnn 9.1 12"], "system": [*CUDA_13, "cudnn 9.13 13"]},
        *("13.0 12.0 13.0 9.13", "sm_120", None),
    ),
    "RTX 5090 on driver 570 with an old NVRTC": (
        120,
        DRIVER_570,
        {"venv": CUDA_12, "system": ["cufft 11.3.3", "cublas 12.8", "cudnn 9.10 12"]},
        *("12.0 11.3.3 12.8 9.10", "compute_90"),
        PIP + "'nvidia-cuda-nvrtc-cu12>=12.8,<13' 'nvidia-cusolver-cu12>=11.7.2,<12'",
    ),
}


@pytest.mark.parametrize("name", MACHINES)
def test_the_doctor_and_the_notebook_choose_for_the_card_and_the_driver(machine, name):
    card, driver, installed, versions, architecture, advice = MACHINES[name]
    machine.set(FAKE_CARDS=card, FAKE_CUDA=driver)
    for place, libraries in installed.items():
        machine.install(place, libraries)
        machine.activate(place)
    advice = advice and advice.replace("ROOT", str(machine.root))

    kernel = machine.kernel()
    kernel.run(MATRIX)
    errors = {library: kernel.attempt(code).error for library, code in USES.items()}
    assert machine.logged("module") == {architecture} - {None}

    report = machine.gokernel("doctor")
    chosen = libraries_in(report)
    assert bool(chosen.pop("cuSOLVER", None)) == ("cuBLAS" in chosen)
    assert " ".join(chosen.get(library, "-")[0] for library in USES) == versions, report
    assert command_in(report) == advice
    assert (f"compiled for {architecture}\n" in report) == bool(architecture)

    for library in USES.keys() - chosen.keys():
        assert errors[library]["ename"] == "MissingLibrary"
        assert command_in(errors[library]["evalue"]) == advice
    assert architecture is None or errors["NVRTC"] is None
    losers = mapped(kernel) - {path.resolve() for _, path in chosen.values()}
    assert len(mapped(kernel) - losers) == len(chosen)
    assert all("cudnn" in path.name and "cuDNN" not in chosen for path in losers)


def test_without_cusolver_the_host_factorises_after_one_note(machine):
    machine.install("system", [*CUDA_13[:3], "cudnn 9.13 13"])
    machine.activate("conda")
    kernel = machine.kernel()
    kernel.run("a := tensor.FromSlice([]float64{4, 0, 0, 16}, 2, 2)")
    kernel.run("%%estimate\na.SVD()")
    first, second = (kernel.run(f"fmt.Print(a.{f}.Float64s())") for f in ("Cholesky()", "Solve(a)"))
    assert (first.stdout, second.stdout, second.stderr) == ("[2 0 0 4]", "[1 0 0 1]", "")
    assert first.stderr.startswith("Note: factorisations run on the host")
    advice = CONDA.replace("ROOT", str(machine.root)) + "libcusolver=12 cuda-version=13"
    assert command_in(first.stderr) == command_in(machine.gokernel("doctor")) == advice


def test_a_copy_that_is_passed_over_is_named_with_the_reason(machine):
    machine.set(FAKE_CARDS=70)
    machine.install("system", [*CUDA_12[:2], "cublas 13.0", "cudnn 9.13 12"])
    report = machine.gokernel("doctor")
    assert "system/libcublas.so.13 is for CUDA 13, which has dropped this card (sm_70)" in report
    assert "system/libcudnn_graph.so.9 is cuDNN 9.13, and 9.11 dropped this card" in report


def test_a_damaged_copy_gives_way_and_no_child_is_started_without_need(machine):
    machine.install("system", [*CUDA_13, "cudnn 9.13 13"])
    machine.install("conda", CUDA_13[1:])
    machine.activate("conda")
    (machine.root / "conda/lib/libnvrtc.so.13").write_text("half a download")
    kernel = machine.kernel()
    kernel.run(MATRIX)
    for code in USES.values():
        kernel.attempt(code)
    assert len(mapped(kernel)) == 4
    assert machine.logged("process") == {str(kernel.pid)}


@pytest.mark.parametrize("place", ["system", "conda"])
def test_replacing_a_cudnn_that_has_been_loaded_asks_for_a_restart(machine, place):
    machine.set(FAKE_CARDS=70)
    machine.install("system", [*CUDA_12, "cudnn 9.13 12"])
    machine.activate("conda")
    kernel = machine.kernel()
    assert "MissingLibrary" in kernel.attempt(f"{MATRIX}\n{USES['cuDNN']}").message
    machine.install(place, ["cudnn 9.10 12"])
    assert "Restart the kernel" in kernel.attempt(USES["cuDNN"]).message


def test_the_doctor_looks_where_the_installed_kernel_does(machine):
    machine.install("venv", CUDA_13[:2])
    machine.install("conda", CUDA_13[2:])
    machine.set(JUPYTER_PATH=None, JUPYTER_DATA_DIR=machine.root / "jupyter")
    machine.activate("venv")
    machine.gokernel("install")
    machine.set(VIRTUAL_ENV=None)
    path = machine.root / "jupyter/kernels/gokernel/kernel.json"
    spec = json.loads(path.read_text())
    spec["env"]["LD_LIBRARY_PATH"] = "${LD_LIBRARY_PATH}:$HOME/conda/lib"
    path.write_text(json.dumps(spec))

    assert list(libraries_in(machine.gokernel("doctor"))) == [*list(USES)[:3], "cuSOLVER"]
    assert libraries_in(machine.gokernel("doctor", "--here")) == {}


def test_ptx_can_be_asked_for_and_is_cached_apart(machine):
    machine.install("system", CUDA_13)
    machine.gokernel("doctor")
    machine.set(GOKERNEL_PTX="compute_80")
    machine.gokernel("doctor")
    assert machine.logged("module") == {"sm_90", "compute_80"}
    for setting, complaint in [("80", "such as compute_80"), ("compute_50", "nothing as old as")]:
        machine.set(GOKERNEL_PTX=setting)
        assert re.search(f"FAILED: .*{complaint}", machine.gokernel("doctor"))


@pytest.mark.parametrize("mig", [0, 1])
def test_every_other_process_is_listed_without_the_calls_that_driver_535_breaks(machine, mig):
    machine.set(FAKE_CUDA=DRIVER_535, FAKE_OTHERS=40, FAKE_MIG=mig, LD_BIND_NOW=1)
    listed = {
        process["pid"]: process["bytes"] for process in machine.kernel().memstat()["processes"]
    }
    assert listed == {5000000 + i: (i + 1) * MIB for i in range(40)} | {6000000: MIB}


def test_a_card_is_not_overfilled_even_if_the_driver_would_allow_it(machine):
    machine.install("system", CUDA_13)
    kernel = machine.kernel()
    kernel.run("%spill off\nx := tensor.Ones(150 << 20)\nx = nil\nx = tensor.Ones(200 << 20)")
    assert kernel.figures() == (800 * MIB, 800 * MIB)
    assert "OutOfMemory" in kernel.attempt("y := tensor.Ones(100 << 20)").message


def test_a_taken_card_names_the_free_ones(machine):
    machine.set(FAKE_CARDS="90 90 90", FAKE_TAKEN=2)
    kernel = machine.kernel()
    assert re.search("exclusive mode.* Free now: cuda:2\\.", kernel.attempt(MATRIX).message)
    assert re.search("cuda:1 +Fake at 0000:80:00.0", kernel.run("%device").stdout)
    kernel.run(f"%device cuda:2\n{MATRIX}")


def test_a_reset_does_not_claim_to_cure_a_watchdogs_timeout(machine):
    machine.set(FAKE_TIMEOUT=machine.root / "timed out")
    kernel = machine.kernel()
    kernel.run(MATRIX)
    (machine.root / "timed out").touch()
    for code in ("x.Float64s()", "%reset_gpu", MATRIX):
        assert re.search("drives a display.*restart the kernel", kernel.attempt(code).message)
    assert kernel.value("%device cpu\ntensor.Ones(3).Sum().Item()") == "3"


def test_a_launch_that_fails_on_another_core_is_not_forgotten(machine):
    machine.install("system", ["nvrtc 13.0"])
    machine.set(FAKE_REFUSED=50, GOMAXPROCS=2)
    kernel = machine.kernel()
    kernel.run(MATRIX)
    for code in ("for range 100 { x = x.Add(1) }\nx.Float64s()", "x.Float64s()"):
        assert re.search("could not be launched.*%reset_gpu", kernel.attempt(code).message)
    kernel.run(f"%reset_gpu\n{MATRIX}\nx.Add(1).Float64s()")


def test_a_stub_in_front_of_the_driver_is_an_error(machine):
    machine.set(FAKE_CUDA=0)
    assert "the toolkit's stub" in machine.kernel().attempt(MATRIX).message
    (machine.root / "system/libnvidia-ml.so.1").unlink()  # as on a login node, which has no card
    assert "ran on cpu" in machine.gokernel("doctor")
