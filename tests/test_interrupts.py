"""An interrupt stops work that has begun. The work here would take minutes or hours."""

import pytest
from client import TIMEOUT, eventually

CHAIN = "x" + ".MatMul(w)" * 200
LONG = {
    "products": f"x = {CHAIN}",
    "products after an elementwise step": "x = x.Add(1)" + CHAIN[1:],
    "a read": f"total = {CHAIN}.Sum().Item()",
    "transforms": "x = x" + ".FFT2().IFFT2().Real().Tanh().MatMul(w)" * 40,
    "a forward pass": "x = net.Forward(x)",
    "a step": "opt.Step(func() *tensor.Tensor { return net.Forward(x).Mean() })",
    "a picture": f"display.Image({CHAIN})",
    "a factorisation": "_, x, _ = x.Reshape(-1, 1024, 1024).SVD()",
}


@pytest.fixture
def busy(kernel, on_gpu):
    kernel.run(f"""
        n := {16384 if on_gpu else 2048}
        x, w, total := tensor.Rand(n, n), tensor.Rand(n, n).Div(n), 0.0
        layers := slices.Repeat([]nn.Layer{{nn.Linear(n, n, nn.NoBias())}}, 40)
        net := nn.Sequential(layers...)
        opt := nn.SGD(net, 0.1)
        func state() string {{ return fmt.Sprint(x.Sum().Item(), total, w.Sum().Item()) }}""")
    return kernel


@pytest.mark.parametrize("name", LONG)
def test_variables_keep_their_old_values(busy, name):
    before, allocated = busy.value("state()"), busy.figures()[0]
    outcome, _ = busy.interrupt("fmt.Println()\n" + LONG[name])
    assert outcome.message.startswith("Interrupted: stopped at ")
    assert busy.value("state()") == before
    eventually(lambda: busy.figures()[0] == allocated)


def test_a_long_iteration_is_taken_back_whole(busy):
    busy.run("""
        type Solver struct { x *tensor.Tensor; k int }
        s := &Solver{x: x}""")
    outcome, _ = busy.interrupt(f"""for {{
            fmt.Println()
            s.k++
            if s.k < 3 {{ s.x = s.x.Add(1) }} else {{ s.x = s.{CHAIN} }}
        }}""")
    assert "after a whole iteration" in outcome.message
    assert busy.value("fmt.Sprint(s.k, math.Round(s.x.Sub(x).Mean().Item()))") == "2 2"


def test_cells_run_while_a_goroutine_computes(busy):
    busy.run(f"var y *tensor.Tensor; go func() {{ y = {CHAIN}; y.Sum().Item() }}()")
    assert busy.value("time.Sleep(100*time.Millisecond); tensor.Ones(4).Sum().Item()") == "4"
    assert busy.memstat()["allocated"] > 0
    assert "Stopped 1 of 1" in busy.run("%goroutines stop all").stdout
    assert busy.value("y == nil") == "true"


def send_interrupt(kernel, by):
    if by == "signal":
        kernel.manager.interrupt_kernel()
    else:
        kernel.client.control_channel.send(kernel.client.session.msg("interrupt_request", {}))


@pytest.mark.parametrize("by", ["signal", "message"])
def test_an_interrupt_while_idle_spares_the_next_cell(kernel, by):
    hit = 0
    for _ in range(200):
        send_interrupt(kernel, by)
        hit += kernel.attempt("time.Sleep(time.Millisecond)").error is not None
    assert hit == 0


@pytest.mark.parametrize("by", ["signal", "message"])
def test_an_interrupt_as_a_cell_starts_is_not_lost(kernel, by):
    for _ in range(200):
        request = kernel.client.execute("time.Sleep(10 * time.Second)", stop_on_error=False)
        while (
            kernel.client.get_iopub_msg(timeout=TIMEOUT)["parent_header"].get("msg_id") != request
        ):
            pass  # until the busy status
        send_interrupt(kernel, by)
        assert kernel.finish(request).message.startswith("Interrupted")
