"""%reset_gpu, %autopark and %device."""

import re
import subprocess
import time
from pathlib import Path

import pytest
from client import GIB, MIB, eventually

WORK = "x := tensor.Ones(256, 256).RFFT2().IRFFT2(256, 256); x.MatMul(x).Max().Item()"


def resident_bytes(kernel):
    status = Path(f"/proc/{kernel.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) << 10


def test_reset_drops_tensors_and_nothing_else(kernel, on_gpu):
    kernel.run("""
        x, name := tensor.Full(2, 8), "psf"
        history, saved := []*tensor.Tensor{x.Add(1), x.Add(2)}, x.CPU()
        func twice(t *tensor.Tensor) float64 { return t.Mul(2).Sum().Item() }""")
    assert not on_gpu or kernel.listed_bytes() > 0

    assert "Dropped history[0:2], x (1.5 KiB)" in kernel.run("%reset_gpu").stdout
    assert kernel.figures() == (0, 0)
    assert not on_gpu or kernel.listed_bytes() is None
    assert "dropped by %reset_gpu" in kernel.attempt("twice(x)").message
    assert kernel.value("fmt.Sprint(name, twice(saved))") == "psf32"
    assert not on_gpu or kernel.listed_bytes() is None
    assert kernel.value("twice(saved.GPU())") == "32"


def test_twenty_resets_leak_nothing(kernel, on_gpu):
    footprints, resident = [], []
    for _ in range(20):
        assert kernel.value(WORK) == "256"
        footprints.append(kernel.listed_bytes() if on_gpu else kernel.figures())
        kernel.run("%reset_gpu")
        assert kernel.figures() == (0, 0)
        assert not on_gpu or kernel.listed_bytes() is None
        resident.append(resident_bytes(kernel))
    print(f"footprints {set(footprints)}, resident MiB {[r >> 20 for r in resident]}")
    assert len(set(footprints)) == 1 and footprints[0]
    assert resident[-1] - resident[4] < 32 * MIB


def test_the_only_tensor_deleted_and_the_gpu_reset(gpu):
    gpu.run("x := tensor.Zeros(1)\n%del x\n%empty_cache")
    print(f"nvidia-smi shows {gpu.listed_bytes() >> 20} MiB")
    gpu.run("%reset_gpu")
    assert gpu.listed_bytes() is None


def test_memstat_opens_no_context(gpu):
    gpu.run("%memstat\n%device\n%who\ngpumem.Available()")
    assert gpu.listed_bytes() is None


def test_kept_tensors_come_back_bit_for_bit(kernel, on_gpu, tmp_path):
    kernel.run("""
        x := tensor.Randn(1000, 1000).Log() // half of it is NaN
        get := func() func() *tensor.Tensor {
            z := tensor.Complex128.Randn(77)
            return func() *tensor.Tensor { return z }
        }()
        func save(name string) {
            tensor.Save(name+"x.npy", x.Roll(0, 0))
            tensor.Save(name+"z.npy", get().Roll(0, 0))
        }
        save("before")""")
    allocated = kernel.memstat()["allocated"]

    assert "Parked get → z, x" in kernel.run("%reset_gpu --keep").stdout
    state = kernel.memstat()
    assert (state["allocated"], state["reserved"], state["parked"]) == (0, 0, allocated)
    assert not on_gpu or kernel.listed_bytes() is None

    kernel.run('save("after")')
    state = kernel.memstat()
    assert (state["allocated"], state["parked"]) == (allocated, 0)
    for name in ("x.npy", "z.npy"):
        assert (tmp_path / f"before{name}").read_bytes() == (tmp_path / f"after{name}").read_bytes()


def test_a_tensor_with_no_room_to_return_stays_parked(kernel):
    kernel.run("x := tensor.Ones(4 << 20)\n%reset_gpu --keep\n%memlimit 8MiB")
    message = kernel.attempt("x = x.Slice(tensor.Span(0, 8))").message
    assert "OutOfMemory" in message and "still safe on the host" in message
    assert kernel.value("%memlimit off\nx.Sum().Item() == 4<<20") == "true"


def test_a_gpu_that_another_process_has_filled(gpu, start_kernel):
    gpu.run("x := tensor.Ones(1 << 28)\n%reset_gpu --keep")
    other = start_kernel()
    other.run("tensor.Ones(1).Item(); all := tensor.Uint8.Ones(int(gpumem.Available()) - 600<<20)")
    assert gpu.memstat()["others"] > gpu.memstat()["total"] - 2 * GIB
    assert "still safe on the host" in gpu.attempt("x.Sum()").message
    other.run("%reset_gpu")
    assert gpu.value("x.Sum().Item() == 1<<28") == "true"


def test_parking_beside_a_working_goroutine(kernel):
    kernel.run("""
        var stop atomic.Bool
        done := make(chan bool)
        go func() {
            x, steps := tensor.Zeros(256, 256), 0
            for ; !stop.Load(); steps++ {
                x = x.Roll(1, 0).Add(1)
            }
            done <- x.Min().Item() == float64(steps) && x.Max().Item() == float64(steps)
        }()""")
    for _ in range(5):
        kernel.run("time.Sleep(10 * time.Millisecond)\n%reset_gpu --keep\n%memstat")
    assert kernel.value("stop.Store(true); <-done") == "true"


@pytest.mark.parametrize("by", ["magic", "environment"])
def test_autopark(start_kernel, by):
    kernel = start_kernel(GOKERNEL_AUTOPARK="300ms" if by == "environment" else None)
    kernel.run("x := tensor.Full(2, 128)" + ("\n%autopark 300ms" if by == "magic" else ""))

    def parked():
        time.sleep(0.8)  # asking is itself a cell
        return kernel.memstat()["parked"] == 512

    eventually(parked)
    assert kernel.memstat()["device"] == "cpu" or kernel.listed_bytes() is None
    assert kernel.value("%autopark off\nx.Sum().Item()") == "256"


def test_tensors_follow_to_another_device(gpu):
    gpu.run("x := tensor.Full(2, 128)")
    assert "No GPU is in use" in gpu.run("%device cpu").stdout
    assert gpu.value("x = x.Add(1); x.Sum()") == "384 Float32[] on cpu"
    assert gpu.listed_bytes() is None
    assert "there is no cuda:99" in gpu.attempt("%device cuda:99").message
    assert gpu.value("%device cuda:0\nx.Sum()") == "384 Float32[] on cuda:0"


def test_visible_devices_are_respected(gpu, start_kernel):
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    last = subprocess.check_output(query, text=True).split()[-1]
    chosen = start_kernel(CUDA_VISIBLE_DEVICES=last)
    assert "cuda:1" not in chosen.run("x := tensor.Ones(8)\n%device").stdout
    assert chosen.memstat()["process"] == chosen.listed_bytes()
    hidden = start_kernel(CUDA_VISIBLE_DEVICES="", GOKERNEL_DEVICE=None)
    assert hidden.memstat()["device"] == "cpu"
