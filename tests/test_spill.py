"""Spilling and neighbours, as a user meets them."""

import getpass
import html
import re
import subprocess
import sys
import time

import pytest
from client import GIB, MIB, eventually, listed_bytes

ARRAY = 4 * MIB
SETUP = """
    const n = 1024
    tensor.Seed(1)
    func relax(x, b *tensor.Tensor) *tensor.Tensor { return x.Roll(1, 0).Add(b).Mul(0.5).Sin() }
    x := tensor.Rand(n, n)"""

SOLVES = {
    "history": """var kept []*tensor.Tensor
        for range 40 { x = relax(x, x); kept = append(kept, x) }
        for _, k := range slices.Backward(kept) { x = relax(x, k) }""",
    "subsets": """var data []*tensor.Tensor
        for range 20 { data = append(data, tensor.Rand(n, n)) }
        for range 3 { for _, d := range data { x = relax(x, d) } }""",
    "tape": """_, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
            y := p[0]
            for range 40 { y = relax(y, p[0]) }
            return y.Sum()
        }, x)
        x = g[0]""",
    "optimiser": """var layers []nn.Layer
        for range 6 { layers = append(layers, nn.Linear(n, n), nn.Tanh()) }
        net, batch := nn.Sequential(layers...), tensor.Rand(4, n)
        opt := nn.Adam(net, 1e-3)
        for range 3 { opt.Step(func() *tensor.Tensor { return nn.MSE(net.Forward(batch), batch) }) }
        x = net.Forward(batch)""",
    "one statement": """var parts []*tensor.Tensor
        for range 16 { parts = append(parts, tensor.Rand(n, n)) }
        x = """
    + "x"
    + "".join(f".Add(parts[{i}])" for i in range(16)),
}
BITS = "fmt.Sprintf(`%x`, sha256.Sum256(fmt.Append(nil, x.Flatten().Slice(tensor.From(0).Step(97)).Float32s())))"  # noqa: E501


def notes(outcome):
    return [line for line in outcome.stderr.splitlines() if "The copies took" in line]


@pytest.mark.parametrize("name", SOLVES)
def test_a_solve_beyond_the_limit_gives_the_same_bits(start_kernel, name):
    answers = []
    for limit in ("off", 40 * MIB):
        kernel = start_kernel(GOKERNEL_SPILL="on", GOKERNEL_MEMLIMIT=limit)
        kernel.run('import "crypto/sha256"' + SETUP)
        outcome = kernel.run(SOLVES[name])
        assert len(notes(outcome)) == (limit != "off")
        assert "runs out in" not in outcome.stderr or limit == "off"
        answers.append(kernel.value(BITS))
    state = kernel.memstat()
    assert answers[0] == answers[1]
    assert max(state["peak"], state["reserved"]) <= 40 * MIB
    assert state["spilled"] > 0


def test_what_the_cell_cannot_reach_goes_first_and_is_shown(kernel):
    kernel.run("%spill on\n%memlimit 16MiB" + SETUP)
    kernel.run("used := x.Add(1)\nidle := x.Add(2)\nfunc later() *tensor.Tensor { return used }")
    outcome = kernel.run("a := x.Add(3)\nb := a.Add(4)\nb = b.Add(later())")
    (note,) = notes(outcome)
    assert "4 MiB moved to the host, mostly made at In[2]:2" in note
    state = kernel.memstat()
    assert [(v["name"], v["bytes"]) for v in state["parked_variables"]] == [("idle", ARRAY)]
    assert (state["spill"], state["parked"], state["fetched"]) == ("on", ARRAY, 0)
    assert re.search(
        r"idle .* parked on the host", kernel.run("%memstat").displays[0]["text/plain"]
    )
    assert not kernel.run("1 + 1").stderr


def test_the_limit_stays_an_error_until_spilling_is_on(kernel):
    kernel.run("%memlimit 12MiB" + SETUP)
    cell = "a := x.Add(1)\nb := a.Add(x)\nc := a.Sub(b)"
    assert "%spill on" in kernel.attempt(cell).message
    kernel.run("%spill on")
    kernel.run(cell)
    assert "Spilling cannot help" in kernel.attempt("huge := tensor.Ones(4, n, n)").message


