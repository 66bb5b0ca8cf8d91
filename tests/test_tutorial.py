"""The code in the README and the tutorial, taken from their Markdown and run as a reader would."""

import re
from pathlib import Path

import numpy as np
import tifffile
import torch
from client import KIB, MIB, TIMEOUT

ROOT = Path(__file__).resolve().parent.parent


def blocks(page, language="go"):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def quietly(kernel, cell):
    outcome = kernel.run(cell)
    assert outcome.stderr == ""
    return outcome


def pictures(outcome):
    return [shown["text/plain"] for shown in outcome.displays if "image/png" in shown]


def stop_after_a_redraw(kernel, cell):
    request = kernel.client.execute(cell, stop_on_error=False)
    while kernel.client.get_iopub_msg(timeout=TIMEOUT)["msg_type"] != "update_display_data":
        pass
    kernel.manager.interrupt_kernel()
    return kernel.finish(request)


def iterates(photo, psf):
    """The tutorial's solver in PyTorch, never stopped."""
    b = torch.tensor(photo / photo.max())
    spectrum = torch.fft.rfft2(torch.fft.ifftshift(torch.tensor(psf / psf.sum()).double()))
    x, y, k = b, b, 0
    while True:
        yield x.numpy()
        y = y.detach().requires_grad_()
        residual = torch.fft.irfft2(torch.fft.rfft2(y) * spectrum) - b
        variation = ((y.roll(1, 0) - y) ** 2 + (y.roll(1, 1) - y) ** 2 + 1e-4).sqrt()
        (residual.square().sum() / 2 + 1e-3 * variation.sum()).backward()
        following = (y - y.grad / 1.8).clamp(min=0).detach()
        x, y, k = following, following + (following - x) * k / (k + 3), k + 1


def test_the_readmes_solver_restores_its_image(kernel):
    (solver,) = blocks("README.md")
    kernel.run("tensor.Seed(1)")
    (picture,) = pictures(quietly(kernel, solver))
    assert "Restored: [256 256]" in picture
    blurred, restored = (float(kernel.value(f"imaging.PSNR({v}, truth, 1).Item()")) for v in "bx")
    assert blurred < 21 and restored > 31


def test_the_tutorial_goes_as_it_says(kernel, tmp_path):
    camera, load, solver, endless, look, limit, estimate, fill, spill, save, resume = blocks(
        "docs/tutorial.md"
    )
    kernel.run("tensor.Seed(1)")
    quietly(kernel, camera)
    assert kernel.figures()[0] == 0
    loaded = quietly(kernel, load)
    assert "Uint16[256 256] on " in loaded.result and pictures(loaded)
    quietly(kernel, solver)

    (summary,) = blocks("docs/tutorial.md", "text")
    stopped = stop_after_a_redraw(kernel, endless)
    assert stopped.message.startswith(re.sub(r"\[\d+]", f"[{stopped.count}]", summary))
    before, after, done = re.findall(r"[\d.]+\d|\d", quietly(kernel, look).stdout)
    assert float(after) < float(before)
    holders = {holder["name"] for holder in kernel.memstat()["variables"]}
    assert holders == {"photo", "psf", "b", "H", "x", "y"}
    unbroken = kernel.value(f"""func() float64 {{
        u, v := b, b
        for i := range {done} {{ u, v = iterate(u, v, i) }}
        return ((u - x).Abs() + (v - y).Abs()).Max().Item()
    }}()""")
    assert float(unbroken) < 1e-4

    quietly(kernel, limit)
    assert quietly(kernel, estimate).displays[0]["text/plain"].startswith("It does not fit")
    assert kernel.value("k") == "0"
    full = kernel.attempt(fill)
    assert "keeps 256 KiB more each iteration" in full.stderr
    assert re.match(r"OutOfMemory: .*\nThe largest holders.*\n.* history\[", full.message)
    assert kernel.value("0 < k && k < 200 && k == len(history) && x == history[k-1]") == "true"
    assert pictures(kernel.run(spill))
    state = kernel.memstat()
    assert state["reserved"] <= 32 * MIB and state["parked"] >= 200 * 256 * KIB - 32 * MIB

    quietly(kernel, save)
    assert kernel.figures() == (0, 0)
    kernel.restart()
    assert pictures(quietly(kernel, resume))
    kernel.run('tensor.Save("resumed.tif", x)')

    photo, psf, restored, resumed = (
        tifffile.imread(tmp_path / f"{name}.tif")
        for name in ("photo", "psf", "restored", "resumed")
    )
    expected = {k: x for k, x in zip(range(251), iterates(photo, psf), strict=False) if k >= 200}
    assert restored.dtype == np.float32
    for image, k in ((restored, 200), (resumed, 250)):
        np.testing.assert_allclose(image, expected[k], atol=2e-4)
    assert np.abs(restored - expected[201]).max() > 2e-4, "a repeated iteration would go unseen"

    row, column = np.mgrid[-128:128, -128:128]
    star = (np.sin(12 * np.arctan2(row, column)) > 0) & (np.hypot(row, column) < 110)
    truth = 100 + 4000 * star
    assert np.linalg.norm(restored * photo.max() - truth) < 0.6 * np.linalg.norm(photo - truth)
