"""A restarted kernel says why the one before it died."""

import contextlib
import os
import signal
import stat
from pathlib import Path

import pytest
from client import TIMEOUT

DIED = "The previous kernel died"


def records(kernel):
    connection = Path(kernel.manager.connection_file)
    return list(connection.parent.glob(connection.name + "?*"))


def children(pid):
    for path in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):  # it has just ended
            if f"\nPPid:\t{pid}\n" in path.read_text():
                yield int(path.parent.name)


def restart_after_death(kernel):
    kernel.manager.provisioner.process.wait(TIMEOUT)
    kernel.restart(now=True)  # as Jupyter's restarter does


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("debug.SetMaxStack(1 << 20)\ns := []any{nil}; s[0] = s; fmt.Sprint(s)", "stack overflow"),
        ("syscall.Kill(os.Getpid(), syscall.SIGSEGV); time.Sleep(time.Hour)", "SIGSEGV"),
        ("syscall.Kill(os.Getpid(), syscall.SIGABRT); time.Sleep(time.Hour)", "SIGABRT"),
        ("syscall.Kill(os.Getpid(), syscall.SIGKILL); time.Sleep(time.Hour)", "SIGKILL"),
    ],
)
def test_the_first_cell_after_a_death_says_why(kernel, code, why):
    kernel.run("os.Chdir(os.TempDir())")
    kernel.client.execute(code)
    restart_after_death(kernel)
    kernel.finish(kernel.client.execute("1", silent=True))

    first = kernel.run("1 + 1")
    assert first.result == "2"
    assert first.stderr.startswith(DIED + " while it ran In[2]") and why in first.stderr
    assert len(first.stderr.splitlines()) < 40
    assert kernel.run("3").stderr == ""
    kernel.restart()
    assert kernel.run("4").stderr == ""


def test_an_interrupt_of_every_descendant_spares_the_report(kernel):
    """VS Code interrupts in that way."""
    (relay,) = children(kernel.pid)
    os.kill(relay, signal.SIGINT)
    os.kill(kernel.pid, signal.SIGABRT)
    restart_after_death(kernel)
    assert "SIGABRT" in kernel.run("1").stderr


def test_a_death_between_cells_blames_none(kernel):
    kernel.run("1")
    os.kill(kernel.pid, signal.SIGKILL)
    restart_after_death(kernel)
    assert kernel.run("1").stderr.startswith(DIED + ", and")


def test_the_record_is_private_and_goes_with_a_clean_exit(kernel):
    (record,) = records(kernel)
    assert stat.S_IMODE(record.stat().st_mode) == 0o600
    os.kill(kernel.pid, signal.SIGTERM)
    kernel.manager.provisioner.process.wait(TIMEOUT)
    assert records(kernel) == []
    kernel.restart(now=True)
    assert kernel.run("1").stderr == ""