def test_a_full_host_is_the_ordinary_error_and_loses_nothing(kernel):
    kernel.run("%spill on 16MiB\n%memlimit 16MiB" + SETUP)
    kernel.run("var kept []*tensor.Tensor")
    failure = kernel.attempt("for i := range 20 { kept = append(kept, tensor.Full(i, n, n)) }")
    assert failure.message.startswith("OutOfMemory")
    assert "16 MiB has spilled to the host, which can take no more" in failure.message
    assert kernel.value("len(kept)") == "7"
    kernel.run("%spill on")
    kernel.run("for i, k := range kept { if k.Mean().Item() != float64(i) { panic(i) } }")


def test_a_spilling_loop_shows_its_traffic_and_can_be_stopped(kernel):
    kernel.run("%spill on\n%memlimit 24MiB" + SETUP)
    kernel.run("var data []*tensor.Tensor\nfor range 12 { data = append(data, tensor.Ones(n, n)) }")
    kernel.run("x, k := tensor.Zeros(n, n), 0")
    loop = """bar := display.Progress(0)
        for {
            x = x.Add(data[k%12]); k++; bar.Step()
            if k == 24 { fmt.Println("under way") }
        }"""
    outcome, _ = kernel.interrupt(loop, delay=0.5)
    assert outcome.message.startswith("Interrupted")
    assert re.search(r"spilled .* and fetched .* [MG]iB", outcome.displays[0]["text/plain"])
    assert "keeps" not in outcome.stderr
    state = kernel.memstat()
    assert (state["allocated"] + state["parked"], state["backups"]) == (13 * ARRAY, 0)
    assert kernel.value("x.Mean().Item() == float64(k)") == "true"
    kernel.run("%reset_gpu")
    assert kernel.memstat()["parked"] == 0


def test_settings_are_checked(start_kernel):
    kernel = start_kernel(GOKERNEL_DEVICE="auto")
    assert "Spilling is auto" in kernel.run("%spill").stdout
    assert "at most 2 GiB" in kernel.run("%spill on 2GiB").stdout
    for line in ("%spill yes", "%spill on off", "%spill on -1GiB", "%autopark shared off"):
        assert kernel.attempt(line).error
    assert "Spilling is on" in kernel.run("%spill").stdout
    assert "another process" in kernel.run("%autopark shared 30m").stdout
    device = kernel.memstat()["device"]
    kernel.run("%device auto")
    assert kernel.memstat()["device"] == device
    wrong = start_kernel(GOKERNEL_SPILL="sometimes")
    assert "GOKERNEL_SPILL" in wrong.attempt("tensor.Ones(1)").message


@pytest.fixture
def neighbour(gpu):
    """Start a PyTorch process that leaves that many bytes of the card, or else takes 1 GiB."""
    started = []

    def start(leaving=None):
        size = f"torch.cuda.mem_get_info()[0] - {leaving}" if leaving else GIB
        program = f"import torch; x = torch.empty({size}, dtype=torch.uint8, device='cuda')"
        command = [sys.executable, "-c", f"'<b>'\n{program}\nprint(flush=True); input()"]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert started[-1].stdout.readline()
        return started[-1]

    yield start
    for process in started:
        process.communicate(b"\n")


def test_a_cell_runs_when_a_neighbour_has_filled_the_card(gpu, neighbour):
    gpu.run("const n = 8192\nx := tensor.Rand(n, n)\nwant := x.Sum().Item()")
    other = neighbour(leaving=2 * GIB)
    outcome = gpu.run("""kept := []*tensor.Tensor{x}
        for range 12 { x = x.FFT2().IFFT2().Real(); kept = append(kept, x) }
        kept[0].Sum().Item() == want""")
    assert outcome.result == "true"
    assert "the GPU is full" in notes(outcome)[0]

    failure = gpu.attempt("huge := tensor.Ones(32, n, n)").message
    state, shown = gpu.memstat(), gpu.run("%memstat").displays[0]
    if state["process"] is not None:  # or NVML hides the ids
        (listed,) = (p for p in state["processes"] if p["pid"] == other.pid)
        assert (listed["user"], listed["bytes"]) == (getpass.getuser(), listed_bytes(other.pid))
        assert listed["command"] in failure
        assert "<b>" in html.unescape(shown["text/html"].replace("<b>", ""))


def test_an_idle_kernel_makes_way_for_a_neighbour(gpu, neighbour):
    gpu.run("%autopark shared\nx := tensor.Rand(16384, 16384)\nwant := x.Sum().Item()")
    time.sleep(2)
    assert gpu.memstat()["parked"] == 0
    neighbour()
    eventually(lambda: gpu.listed_bytes() is None, seconds=5)
    assert gpu.memstat()["parked"] == GIB
    assert gpu.value("x.Sum().Item() == want") == "true"
