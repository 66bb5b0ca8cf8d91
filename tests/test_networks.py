"""Package nn in cells: against PyTorch, and under the kernel's promises about memory."""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
import twins
from client import GIB, MIB
from scipy import signal
from torch import nn
from torch.nn.functional import conv1d, conv2d, conv3d, conv_transpose2d
from twins import assert_file_has, save

device = twins.device

ENCODER_DECODER = (Path(__file__).parents[1] / "bench/cells/encoder_decoder.cell").read_text()
IMAGE, VOLUME = (3, 4, 9, 8), (2, 4, 5, 6, 7)

# A layer in a cell, its twin, and the shape of their input.
LAYERS = [
    ("nn.Linear(8, 5)", nn.Linear(8, 5), IMAGE),
    ("nn.Conv2d(4, 3, 3)", nn.Conv2d(4, 3, 3), IMAGE[1:]),
    (
        "nn.Conv2d(4, 6, []int{3, 2}, nn.Stride(2, 1), nn.Padding(1), "
        "nn.Dilation(2), nn.Groups(2))",
        nn.Conv2d(4, 6, (3, 2), (2, 1), 1, 2, 2),
        IMAGE,
    ),
    (
        "nn.Conv3d(4, 2, 3, nn.Stride(2), nn.Padding(0, 1, 2))",
        nn.Conv3d(4, 2, 3, 2, (0, 1, 2)),
        VOLUME,
    ),
    (
        "nn.ConvTranspose2d(4, 6, 3, nn.Stride(2), nn.Padding(1), "
        "nn.OutputPadding(1), nn.Groups(2))",
        nn.ConvTranspose2d(4, 6, 3, 2, 1, 1, 2),
        IMAGE,
    ),
    ("nn.ConvTranspose3d(4, 2, 2, nn.NoBias())", nn.ConvTranspose3d(4, 2, 2, bias=False), VOLUME),
    ("nn.MaxPool2d(2)", nn.MaxPool2d(2), IMAGE),
    ("nn.MaxPool3d(3, nn.Stride(2), nn.Padding(1))", nn.MaxPool3d(3, 2, 1), VOLUME),
    ("nn.AvgPool2d(3, nn.Stride(1, 2), nn.Padding(1))", nn.AvgPool2d(3, (1, 2), 1), IMAGE),
    ("nn.Upsample(2)", nn.Upsample(scale_factor=2), VOLUME),
    ("nn.Upsample(3, nn.Bilinear())", nn.Upsample(scale_factor=3, mode="bilinear"), IMAGE),
    ("nn.BatchNorm2d(4, nn.Momentum(0.3))", nn.BatchNorm2d(4, momentum=0.3), IMAGE),
    ("nn.GroupNorm(2, 4, nn.Eps(0.1))", nn.GroupNorm(2, 4, eps=0.1), VOLUME),
    ("nn.InstanceNorm1d(4)", nn.InstanceNorm1d(4), (3, 4, 9)),
    ("nn.InstanceNorm2d(4, nn.Affine(true))", nn.InstanceNorm2d(4, affine=True), IMAGE[1:]),
    ("nn.InstanceNorm3d(4, nn.Eps(0.1))", nn.InstanceNorm3d(4, eps=0.1), VOLUME),
    ("nn.LayerNorm([]int{9, 8})", nn.LayerNorm((9, 8)), IMAGE),
    ("nn.LayerNorm(7, nn.NoBias())", nn.LayerNorm(7, bias=False), VOLUME),
    ("nn.LayerNorm(8, nn.Affine(false))", nn.LayerNorm(8, elementwise_affine=False), IMAGE),
    ("nn.PixelShuffle(2)", nn.PixelShuffle(2), (2, 12, 3, 5)),
    ("nn.PixelUnshuffle(3)", nn.PixelUnshuffle(3), (2, 6, 9)),
    ("nn.Dropout(0)", nn.Dropout(0), IMAGE),
    ("nn.LeakyReLU(0.2)", nn.LeakyReLU(0.2), IMAGE),
    ("nn.Softmax(1)", nn.Softmax(1), IMAGE),
    *(
        (f"nn.{name}()", getattr(nn, name)(), IMAGE)
        for name in ("ReLU", "ELU", "GELU", "SiLU", "Sigmoid", "Tanh", "Softplus", "Flatten")
    ),
]


