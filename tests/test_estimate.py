"""%%estimate against measurements. With -s, each comparison prints its figures."""

import json
import re
import time
from pathlib import Path

import numpy as np
import pytest
from client import GIB, MIB
from operations import OPERATIONS, SELECTIONS
from test_operations import EVERYTHING, inputs

CELLS = Path(__file__).resolve().parent.parent / "bench" / "cells"


def estimate(kernel, code):
    return json.loads(kernel.run(f"%%estimate --json\n{code}").stdout)


def solver(name, full):
    setup, loop, _ = re.split(r"// (?:loop|result)\n", (CELLS / f"{name}.cell").read_text())
    sizes = f"""
        n, iterations := {4096 if full else 256}, 100
        func load(string) *tensor.Tensor {{ return tensor.Rand(n, n).Mul(2.0 / float64(n*n)) }}
    """
    return sizes + setup, loop


def training(model, inputs, outputs):
    setup = f"{model}\nx, y := tensor.Rand({inputs}), tensor.Rand({outputs})"
    return (
        setup,
        "for range 3 { opt.Step(func() *tensor.Tensor { return nn.MSE(net.Forward(x), y) }) }",
    )


def linear(width, full):
    n = width if full else width // 20
    return training(f"net := nn.Linear({n}, {n}); opt := nn.SGD(net, 0.01)", f"64, {n}", f"64, {n}")


def conv3d(kernel, full):
    model = (
        f"net := nn.Conv3d(1, 16, {kernel}, nn.Padding({kernel // 2})); opt := nn.SGD(net, 0.01)"
    )
    volume = "64, 128, 128" if full else "8, 16, 16"
    return training(model, f"1, 1, {volume}", f"1, 16, {volume}")


def encoder_decoder(batch, full):
    model = f"side := {1024 if full else 64}\n{(CELLS / 'encoder_decoder.cell').read_text()}"
    shape = f"{batch if full else 2}, 10, side, side"
    return training(model, shape, shape)


WORKLOADS = {
    "fista": (solver, "fista"),
    "cg": (solver, "cg"),
    "tv": (solver, "tv"),
    "linear 6000": (linear, 6000),
    "linear 30000": (linear, 30000),
    "conv3d 5": (conv3d, 5),
    "conv3d 3": (conv3d, 3),
    "encoder-decoder": (encoder_decoder, 20),
}


def compare(kernel, label, code):
    """Estimate a cell and then run it. Return what is wrong."""
    before = kernel.memstat()
    start = time.perf_counter()
    e = estimate(kernel, code)
    seconds = time.perf_counter() - start
    after = kernel.memstat()
    ran = json.loads(kernel.run(f"gpumem.ResetPeak()\n{code}\n%memstat --json").stdout)
    held = ran["process"] or ran["reserved"] + ran["libraries"] + ran["context"]
    reserved = e["total"] - e["libraries"] - e["context"]
    pairs = {"peak": (e["peak"], ran["peak"])}
    if ran["device"] != "cpu":
        pairs |= {"total": (e["total"], held), "reserved": (reserved, ran["reserved"])}
        pairs |= {key: (e[key], ran[key]) for key in ("libraries", "context")}
    figures = ", ".join(f"{key} {a / MIB:.2f} / {b / MIB:.2f}" for key, (a, b) in pairs.items())
    print(f"\n{label}: estimated / measured MiB: {figures}; in {seconds:.2f} s")
    bounds = {"peak": 0.02, "total": 0.1}
    missed = [k for k, (a, b) in pairs.items() if k in bounds and abs(a - b) > bounds[k] * b]
    changed = [k for k in ("allocated", "peak", "variables", "context") if before[k] != after[k]]
    return [f"{label}: {key}" for key in missed + changed] + ([] if e["fits"] else ["fits"])


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_estimate_is_what_is_then_measured(kernel, on_gpu, name):
    make, argument = WORKLOADS[name]
    setup, loop = make(argument, on_gpu)
    wrong = compare(kernel, f"{name}, in a new kernel", f"{setup}\n{loop}")
    kernel.run("%empty_cache")
    wrong += compare(kernel, f"{name}, going on", loop)
    assert not wrong


