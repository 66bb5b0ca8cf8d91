"""jupyter console in a terminal, read off an emulated screen of 80 columns."""

import os
import re
import sys
import time

import pytest
from client import TIMEOUT

pytest.importorskip("jupyter_console")
pexpect = pytest.importorskip("pexpect")
pyte = pytest.importorskip("pyte")

ROWS, COLUMNS = 70, 80
UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"
TERM = "xterm-256color"  # for "xterm" the pager starts curses, which can leave the screen blank


class Terminal:
    def __init__(self, child):
        self.child, self.type = child, child.send
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self.screen.write_process_input = child.send  # where the cursor is, when asked
        self.stream = pyte.Stream(self.screen)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def await_end(self, pattern):
        """Wait until the screen's text ends in a pattern."""
        deadline = time.monotonic() + TIMEOUT
        while not (match := re.search(f"(?:{pattern})\\Z", self.text)):
            assert time.monotonic() < deadline, f"no {pattern!r} at the end of\n{self.text}"
            if self.child.expect([r"(?s).+", pexpect.TIMEOUT], timeout=1) == 0:
                self.stream.feed(self.child.after)
        return match

    def await_output(self, pattern):
        """Wait for the end of a cell's output, and the next prompt."""
        return self.await_end(pattern + r"\n+In \[\d+\]:")


@pytest.fixture
def terminal(tmp_path):
    folders = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"), str(tmp_path))
    flags = ["--kernel=gokernel", "--no-confirm-exit"]
    flags.append(f"--ZMQTerminalInteractiveShell.kernel_is_complete_timeout={TIMEOUT}")
    with pexpect.spawn(
        sys.executable,
        ["-m", "jupyter_console", *flags],
        env=os.environ | folders | {"TERM": TERM, "PAGER": "cat"},
        cwd=tmp_path,
        dimensions=(ROWS, COLUMNS),
        encoding="utf-8",
    ) as child:
        terminal = Terminal(child)
        yield terminal
        print(terminal.text)


@pytest.mark.filterwarnings("ignore:.*use of forkpty")  # pexpect's child only calls exec
def test_a_session_in_the_console(terminal):
    terminal.await_output(r"\n%help lists the magics\.")

    terminal.type("func twice(n int) int {\r")
    terminal.await_end(r"\.\.\.:")
    terminal.type("return 2 * n\r}\r")
    terminal.await_output(r"\.\.\.:     return 2 \* n\n +\.\.\.: +}")

    terminal.type("twi\t")
    terminal.await_end(r"In \[2\]: twice")
    terminal.type("(21)\r")
    terminal.await_output(r"Out\[2\]: 42")

    terminal.type(UP)
    terminal.await_end(r"In \[3\]: twice\(21\)")
    terminal.type(" + 1\r")
    terminal.await_output(r"Out\[3\]: 43")

    terminal.type('var n int; fmt.Println("How many?"); fmt.Scan(&n); twice(n)\r')
    terminal.await_end(r"\nHow many\?")
    terminal.type("5\r")
    terminal.await_output(r"Out\[4\]: 10")

    terminal.type('x := tensor.Ones(512, 512); fmt.Println("solving"); for { x = x.Add(1) }\r')
    terminal.await_end(r"\nsolving")
    terminal.type(CTRL_C)
    terminal.await_output(r"Interrupted: stopped .*\nReleased .*\nThe notebook's .*")

    terminal.type("%memstat\r")
    report = terminal.await_output(r"(?s:%memstat\n(.*\nfree +[\d.]+ [KMG]iB))")[1]
    assert re.search(r"^x +1 MiB  In\[5\]:1  Float32\[512 512\]$", report, re.MULTILINE)
    assert all(len(line) < COLUMNS for line in report.splitlines()), "a line was wrapped"

    terminal.type("twice?\r")
    terminal.await_output(r"\nfunc twice\(n int\) int")

    terminal.type(CTRL_D)
    terminal.child.expect(pexpect.EOF, timeout=TIMEOUT)
    assert terminal.child.wait() == 0