class Trial(nn.Module):
    """A layer whose input is a parameter, so that a step shows every gradient."""

    def __init__(self, layer, shape):
        super().__init__()
        # Halves of whole numbers make ties and zeros, where gradients are a matter of convention.
        self.layer, self.input = layer, nn.Parameter(torch.randn(shape).mul(2).round() / 2)


@pytest.mark.parametrize(("precision", "tolerance"), [("Float32", 2e-5), ("Float64", 1e-12)])
def test_layers_and_their_gradients_are_pytorchs(kernel, device, precision, tolerance):
    kernel.run(f"""
        type Trial struct {{ layer nn.Layer; input *nn.Param }}
        func try(layer nn.Layer) {{
            model := &Trial{{layer, nn.NewParam(load("input"))}}
            nn.To(model, tensor.{precision})
            must(nn.Load("before.npz", model))
            nn.SGD(model, 1).Step(func() *tensor.Tensor {{
                return layer.Forward(model.input.Value()).Mul(load("probe")).Sum()
            }})
            must(nn.Save("after.npz", model))
            y := layer.Forward(load("input"))
            must(tensor.Savez("y.npz", map[string]*tensor.Tensor{{"y": y}}))
        }}""")
    for call, layer, shape in LAYERS:
        model = Trial(layer, shape).to(device, getattr(torch, precision.lower()))
        save("before.npz", model.state_dict())
        x, y = model.input.detach().clone(), model.train().layer(model.input)
        probe = torch.randn_like(y)
        save("given.npz", {"input": x, "probe": probe})
        model.zero_grad()
        (y * probe).sum().backward()
        torch.optim.SGD(model.parameters(), 1).step()

        kernel.run(f"try({call})")
        assert_file_has("after.npz", model.state_dict(), tolerance, call)
        assert_file_has("y.npz", {"y": model.eval().layer(x)}, tolerance, call)


# A call in a cell, its twin, and the shapes of the input and the kernel.
CONVOLUTIONS = [
    (
        "nn.Conv(x, k, nn.Stride(2), nn.Padding(1))",
        partial(conv1d, stride=2, padding=1),
        (3, 4, 9),
        (2, 4, 3),
    ),
    (
        "nn.Conv(x, k, nn.Groups(2), nn.Dilation(1, 2))",
        partial(conv2d, groups=2, dilation=(1, 2)),
        IMAGE,
        (6, 2, 3, 2),
    ),
    ("nn.Conv(x, k)", conv3d, VOLUME[1:], (2, 4, 2, 3, 2)),
    (
        "nn.ConvTranspose(x, k, nn.Stride(2), nn.OutputPadding(1), nn.Groups(2))",
        partial(conv_transpose2d, stride=2, output_padding=1, groups=2),
        IMAGE,
        (4, 3, 3, 2),
    ),
]


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex128])
def test_convolutions_as_functions_and_their_gradients_are_pytorchs(kernel, device, dtype):
    kernel.run("""
        type T = *tensor.Tensor
        func try(convolve func(x, k T) T) {
            x, k := load("x"), load("k")
            loss := func(p ...T) T { return convolve(p[0], p[1]).Sub(1).Norm() }
            _, g := tensor.ValueAndGrad(loss, x, k)
            must(tensor.Savez("y.npz", map[string]T{"y": convolve(x, k), "x": g[0], "k": g[1]}))
        }""")
    for call, twin, *shapes in CONVOLUTIONS:
        x, k = (torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes)
        save("given.npz", {"x": x, "k": k})
        y = twin(x, k)
        (y - 1).norm().backward()
        kernel.run(f"try(func(x, k T) T {{ return {call} }})")
        tolerance = 1e-12 if dtype.is_complex else 2e-5
        assert_file_has("y.npz", {"y": y, "x": x.grad, "k": k.grad}, tolerance, call)