@pytest.mark.parametrize("name", ["int32", "float32", "complex128"])
def test_every_operation_works_on_shapes_alone(kernel, tmp_path, name):
    np.savez(tmp_path / "inputs.npz", **inputs(np.dtype(name)))
    kernel.run(EVERYTHING)
    selections = ", ".join(f'"{OPERATIONS.index(row)}"' for row in SELECTIONS)
    kernel.run(f"selections := []string{{{selections}}}")
    cell = """
        results := everything(load("x"), load("y"), load("m"))
        for _, key := range selections {
            results[key] = results[key].Slice(tensor.At(0)) // their lengths are bounds
        }
        for _, key := range slices.Sorted(maps.Keys(results)) {
            fmt.Fprintln(os.Stderr, key, results[key].DType(), results[key].Shape())
        }"""
    estimated = kernel.run(f"%%estimate --json\n{cell}")
    ran = kernel.run(f"gpumem.ResetPeak()\n{cell}\ngpumem.Peak()")
    assert estimated.stderr == ran.stderr != ""
    assert json.loads(estimated.stdout)["peak"] == pytest.approx(int(ran.result), rel=0.02)


def test_the_report_on_a_cell_that_is_far_too_large(kernel):
    kernel.run("small := tensor.Ones(1024, 1024)")
    start = time.perf_counter()
    outcome = kernel.run("""%%estimate
        net := nn.Linear(200_000, 200_000)
        opt, x := nn.Adam(net, 1e-3), tensor.Rand(4096, 200_000)
        for step := range 1_000_000 {
            loss := opt.Step(func() *tensor.Tensor { return nn.MSE(net.Forward(x), x) })
            if step%1000 == 0 && loss.Item() < 1e-6 {
                break
            }
        }
        display.Image(x)
        x""")
    print(f"estimated in {time.perf_counter() - start:.2f} s")
    (report,) = outcome.displays
    assert outcome.result is None
    for form in report["text/plain"], report["text/html"]:
        for part in (
            "It does not fit",
            "up from 4 MiB now, at In[2]:5",
            "149.01 GiB",
            "298.02 GiB",
            "gradients",
            "context",
            "A branch depends on tensor values at In[2]:6",
            "The loop at In[2]:4 was cut short",
        ):
            assert part in form
    assert "net" not in kernel.run("%who").stdout


def test_defaults_are_named_without_a_gpu(start_kernel):
    kernel = start_kernel(GOKERNEL_DEVICE="cpu")
    e = estimate(kernel, "x := tensor.Ones(1024, 1024).FFT2()")
    assert e["context"] == 262 * MIB and e["total"] > e["peak"] + e["libraries"] + e["context"]
    assert any("No GPU" in note and "defaults" in note for note in e["notes"])


def test_what_fits_under_a_limit_then_runs(kernel):
    kernel.run("%memlimit 64MiB")
    for rows, fits in (7936, True), (7937, False):  # and a page for the sum
        cell = f"{{ x := tensor.Rand({rows}, 2048); x.Max().Item(); _ = x.Size() }}"
        assert estimate(kernel, cell)["fits"] == fits
        assert (kernel.attempt(cell).error is None) == fits


def test_growth_with_no_count_gives_a_lower_bound(kernel):
    start = "var kept []*tensor.Tensor; x := tensor.Ones(1024)\n"
    loop = "for x.Max().Item() > 0 { x = x.Mul(0.5); %s }"
    assert not estimate(kernel, start + loop % "")["partial"]
    growing = start + loop % "kept = append(kept, x)"
    assert estimate(kernel, growing)["partial"]
    (report,) = kernel.run(f"%%estimate\n{growing}").displays
    assert report["text/plain"].startswith("It fits as far as it could be followed")


