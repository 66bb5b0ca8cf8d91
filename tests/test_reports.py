"""What the kernel says: errors, the banner, %memstat and the other magics, and doctor."""

import base64
import os
import re
import subprocess
from pathlib import Path

import pytest
from client import MIB


def plain(outcome):
    return re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(outcome.error["traceback"]))


@pytest.mark.parametrize(
    ("line", "name", "cause"),
    [
        ("y := (x +", "SyntaxError", "expected operand"),
        ('count = "many"', "TypeError", "cannot use"),
        ("x = x.Add(tensor.Ones(5))", "TensorError", "Float32[2 3] and Float32[5]"),
        ("%del count nothing", "MagicError", "nothing is not defined"),
        ("%memstat --jsn", "MagicError", "usage: %memstat [--json]"),
        ("%nonsense", "MagicError", "no magic %nonsense"),
        ("%memlimit lots", "MagicError", "such as 8GiB"),
        ("%memlimit 1KiB", "MagicError", "1 KiB is below the 2 MiB that live tensors hold"),
        ("%autopark soon", "MagicError", "such as 30m"),
        ("%device tpu", "MagicError", "write cpu, cuda or cuda:N"),
    ],
)
def test_an_error_names_the_cell_and_line(kernel, line, name, cause):
    kernel.run("count, x := 7, tensor.Ones(2, 3)")
    outcome = kernel.attempt(f"%empty_cache\n// a comment\n{line}")
    assert outcome.message.startswith(f"{name}: In[2]:3")
    assert cause in outcome.message
    assert f"Cell In[2], line 3\n    {line}" in plain(outcome)
    assert kernel.value("fmt.Sprint(count, x.Sum().Item())") == "7 6"


def test_a_percent_sign_in_go_is_no_magic(kernel):
    assert kernel.value("text := `\n%help`\nfmt.Sprint(text, 7 %\n4)") == "\n%help3"


def test_the_cpu_is_announced(start_kernel):
    kernel = start_kernel(CUDA_VISIBLE_DEVICES="", GOKERNEL_DEVICE=None)
    banner = kernel.client.kernel_info(reply=True, timeout=30)["content"]["banner"]
    (report,) = kernel.run("%memstat").displays
    for text in (banner, report["text/plain"], report["text/html"]):
        assert "No GPU is in use: tensors run on the CPU" in text
    assert kernel.memstat()["device"] == "cpu"
    assert kernel.memstat()["process"] is None


def test_a_gpu_that_was_asked_for_is_never_replaced_silently(start_kernel):
    kernel = start_kernel(CUDA_VISIBLE_DEVICES="", GOKERNEL_DEVICE="cuda")
    assert "the GPU cannot be used: no NVIDIA GPU" in kernel.attempt("tensor.Ones(1)").message
    assert kernel.value("%device cpu\ntensor.Ones(3).Sum().Item()") == "3"


@pytest.mark.parametrize(
    ("present", "code", "library", "package"),
    [
        ([], "x.Add(1)", "libnvrtc.so", "cuda-nvrtc"),
        (["libnvrtc"], "x.FFT()", "libcufft.so", "cufft"),
        (["libnvrtc"], "x.MatMul(x)", "libcublas.so", "cublas"),
    ],
)
def test_a_missing_library_is_named(gpu, start_kernel, tmp_path, present, code, library, package):
    compiling = start_kernel(XDG_CACHE_HOME=tmp_path / "first")
    compiling.run("tensor.Ones(3).Sum().Item()")
    loaded = set(re.findall(r"/\S+", Path(f"/proc/{compiling.pid}/maps").read_text()))
    folder = tmp_path / "libraries"
    folder.mkdir()
    for name in present:
        for file in (Path(file) for file in loaded if f"/{name}" in file):
            for link in file.parent.glob(f"{name}*"):
                if not (folder / link.name).exists():
                    (folder / link.name).symlink_to(link)

    kernel = start_kernel(GOKERNEL_CUDA_PATH=folder, XDG_CACHE_HOME=tmp_path)
    kernel.run("x := tensor.FromSlice([]float32{1, 2})")
    message = kernel.attempt(f"\n{code}").message
    assert message.startswith("MissingLibrary: In[2]:2: ")
    assert library in message and re.search(f" install .*{package}", message)
    assert kernel.value("x.Float64s()") == "[1 2]"