def test_convolve_is_scipys(kernel, device):
    random = np.random.default_rng(0)
    for x, psf in [
        (random.random(9), random.random(4)),
        (random.integers(0, 256, (2, 3, 7, 8), np.uint8), random.random((3, 2))),
        (random.random((4, 5)) + 1j, random.random((7, 6))),
        (random.random((4, 5, 6)), random.random((2, 3, 4)) * np.exp(1j)),
    ]:
        np.savez("given.npz", x=x, psf=psf)
        kernel.run('must(tensor.Save("y.npy", nn.Convolve(load("x"), load("psf"))))')
        want = signal.convolve(x, np.array(psf, ndmin=x.ndim), "same")
        np.testing.assert_allclose(np.load("y.npy"), want, 1e-12, strict=True)


class Filtered(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(4, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.ReLU()
        )
        self.transfer_function = nn.Parameter(torch.randn(9, 8, dtype=torch.complex128))

    def forward(self, x):
        return torch.fft.ifft2(
            torch.fft.fft2(self.body(self.body(x))) * self.transfer_function
        ).abs()


OPTIMIZERS = [
    ("SGD", "", {}),
    ("SGD", "nn.Momentum(0.9), nn.WeightDecay(0.1)", {"momentum": 0.9, "weight_decay": 0.1}),
    ("Adam", "", {}),
    ("Adam", "nn.Betas(0.5, 0.8), nn.WeightDecay(0.1)", {"betas": (0.5, 0.8), "weight_decay": 0.1}),
    ("AdamW", "nn.Eps(0.001)", {"eps": 0.001}),
]


FILTERED = """
    type Filtered struct { body nn.Sequence; transferFunction *nn.Param }
    func (f *Filtered) Forward(x *tensor.Tensor) *tensor.Tensor {
        x = f.body.Forward(f.body.Forward(x))
        return x.FFT2().Mul(f.transferFunction.Value()).IFFT2().Abs()
    }
    func loaded() *Filtered {
        conv := nn.Conv2d(4, 4, 3, nn.Padding(1), nn.NoBias())
        body := nn.Sequential(conv, nn.BatchNorm2d(4), nn.ReLU())
        model := &Filtered{body, nn.NewParam(tensor.Complex64.Zeros(9, 8))}
        nn.To(model, tensor.Float64)
        must(nn.Load("before.npz", model))
        return model
    }"""


def test_training_follows_pytorchs_course(kernel, device):
    kernel.run(FILTERED)
    for name, options, keywords in OPTIMIZERS:
        model, x = Filtered().double().to(device), torch.randn(IMAGE).double().to(device)
        save("before.npz", model.state_dict())
        save("given.npz", {"x": x})
        optimizer = getattr(torch.optim, name)(model.parameters(), 0.05, **keywords)
        for _ in range(8):
            optimizer.zero_grad()
            y = model(x)
            loss = nn.functional.mse_loss(y, x) + nn.functional.l1_loss(y, x)
            loss.backward()
            optimizer.step()
            optimizer.param_groups[0]["lr"] *= 0.9

        last = kernel.value(f"""
            model, x := loaded(), load("x")
            opt, loss := nn.{name}(model, 0.05, {options}), x
            for range 8 {{
                loss = opt.Step(func() *tensor.Tensor {{
                    y := model.Forward(x)
                    return nn.MSE(y, x).Add(nn.L1(y, x))
                }})
                opt.LR *= 0.9
            }}
            must(nn.Save("after.npz", model))
            loss.Item()""")
        assert float(last) == pytest.approx(loss.item(), rel=1e-9)
        assert_file_has("after.npz", model.state_dict(), 1e-9, f"{name} {options}")


def test_groups_clipping_and_batches_follow_pytorchs_course(kernel, device):
    model, x = Filtered().double().to(device), torch.randn(3, *IMAGE).double().to(device)
    save("before.npz", model.state_dict())
    save("given.npz", {"x": x})
    groups = [{"params": model.body.parameters()}, {"params": [model.transfer_function], "lr": 2}]
    optimizer = torch.optim.SGD(groups, 0.1, momentum=0.9)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    norms = []
    for _ in range(8):
        optimizer.zero_grad()
        losses = [nn.functional.mse_loss(model(batch), batch) / len(x) for batch in x]
        sum(losses).backward()
        for p in model.parameters():
            (torch.view_as_real(p.grad) if p.is_complex() else p.grad).clamp_(-0.02, 0.02)
        norms.append(nn.utils.clip_grad_norm_(model.parameters(), 0.2).item())
        optimizer.step()
        schedule.step()
    assert min(norms) < 0.2 < max(norms)

    last = kernel.value(
        FILTERED
        + """
        model, x := loaded(), load("x")
        opt, loss := nn.SGD(model, 0.1, nn.Momentum(0.9), nn.ClipNorm(0.2), nn.ClipValue(0.02)), x
        opt.SetLRScale(model.transferFunction, 20)
        for range 8 {
            loss = opt.StepBatches(3, func(i int) *tensor.Tensor {
                batch := x.Slice(tensor.At(i))
                return nn.MSE(model.Forward(batch), batch)
            })
            opt.LR *= 0.9
        }
        must(nn.Save("after.npz", model))
        y := nn.TrainMode(model, func() *tensor.Tensor { return model.Forward(x.Sum(0)) })
        must(tensor.Savez("y.npz", map[string]*tensor.Tensor{"y": y}))
        loss.Item()"""
    )
    # PyTorch adds 1e-6 to the norm that it clips.
    assert float(last) == pytest.approx(sum(losses).item(), rel=1e-4)
    assert_file_has("after.npz", model.state_dict(), 1e-4, "the weights")
    assert_file_has("y.npz", {"y": model(x.sum(0))}, 1e-4, "TrainMode")


def test_lbfgs_follows_pytorchs_course(kernel, device):
    a, b = torch.randn(30, 12, dtype=torch.complex128), torch.randn(30, dtype=torch.complex128)
    z, offset = nn.Parameter(torch.zeros_like(a[0])), nn.Parameter(torch.zeros(30).double())
    save("given.npz", {"a": a, "b": b})
    optimizer = torch.optim.LBFGS([z, offset], 1, 4, 99, 0, 0, 3, "strong_wolfe")

    def closure():
        optimizer.zero_grad()
        loss = (a @ z + offset - b).abs().square().sum() + offset.cosh().sum()
        loss.backward()
        return loss

    wanted = [optimizer.step(closure).item() for _ in range(3)]
    printed = kernel.run("""
        a, b := load("a"), load("b")
        z := nn.NewParam(tensor.Complex128.Zeros(12))
        offset := nn.NewParam(tensor.Float64.Zeros(30))
        model := map[string]any{"z": z, "offset": offset}
        opt := nn.LBFGS(model, 1, nn.MaxIter(4), nn.HistorySize(3))
        for range 3 {
            fmt.Println(opt.Step(func() *tensor.Tensor {
                residual := a.MatMul(z.Value()) + offset.Value() - b
                return residual.Norm().Square() + offset.Value().Cosh().Sum()
            }).Item())
        }
        must(nn.Save("after.npz", model))""").stdout
    assert list(map(float, printed.split())) == pytest.approx(wanted, rel=1e-9)
    assert_file_has("after.npz", {"z": z, "offset": offset}, 1e-9, "L-BFGS")


def test_lbfgs_and_dropout_go_through_estimates_interrupts_and_sessions(kernel):
    kernel.run("""
        x := tensor.Randn(64, 16)
        net := nn.Sequential(
            nn.Linear(16, 32), nn.LayerNorm(32), nn.Dropout(0.2), nn.Linear(32, 16))
        opt := nn.LBFGS(net, 1, nn.MaxIter(4), nn.HistorySize(3))
        func loss(int) *tensor.Tensor { return nn.MSE(net.Forward(x), x.Sin()) }
        func step() float64 { return opt.StepBatches(2, loss).Item() }
        step()""")
    held = holdings(kernel)["opt"]
    assert held == 2 * 3 * holdings(kernel)["net"]
    kernel.run("%session save run.zip")
    wanted = kernel.value("fmt.Sprint(step(), step())")
    kernel.restart()
    kernel.run("%session load run.zip")
    report = json.loads(kernel.run("%%estimate --json\nfor range 1000 { step() }").stdout)
    assert report["fits"] and not report["partial"] and report["optimizer"] > 0
    outcome, _ = kernel.interrupt("""
        random, calls := tensor.RNGState(), 0
        opt.StepBatches(2, func(i int) *tensor.Tensor {
            if calls++; calls == 8 { fmt.Println("under way"); for {} }
            return loss(i)
        })""")
    assert outcome.error and holdings(kernel)["opt"] == held
    assert kernel.value("tensor.SetRNGState(random)\nfmt.Sprint(step(), step())") == wanted


def test_initial_weights_are_drawn_as_in_pytorch(kernel, device):
    kernel.run("""must(nn.Save("new.npz", nn.Sequential(
        nn.Linear(50, 400), nn.Conv3d(8, 400, 2, nn.Groups(2)),
        nn.ConvTranspose2d(6, 400, 3), nn.BatchNorm1d(3))))""")
    twin = nn.Sequential(
        nn.Linear(50, 400),
        nn.Conv3d(8, 400, 2, groups=2),
        nn.ConvTranspose2d(6, 400, 3),
        nn.BatchNorm1d(3),
    )
    theirs = {name: t.clone() for name, t in twin.state_dict().items()}
    twin.load_state_dict({name: torch.from_numpy(a) for name, a in np.load("new.npz").items()})
    for name, ours in twin.state_dict().items():
        for extreme in (torch.min, torch.max):
            assert extreme(ours).item() == pytest.approx(extreme(theirs[name]).item(), rel=0.1), (
                name
            )


def holdings(kernel):
    return {variable["name"]: variable["bytes"] for variable in kernel.memstat()["variables"]}


def test_memstat_shows_the_known_sizes(kernel, on_gpu):
    for n, mib in [(6000, 137.352), (30000, 3433.342)][: 1 + on_gpu]:
        kernel.run(
            f"%del net\nnet := nn.Linear({n}, {n})" if n > 6000 else f"net := nn.Linear({n}, {n})"
        )
        state = kernel.memstat()
        assert holdings(kernel) == {"net": state["allocated"]}
        assert state["peak"] == state["allocated"] == pytest.approx(mib * MIB, abs=1024)


SMALL = """
    tensor.Seed(1)
    x := tensor.Randn(128, 128)
    net := nn.Sequential(nn.Linear(128, 128), nn.BatchNorm1d(128), nn.ReLU())
    opt := nn.Adam(net, 0.01)
    func loss() *tensor.Tensor { return nn.MSE(net.Forward(x), x) }
    func fingerprint() string {
        before := net.Forward(x).Norm().Item()
        return fmt.Sprint(before, opt.Step(loss).Item(), net.Forward(x).Norm().Item())
    }"""
MATRIX, VECTOR = 4 * 128 * 128, 4 * 128


def test_a_model_and_its_optimiser_have_their_names_and_go_with_them(kernel):
    kernel.run(SMALL + "\nopt.Step(loss)")
    trained = MATRIX + 3 * VECTOR
    assert holdings(kernel) == {"x": MATRIX, "net": trained + 2 * VECTOR, "opt": 2 * trained}
    assert kernel.value("import `gokernel/gpumem`\nnet = nil") is None
    assert kernel.value("gpumem.Allocated()") == str(MATRIX + 2 * trained)
    kernel.run("""
        type Mine struct { first nn.Layer; gains []*nn.Param }
        mine := Mine{nn.Linear(128, 128), []*nn.Param{nn.NewParam(x), nn.NewParam(x.Neg())}}
        %del x opt""")
    assert holdings(kernel) == {"mine.first": MATRIX + VECTOR, "mine.gains[0:2]": 2 * MATRIX}
    kernel.run("%del mine")
    assert kernel.figures()[0] == 0


def test_summing_the_loss_over_ten_thousand_steps_stays_flat(kernel):
    outcome = kernel.run("""
        x, net := tensor.Randn(4, 8), nn.Linear(8, 8)
        opt, total := nn.SGD(net, 0.01, nn.Momentum(0.5)), tensor.Zeros()
        for _, steps := range []int{10, 10000} {
            gpumem.ResetPeak()
            for range steps {
                loss := opt.Step(func() *tensor.Tensor { return nn.MSE(net.Forward(x), x) })
                total = total.Add(loss)
            }
            fmt.Println(gpumem.Allocated(), gpumem.Peak())
        }""")
    early, late = outcome.stdout.splitlines()
    assert early == late and not outcome.stderr


@pytest.mark.parametrize("delay", ["", "for done == 3 { l = l.Mul(1) }"])
def test_an_interrupt_leaves_whole_steps(kernel, delay):
    kernel.run(SMALL + "\ndone := 0\nopt.Step(loss)")
    allocated = kernel.figures()[0]
    outcome, _ = kernel.interrupt(f"""
        for {{
            opt.Step(func() *tensor.Tensor {{
                l := loss()
                if done == 3 {{ fmt.Println("under way") }}
                {delay}
                return l
            }})
            done++
        }}""")
    assert outcome.error and kernel.figures()[0] == allocated
    interrupted, done = kernel.value("fingerprint()"), kernel.value("done")
    kernel.run(SMALL + f"\nfor range 1 + {done} {{ opt.Step(loss) }}")
    assert kernel.value("fingerprint()") == interrupted


def test_a_model_can_be_parked_or_dropped_and_loaded(kernel, on_gpu):
    start = SMALL + "\nconv := nn.Conv2d(2, 2, 3)\nopt.Step(loss)"
    convolved = "conv.Forward(x.Reshape(2, 64, 128)).Sum().Item()"
    kernel.run(start)
    wanted = kernel.value("fingerprint()"), kernel.value(convolved)
    kernel.run(start + '\nnn.Save("conv.npz", conv); nn.Save("net.npz", net)\n%reset_gpu --keep')
    assert kernel.figures() == (0, 0)
    assert not on_gpu or kernel.listed_bytes() is None
    assert (kernel.value("fingerprint()"), kernel.value(convolved)) == wanted

    assert (
        "Dropped conv, net, opt, x"
        in kernel.run("x = x.CPU().GPU(); kept := x.CPU()\n%reset_gpu").stdout
    )
    assert not on_gpu or kernel.listed_bytes() is None
    assert "dropped by %reset_gpu" in kernel.attempt("opt.Step(loss)").message
    kernel.run('x = kept.GPU()\nnn.Load("conv.npz", conv)')
    assert kernel.value(convolved) == wanted[1]

    kernel.run('nn.Load("net.npz", net)')
    assert "make the optimiser again" in kernel.attempt("opt.Step(loss)").message
    kernel.run("opt = nn.Adam(net, 0.01)\nopt.Step(loss)")


RUN = """
    type T = *tensor.Tensor
    type Sine struct{ rate float64 }
    func (s *Sine) Forward(x T) T { return x.Mul(s.rate).Sin() }
    type Trainer struct { net nn.Layer; opt *nn.Optimizer; random *nn.Param; epoch int }
    net := nn.Sequential(nn.Linear(8, 32), &Sine{2}, nn.Linear(32, 1))
    opt, random := nn.Adam(net, 1e-2), nn.NewBuffer(tensor.RNGState())
    run := map[string]any{"net": net, "opt": opt, "random": random}
    func step() float64 {
        x := tensor.Randn(64, 8)
        return opt.Step(func() T { return nn.MSE(net.Forward(x), x.Sin().SumKeep(1)) }).Item()
    }"""


def test_a_training_resumes_in_a_new_kernel_with_the_same_losses(kernel, tmp_path):
    losses = "fmt.Sprint(step(), step(), step())"
    kernel.run(RUN + "\nfor range 20 { step(); opt.LR *= 0.99 }\nrandom.Set(tensor.RNGState())")
    assert kernel.run('nn.Save("run.npz", run)').stderr == ""
    wanted = kernel.run(f"fmt.Println({losses})").stdout
    with np.load(tmp_path / "run.npz") as file:
        assert file["opt.algorithm"].tobytes() == b"Adam"
        assert file["opt.lr"] == pytest.approx(1e-2 * 0.99**20)
        assert file["opt.betas"].tolist() == [0.9, 0.999]
        assert file["opt.state.net.2.bias.step"] == 20
        assert file["opt.state.net.0.weight.exp_avg_sq"].shape == (32, 8)
        np.savez(tmp_path / "weights.npz", **{n: file[n] for n in file if not n.startswith("opt.")})

    kernel.restart()
    kernel.run(RUN)
    assert "starts afresh" in kernel.run('nn.Load("weights.npz", run)').stderr
    for argument in "run", "&Trainer{net, opt, random, 0}":
        kernel.run(f'nn.Load("run.npz", {argument})\ntensor.SetRNGState(random.Value())')
        assert kernel.run(f"fmt.Println({losses})").stdout == wanted

    assert '["epoch"]' in kernel.run('nn.Save("a.npz", Trainer{net, opt, random, 3})').stderr
    assert '"epoch" (int)' in kernel.run('run["epoch"] = 7\nnn.Save("a.npz", run); 0').stderr


def test_a_batch_too_large_for_the_limit_fails_cleanly_and_a_smaller_one_trains(kernel, on_gpu):
    side, limit = (1024, 3 * GIB) if on_gpu else (128, 36 * MIB)
    kernel.run(f"side := {side}\n{ENCODER_DECODER}\nx := tensor.Rand(20, 10, side, side)")
    kernel.run(f"""
        func train() float64 {{
            return opt.Step(func() *tensor.Tensor {{ return nn.MSE(net.Forward(x), x) }}).Item()
        }}
        func size() (sum float64) {{
            for _, name := range slices.Sorted(maps.Keys(nn.Params(net))) {{
                sum += nn.Params(net)[name].Value().Norm().Item()
            }}
            return sum
        }}
        %memlimit {limit // MIB}MiB""")
    before = kernel.value("size()"), kernel.figures()[0]
    assert re.match(r"OutOfMemory.*under the limit", kernel.attempt("train()").message)
    assert (kernel.value("size()"), kernel.figures()[0]) == before

    kernel.run("x = x.Slice(tensor.Span(0, 4))")
    losses = [float(kernel.value("train()")) for _ in range(3)]
    assert losses[0] > losses[1] > losses[2]
    assert kernel.figures()[1] <= limit


def test_a_tight_limit_takes_a_smaller_work_area(gpu):
    gpu.run("""
        nn.AllowTF32(true) // whose fastest methods copy their arrays into another order
        conv := nn.Conv2d(64, 64, 3, nn.Padding(1), nn.NoBias())
        x := tensor.Randn(8, 64, 256, 256)""")

    def measure():
        norm, peak = gpu.value(
            "gpumem.ResetPeak(); fmt.Sprint(conv.Forward(x).Norm().Item(), gpumem.Peak())"
        ).split()
        return float(norm), int(peak)

    norm, roomy = measure()
    if roomy < 300 * MIB:
        pytest.skip("there is no GPU on which cuDNN wants a large work area")
    gpu.run("%memlimit 280MiB")
    assert measure()[0] == pytest.approx(norm, rel=1e-3)
    gpu.run("%memlimit off")
    assert measure()[1] == roomy


def test_misuse_names_the_layer_and_the_line(kernel):
    outcome = kernel.attempt(
        "net := nn.Sequential(nn.Conv2d(3, 8, 3))\nnet.Forward(tensor.Ones(1, 2, 8, 8))"
    )
    assert outcome.message.startswith("TensorError: In[1]:2: nn.Conv2d: the input must be batch")
    assert kernel.value("net") == "Sequential(\n  0: Conv2d(3, 8, 3)\n)"


def test_arrays_of_more_than_two_to_the_31_elements(gpu):
    if gpu.memstat()["total"] < 60 * GIB:
        pytest.skip("there is no GPU with 60 GiB")
    # The batch is 72 copies of one sample, so the mean's gradients are that sample's.
    changes = gpu.run("""
        sample := tensor.Rand(1, 8, 2048, 2048)
        for _, batch := range []int{1, 72} {
            tensor.Seed(1)
            net := nn.Sequential(nn.Conv2d(8, 8, 3, nn.Padding(1)), nn.Conv2d(8, 8, 3))
            before := nn.Params(net)["0.weight"].Value()
            loss := nn.SGD(net, 1).Step(func() *tensor.Tensor {
                y := net.Forward(sample.Broadcast(batch, 8, 2048, 2048))
                return y.Mul(y).Mean()
            })
            fmt.Println(loss.Item(), nn.Params(net)["0.weight"].Value().Sub(before).Norm().Item())
        }""")
    one, many = (list(map(float, line.split())) for line in changes.stdout.splitlines())
    assert many == pytest.approx(one, rel=1e-2)
