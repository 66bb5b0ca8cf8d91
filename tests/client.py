"""A front end for the tests: a real jupyter_client, and what it hears from a cell."""

import contextlib
import json
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_client import BlockingKernelClient, KernelManager

TIMEOUT = 120  # only a failing test waits this long
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


@dataclass
class Outcome:
    """What a cell gave."""

    stdout: str = ""
    stderr: str = ""
    result: str | None = None
    result_data: dict = field(default_factory=dict)
    displays: list = field(default_factory=list)  # as their latest updates left them
    display_ids: list = field(default_factory=list)
    updates: int = 0
    error: dict | None = None
    count: int = 0

    @property
    def message(self):
        assert self.error, f"the cell did not fail: {self}"
        return f"{self.error['ename']}: {self.error['evalue']}"


class Kernel:
    def __init__(self, env, cwd=None, **options):
        self.manager = KernelManager(kernel_name="gokernel", **options)
        self.manager.start_kernel(env=env, cwd=cwd)
        self.pid = self.manager.provisioner.pid
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(timeout=TIMEOUT)

    def close(self):
        process = self.manager.provisioner.process
        self.client.stop_channels()
        self.manager.shutdown_kernel()  # which interrupts first
        assert process.returncode == 0, "the kernel did not end well"

    def attempt(self, code):
        """Run a cell that may fail."""
        return self._finish(self.client.execute(code, stop_on_error=False), Outcome())

    def run(self, code):
        """Run a cell that must succeed."""
        outcome = self.attempt(code)
        assert outcome.error is None, f"{code}\n{outcome.message}"
        return outcome

    def value(self, code):
        return self.run(code).result

    def answer(self, code, *lines):
        """Run a cell that must ask for these lines of input, and succeed."""
        request = self.client.execute(code, allow_stdin=True)
        for line in lines:
            self.client.get_stdin_msg(timeout=TIMEOUT)
            self.client.input(line)
        outcome = self.finish(request)
        assert outcome.error is None, f"{code}\n{outcome.message}"
        return outcome

    def finish(self, request):
        """Return the outcome of a cell that was sent with client.execute."""
        return self._finish(request, Outcome())

    def restart(self, now=False):
        self.manager.restart_kernel(now=now)
        self.pid = self.manager.provisioner.pid
        self.client.wait_for_ready(timeout=TIMEOUT)

    @contextlib.contextmanager
    def another_client(self):
        """Connect a second front end, with a session of its own."""
        client = BlockingKernelClient()
        client.load_connection_info(self.manager.get_connection_info())
        client.start_channels(hb=False)
        try:
            assert client.get_iopub_msg(timeout=TIMEOUT)["msg_type"] == "iopub_welcome"
            yield client
        finally:
            client.stop_channels()

    def interrupt(self, code, delay=0.3, by="signal"):
        """Interrupt a cell a delay after it first prints. Return its outcome and the latency."""
        request, outcome = self.client.execute(code, stop_on_error=False), Outcome()
        while not outcome.stdout:
            assert not self._hear(request, outcome), f"the cell ended by itself: {outcome}"
        time.sleep(delay)
        start = time.perf_counter()
        if by == "signal":
            self.manager.interrupt_kernel()
        else:
            self.client.control_channel.send(self.client.session.msg("interrupt_request", {}))
        self._finish(request, outcome)
        return outcome, time.perf_counter() - start

    def memstat(self):
        return json.loads(self.run("%memstat --json").stdout)

    def figures(self):
        """Return the allocated and the reserved bytes."""
        state = self.memstat()
        return state["allocated"], state["reserved"]

    def listed_bytes(self):
        """Return what nvidia-smi shows for the kernel, or None if it does not list it."""
        return listed_bytes(self.pid)

    def _finish(self, request, outcome):
        while not self._hear(request, outcome):
            pass
        reply = self.client.get_shell_msg(timeout=TIMEOUT)
        while reply["parent_header"]["msg_id"] != request:
            reply = self.client.get_shell_msg(timeout=TIMEOUT)
        assert (reply["content"]["status"] == "error") == (outcome.error is not None)
        outcome.count = reply["content"]["execution_count"]
        return outcome

    def _hear(self, request, outcome):
        """Add the next broadcast to the outcome. Return whether the request is over."""
        message = self.client.get_iopub_msg(timeout=TIMEOUT)
        if message["parent_header"].get("msg_id") != request:
            return False
        content = message["content"]
        match message["msg_type"]:
            case "stream":
                name = content["name"]
                setattr(outcome, name, getattr(outcome, name) + content["text"])
            case "execute_result":
                outcome.result, outcome.result_data = content["data"]["text/plain"], content["data"]
            case "display_data":
                outcome.displays.append(content["data"])
                outcome.display_ids.append(content["transient"].get("display_id"))
            case "update_display_data":
                outcome.updates += 1
                if (updated := content["transient"]["display_id"]) in outcome.display_ids:
                    outcome.displays[outcome.display_ids.index(updated)] = content["data"]
            case "error":
                outcome.error = content
        return content.get("execution_state") == "idle"


def listed_bytes(process):
    query = ["--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    rows = subprocess.check_output(["nvidia-smi", *query], text=True).splitlines()
    listed = {int(pid): int(used) * MIB for pid, used in (row.split(",") for row in rows)}
    return listed.get(process)


def is_running(pid):
    """A process that has ended but that nobody has reaped is not."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition, seconds=15, pause=0.1):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