def test_a_branch_on_values_is_tried_both_ways_and_heard_once(kernel):
    outcome = kernel.run("""%%estimate
        display.Markdown("unseen"); fmt.Println("once"); log.Println("once")
        if tensor.Ones(4).Sum().Item() < 5 { fmt.Println("unheard"); tensor.Ones(1024, 1024).CPU() }
        var kept []*tensor.Tensor
        for i, going := 0, true; i < 1000 && going; i++ {
            kept = append(kept, tensor.Rand(1024, 1024))
            going = kept[len(kept)-1].Max().Item() > 0.5
        }""")
    (report,) = outcome.displays
    assert "The peak is 3.91 GiB" in report["text/plain"]
    assert "In[1]:7, which gets further or needs more" in report["text/plain"]
    assert (outcome.stdout, outcome.stderr.count("once")) == ("once\n", 1)
    assert kernel.run("fmt.Println(1)").stdout == "1\n"


def test_files_are_opened_for_their_shapes_and_not_saved(kernel, tmp_path):
    np.lib.format.open_memmap(tmp_path / "big.npy", "w+", np.float32, (25 * 1024, 1024, 1024))
    outcome = kernel.run("""%%estimate --json
        x, err := tensor.Load("big.npy")
        fmt.Println(x.Shape(), err)
        tensor.Save("out.npy", x)
        nn.Save("net.npz", nn.Linear(2, 2))""")
    assert json.loads(outcome.stdout)["peak"] // MIB == 100 * GIB // MIB
    assert outcome.stderr == "[25600 1024 1024] <nil>\n"
    assert [path.name for path in tmp_path.iterdir()] == ["big.npy"]


def test_an_interrupted_estimate_is_taken_back(kernel):
    kernel.run("x, n := tensor.Ones(4), 0")
    outcome, _ = kernel.interrupt("%%estimate\nx = nil; fmt.Println(1); for { n++ }")
    assert "the estimate was stopped, and has been taken back" in outcome.message
    assert kernel.value("fmt.Sprint(x.Sum().Item(), n)") == "4 0"


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%%estimate --yaml\n1", "usage: %%estimate [--json]"),
        ("%%estimate\n1\n%reset_gpu", "In[1]:3: only Go can be estimated"),
        ("%%estimate\n\nnothing", "In[1]:3:1: undefined: nothing"),
        ("%%estimate\ntensor.Ones(2).Add(tensor.Ones(3))", "TensorError: In[1]:2: "),
    ],
)
def test_bad_input_gets_a_clear_error(kernel, cell, message):
    assert message in kernel.attempt(cell).message


def test_a_cell_that_would_run_by_spilling(kernel):
    kernel.run("%memlimit 32MiB")
    cell = """var kept []*tensor.Tensor
        for i := range 40 { kept = append(kept, tensor.Ones(512, 1024).Add(i)) }"""
    e = estimate(kernel, cell)
    assert (e["fits"], e["fits_with_spill"], e["needed"], e["moved_per_iteration"]) == (
        False,
        True,
        80 * MIB,
        2 * MIB,
    )
    (report,) = kernel.run(f"%%estimate\n{cell}").displays
    for form in report["text/plain"], report["text/html"]:
        assert (
            "tensors need 80 MiB" in form
            and "It would run by spilling under %spill on, and move 2 MiB each" in form
        )
    large = estimate(kernel, "x := tensor.Rand(4096, 4096)")
    assert (large["fits_with_spill"], large["moved"], large["moved_per_iteration"]) == (
        False,
        None,
        None,
    )
    small = estimate(kernel, "x := tensor.Rand(4)")
    assert (small["fits_with_spill"], small["moved"], small["moved_per_iteration"]) == (True, 0, 0)
    kernel.run("%spill on")
    kernel.run(cell)
    assert abs(kernel.memstat()["spilled"] - e["moved"]) <= 4 * MIB