def test_memstat_names_every_byte(kernel):
    kernel.run("""
        solver := struct{ x *tensor.Tensor }{tensor.Float64.Ones(1024, 1024)}
        best, saved := solver.x, solver.x.CPU()
        var history []*tensor.Tensor
        for range 200 { history = append(history, tensor.Rand(1000)) }
        queue := make(chan *tensor.Tensor, 1); queue <- tensor.Ones(1)
        byName := map[string]*tensor.Tensor{"<b>": tensor.Ones(256)}""")
    state = kernel.memstat()
    assert state["variables"] == [
        {"name": "best", "bytes": 8 * MIB, "cell": 1, "line": 2},
        {"name": "history[0:200]", "bytes": 200 * 4096, "cell": 1, "line": 5},
        {"name": 'byName["<b>"]', "bytes": 1024, "cell": 1, "line": 7},
        {"name": "unnamed", "bytes": 512, "cell": 0, "line": 0},
    ]
    assert state["allocated"] == sum(v["bytes"] for v in state["variables"])
    assert (state["host"], state["parked"], state["limit"]) == (8 * MIB, 0, 0)

    (report,) = kernel.run("%memstat").displays
    for row in (
        r"best +8 MiB  In\[1\]:2  Float64\[1024 1024\], also solver.x",
        r"unnamed +512 B",
        r"saved +8 MiB  In\[1\]:3  host copy",
    ):
        assert re.search(f"^{row}", report["text/plain"], re.MULTILINE), report["text/plain"]
    assert "&lt;b&gt;" in report["text/html"] and "ZgotmplZ" not in report["text/html"]


@pytest.mark.parametrize(
    "code",
    [
        "x := tensor.Zeros(1)",
        "x := tensor.Rand(4096, 4096).RFFT2(); y := tensor.Rand(1000, 777).FFT2()",
        "x := tensor.Rand(2048, 2048); y := x.MatMul(x).Sin().Sum(0); z := x.Cos()",
    ],
)
def test_the_parts_sum_to_nvidia_smi(gpu, code):
    gpu.run(code)
    state = gpu.memstat()
    parts = state["reserved"] + state["libraries"] + state["context"]
    print({key: state[key] >> 20 for key in ("reserved", "libraries", "context", "process")})
    assert state["process"] == pytest.approx(gpu.listed_bytes(), abs=MIB)
    assert parts == pytest.approx(state["process"], rel=0.02)


def test_the_limit_is_hard(start_kernel):
    kernel = start_kernel(GOKERNEL_MEMLIMIT="48MiB")
    highest = kernel.value("""
        var highest int64
        for n := 100; n < 2000; n += 97 {
            func() {
                defer func() { recover(); highest = max(highest, gpumem.Reserved()) }()
                x := tensor.Rand(n, 1024).FFT().Real()
                x.Permute(1, 0).MatMul(x).Sum().Item()
            }()
        }
        highest""")
    state = kernel.memstat()
    assert 24 * MIB < int(highest) <= state["limit"] == 48 * MIB
    assert state["peak"] <= state["limit"]


def test_memprofile_shows_the_lines_at_the_peak(kernel):
    outcome = kernel.run("""%%memprofile
        func() float64 {
            large := tensor.Rand(2048, 1024)
            small := tensor.Rand(1024, 1024)
            return large.Max().Item() + small.Max().Item() + large.Min().Item()
        }() > 1""")
    assert outcome.result == "true"
    assert base64.b64decode(outcome.displays[0]["image/png"]).startswith(b"\x89PNG")
    assert re.search(
        r"8 MiB +In\[1\]:3 +large := .*\n +4 MiB +In\[1\]:4 +small := ", outcome.stdout
    )


def test_who_and_help(kernel):
    kernel.run("x := tensor.Ones(256); const n = 3; func f(int) {}; type T []int")
    assert [line.split(None, 2) for line in kernel.run("%who").stdout.splitlines()] == [
        ["type", "T", "[]int"],
        ["func", "f", "func(int)"],
        ["const", "n", "untyped int"],
        ["var", "x", "*tensor.Tensor  (1 KiB)"],
    ]
    for magic in ("%memstat", "%reset_gpu", "%del", "%empty_cache"):
        assert magic in kernel.run("%help").stdout


def test_doctor(binary, on_gpu, tmp_path):
    report = subprocess.check_output([binary, "doctor"], text=True)
    print(report)
    assert f"ran on {'cuda:0' if on_gpu else 'cpu'}" in report
    if on_gpu:
        bare = os.environ | {"GOKERNEL_CUDA_PATH": str(tmp_path)}
        failed = subprocess.run([binary, "doctor"], env=bare, text=True, capture_output=True)
        assert failed.returncode == 1 and re.search(" install .*cufft", failed.stdout)


def test_a_restarted_kernel_compiles_nothing(gpu, start_kernel, tmp_path):
    code = "x := tensor.Ones(99); for i := range 3 { x = x.Roll(i, 0).Add(i) }; x.Sum().Item()"
    assert gpu.value(code) == "396"
    assert start_kernel(GOKERNEL_CUDA_PATH=tmp_path).value(code) == "396"  # with no compiler
    assert start_kernel(XDG_CACHE_HOME="/dev/null").value(code) == "396"


def test_a_range_leaves_out_a_tensor_that_was_never_computed(kernel):
    kernel.run("%memlimit 20MiB\nvar h []*tensor.Tensor")
    assert kernel.attempt("for { h = append(h, tensor.Rand(512, 1024)) }").error
    assert [v["name"] for v in kernel.memstat()["variables"]] == [f"h[0:{kernel.value('len(h)')}]"]
