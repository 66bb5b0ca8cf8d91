"""Models as a lab writes them, in cells, against their twins in PyTorch."""

import torch
import twins
from client import MIB
from torch import nn
from twins import assert_file_has, save

device = twins.device

UNET = """
    type T = *tensor.Tensor
    func block(in, out int) nn.Sequence {
        conv := nn.Conv2d(in, out, 3, nn.Padding(1), nn.NoBias())
        return nn.Sequential(conv, nn.BatchNorm2d(out), nn.SiLU())
    }
    type UNet struct { down []nn.Layer; up map[string]nn.Layer; head *nn.ConvLayer }
    func newUNet() *UNet {
        up := map[string]nn.Layer{"0": block(6, 3), "1": block(6, 3)}
        return &UNet{[]nn.Layer{block(1, 3), block(3, 3)}, up, nn.Conv2d(3, 1, 1)}
    }
    func (u *UNet) Forward(x T) T { return u.head.Forward(u.level(x, 0)) }
    func (u *UNet) level(x T, i int) T {
        if i == len(u.down) { return x }
        skip := u.down[i].Forward(x)
        below := u.level(nn.MaxPool2d(2).Forward(skip), i+1)
        below = nn.Upsample(2, nn.Bilinear()).Forward(below)
        below = below.PadAxis(2, 0, skip.Shape()[2]%2).PadAxis(3, 0, skip.Shape()[3]%2)
        return u.up[fmt.Sprint(i)].Forward(tensor.Cat(1, below, skip))
    }"""


def block(before, after):
    conv = nn.Conv2d(before, after, 3, padding=1, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(after), nn.SiLU())


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList([block(1, 3), block(3, 3)])
        self.up = nn.ModuleDict({"0": block(6, 3), "1": block(6, 3)})
        self.head = nn.Conv2d(3, 1, 1)

    def forward(self, x):
        return self.head(self.level(x, 0))

    def level(self, x, i):
        if i == len(self.down):
            return x
        skip = self.down[i](x)
        below = self.level(nn.functional.max_pool2d(skip, 2), i + 1)
        below = nn.functional.interpolate(below, scale_factor=2, mode="bilinear")
        below = nn.functional.pad(below, (0, skip.shape[3] % 2, 0, skip.shape[2] % 2))
        return self.up[str(i)](torch.cat([below, skip], 1))


def begin(kernel, model, maker, device):
    """Give the kernel `model` with the twin's weights, and `x`, which is returned."""
    x = torch.randn(2, 1, 13, 10, dtype=torch.float64, device=device)
    save("before.npz", model.double().to(device).state_dict())
    save("given.npz", {"x": x})
    kernel.run(f"""
        model, x := {maker}, load("x")
        nn.To(model, tensor.Float64)
        must(nn.Load("before.npz", model))""")
    return x


