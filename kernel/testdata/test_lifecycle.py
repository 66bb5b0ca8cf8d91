import os
import signal
import subprocess
import time

import pytest
from frontend import TIMEOUT, printed


def test_each_interrupt_of_either_kind_reaches_the_cell(kernel):
    request = kernel.start("print running\nwait\nprint again\nwait\ndescribe")
    kernel.manager.interrupt_kernel()
    kernel.await_output(request)
    interrupt = kernel.send("interrupt_request", {}, "control")
    assert kernel.reply(interrupt, "control") == {"status": "ok"}
    [(_, result)] = kernel.broadcasts(request)
    assert result["data"] == {"text/plain": "1 false 0"}


def test_an_interrupt_is_harmless_when_idle(kernel):
    kernel.manager.interrupt_kernel()
    kernel.ask("interrupt_request", {}, "control")
    time.sleep(0.2)  # nothing shows that the signal has been handled
    assert kernel.value("describe") == "1 false 0"


@pytest.mark.parametrize(("channel", "restart"), [("control", True), ("shell", False)])
def test_shutdown_is_answered_before_the_exit(kernel, channel, restart):
    reply, broadcasts = kernel.ask("shutdown_request", {"restart": restart}, channel)
    assert reply == {"status": "ok", "restart": restart}
    assert broadcasts == [("shutdown_reply", reply)]
    assert kernel.process.wait(TIMEOUT) == 0


@pytest.mark.parametrize("by_signal", [False, True])
def test_stopping_interrupts_the_cell_and_runs_no_more(kernel, tmp_path, by_signal):
    request = kernel.start("print running\nwait\nprint stopped")
    kernel.send("execute_request", {"code": "exit ran after the shutdown"})
    if by_signal:
        kernel.process.send_signal(signal.SIGTERM)
    else:
        kernel.client.shutdown()
    assert printed(kernel.broadcasts(request)) == "stopped\n"
    assert kernel.reply(request)["status"] == "ok"
    assert kernel.process.wait(TIMEOUT) == 0
    assert (tmp_path / "stderr").read_text() == ""


def test_shutdown_does_not_wait_for_a_cell_that_ignores_it(kernel):
    kernel.start("print running\nhang")
    kernel.client.shutdown()
    assert kernel.process.wait(TIMEOUT) == 0


@pytest.mark.parametrize("setting", ["JPY_PARENT_PID=$$", "env -u JPY_PARENT_PID"])
def test_the_kernel_stops_when_its_parent_dies_unreaped(launch, setting):
    kernel = launch(wrapper=["sh", "-c", f'{setting} "$@" & wait', "sh"])
    request = kernel.start("print running\nwait")
    kernel.process.kill()
    assert kernel.reply(request)["status"] == "ok"


@pytest.mark.parametrize("setting", ["JPY_PARENT_PID=0", "env -u JPY_PARENT_PID nohup"])
def test_a_kernel_can_be_told_to_outlive_its_parent(launch, setting):
    kernel = launch(wrapper=["sh", "-c", f'{setting} "$@" & wait', "sh"])
    kernel.process.kill()
    try:
        time.sleep(0.6)  # it looks four times a second
        assert kernel.value("describe") == "1 false 0"
    finally:
        os.killpg(kernel.process.pid, signal.SIGTERM)


def test_the_kernel_exits_when_a_jupyter_that_is_not_its_parent_dies(launch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as jupyter:
        kernel = launch(wrapper=["env", f"JPY_PARENT_PID={jupyter.pid}"])
        kernel.start("print running\nwait")
    assert kernel.process.wait(TIMEOUT) == 0


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("crash 2000", 2, ["fatal error: sync: unlock", "crashWithGoroutines"]),  # overfills a pipe
        ("exit farewell", 1, ["farewell"]),
    ],
)
def test_last_words_reach_the_real_stderr(kernel, tmp_path, code, status, words):
    kernel.manager.interrupt_kernel()
    kernel.send("execute_request", {"code": code})
    assert kernel.process.wait(TIMEOUT) == status
    deadline = time.monotonic() + TIMEOUT
    while not all(word in (tmp_path / "stderr").read_text() for word in words):
        assert time.monotonic() < deadline
        time.sleep(0.01)