def step(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def assert_weights_agree(kernel, weights):
    kernel.run('must(nn.Save("after.npz", model))')
    assert_file_has("after.npz", weights, 1e-9, "the weights")


def test_a_unet_is_trained_fine_tuned_and_differentiated_by_its_input(kernel, device):
    kernel.run(UNET)
    model = UNet()
    x = begin(kernel, model, "newUNet()", device)
    whole = torch.optim.AdamW(model.parameters(), 0.01)
    decoder = torch.optim.SGD(model.up.parameters(), 0.1, momentum=0.9)
    for _ in range(3):
        step(whole, nn.functional.mse_loss(model.train()(x), x))
        step(whole, nn.functional.mse_loss(model.head(model.level(x, 0).detach()), x))
        model.down.eval()
        step(decoder, nn.functional.l1_loss(model(x), x))
    (gradient,) = torch.autograd.grad(model.eval()(x.requires_grad_()).square().sum(), x)

    kernel.run("""
        whole, decoder := nn.AdamW(model, 0.01), nn.SGD(model.up, 0.1, nn.Momentum(0.9))
        for range 3 {
            whole.Step(func() T { return nn.MSE(model.Forward(x), x) })
            whole.Step(func() T {
                return nn.MSE(model.head.Forward(model.level(x, 0).Detach()), x)
            })
            decoder.Step(func() T { return nn.L1(model.Forward(x), x) })
        }
        _, g := tensor.ValueAndGrad(func(p ...T) T { return model.Forward(p[0]).Square().Sum() }, x)
        must(tensor.Savez("g.npz", map[string]T{"g": g[0]}))""")
    assert_weights_agree(kernel, model.state_dict())
    assert_file_has("g.npz", {"g": gradient}, 1e-9, "the gradient")


SOLVER = """
    type Solver struct {
        prior nn.Sequence
        analysis, synthesis *nn.ConvLayer
        steps, pupil *nn.Param
    }
    func newSolver() *Solver {
        s := &Solver{
            block(1, 2), nn.Conv2d(1, 2, 3), nn.ConvTranspose2d(2, 1, 3),
            nn.NewParam(tensor.Zeros(4)), nn.NewParam(tensor.Complex64.Zeros(13, 10)),
        }
        s.synthesis.Weight = s.analysis.Weight
        return s
    }
    func (s *Solver) iterate(x, y T, i int) T {
        _, g := tensor.ValueAndGrad(func(p ...T) T {
            misfit := nn.MSE(p[0].FFT2().Mul(s.pupil.Value()).IFFT2().Abs(), y)
            return misfit.Add(s.prior.Forward(p[0]).Square().Mean())
        }, x)
        x = x.Sub(g[0].Mul(s.steps.Value().Slice(tensor.At(i))))
        return x.Add(s.synthesis.Forward(s.analysis.Forward(x).Tanh()))
    }
    func (s *Solver) Forward(y T) T {
        x := y
        for i := range 4 { x = tensor.Checkpoint(func() T { return s.iterate(x, y, i) }) }
        return x
    }"""


class Solver(nn.Module):
    def __init__(self):
        super().__init__()
        self.prior = block(1, 2)
        self.analysis, self.synthesis = nn.Conv2d(1, 2, 3), nn.ConvTranspose2d(2, 1, 3)
        self.synthesis.weight = self.analysis.weight
        self.steps = nn.Parameter(torch.rand(4) * 10)
        self.pupil = nn.Parameter(torch.randn(13, 10, dtype=torch.complex128))

    def forward(self, y):
        x = y.clone().requires_grad_()
        for size in self.steps:
            image = torch.fft.ifft2(torch.fft.fft2(x) * self.pupil).abs()
            energy = nn.functional.mse_loss(image, y) + self.prior(x).square().mean()
            x = x - size * torch.autograd.grad(energy, x, create_graph=True)[0]
            x = x + self.synthesis(self.analysis(x).tanh())
        return x


def test_a_checkpointed_solver_learns_through_its_own_gradients(kernel, device):
    kernel.run(UNET + SOLVER)
    model = Solver()
    x = begin(kernel, model, "newSolver()", device)
    optimizer = torch.optim.Adam(model.parameters(), 0.01, eps=1e-3)
    for _ in range(3):
        step(optimizer, nn.functional.mse_loss(model(x), x))
    kernel.run("""
        opt := nn.Adam(model, 0.01, nn.Eps(1e-3))
        for range 3 { opt.Step(func() T { return nn.MSE(model.Forward(x), x) }) }""")
    weights = model.state_dict()
    del weights["synthesis.weight"]
    assert_weights_agree(kernel, weights)


def test_a_unet_trains_and_runs_in_flat_memory(kernel):
    outcome = kernel.run(f"""{UNET}
        model, x := newUNet(), tensor.Rand(2, 1, 64, 64)
        opt := nn.Adam(model, 0.01)
        func loss() T {{ return nn.MSE(model.Forward(x), x) }}
        opt.Step(loss)
        for range 5 {{
            gpumem.ResetPeak()
            opt.Step(loss)
            loss().Item()
            fmt.Println(gpumem.Allocated(), gpumem.Peak())
        }}""")
    (figures,) = set(outcome.stdout.splitlines())
    assert int(figures.split()[0]) == kernel.figures()[0] < MIB


def test_a_copy_of_a_parameter_keeps_its_weights(kernel):
    kernel.run("""
        p := nn.NewParam(tensor.Ones(3))
        opt, best := nn.SGD(p, 1), *p
        func descend() { opt.Step(func() *tensor.Tensor { return p.Value().Sum() }) }
        descend(); descend()
        *p = best
        descend()""")
    assert kernel.value("fmt.Sprint(best.Value().Float64s(), p.Value().Float64s())") == (
        "[1 1 1] [0 0 0]"
    )
    kernel.run("%del p best")
    assert kernel.figures()[0] == 0
