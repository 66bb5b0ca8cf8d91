"""A front end that times what it asks of a kernel."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.manager import KernelManager

TIMEOUT = 60


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Add --cpu and --binary, and choose the kernels' device, which is also the result's device."""
    parser.add_argument("--cpu", action="store_true", help="use no GPU")
    parser.add_argument("--binary", type=Path, default=Path(__file__).parents[1] / "bin/gokernel")
    options = parser.parse_args()
    options.device = os.environ["GOKERNEL_DEVICE"] = "cpu" if options.cpu else "cuda"
    return options


class Frontend:
    """A kernel that has just answered its first request."""

    def __init__(self, name: str) -> None:
        self.manager = KernelManager(kernel_name=name)
        # ZeroMQ retries a refused connection after 100 to 200 ms, which would hide a faster launch.
        context = zmq.Context()
        context.setsockopt(zmq.RECONNECT_IVL, 1)

        start = time.perf_counter()
        self.manager.start_kernel(stderr=subprocess.DEVNULL)
        self.client = self.manager.client(context=context)
        self.client.start_channels(hb=False)
        self.client.kernel_info(reply=True, timeout=TIMEOUT)
        self.launch_seconds = time.perf_counter() - start
        provisioner: Any = self.manager.provisioner
        self.pid: int = provisioner.pid

    def close(self) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)
        self.client.context.destroy()

    def evaluate(self, code: str) -> str:
        """Run a cell until it has replied and the kernel is idle. Return its result and output."""
        request, result = self.client.execute(code), ""
        content: dict[str, Any] = {}
        while content.get("execution_state") != "idle":
            message = self.client.get_iopub_msg(timeout=TIMEOUT)
            if message["parent_header"].get("msg_id") == request:
                content = message["content"]
                result += content.get("text") or content.get("data", {}).get("text/plain", "")
        reply = self.client.get_shell_msg(timeout=TIMEOUT)["content"]
        if reply["status"] != "ok":
            raise RuntimeError(f"{code}\nfailed: {reply['evalue']}")
        return result

    def time_cell(self, code: str) -> float:
        start = time.perf_counter()
        self.evaluate(code)
        return time.perf_counter() - start

    def time_completion(self, code: str) -> float:
        start = time.perf_counter()
        reply = self.client.complete(code, reply=True, timeout=TIMEOUT)
        seconds = time.perf_counter() - start
        if not reply["content"]["matches"]:
            raise RuntimeError(f"nothing completes {code}")
        return seconds

    def resident_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) * 1024


@contextmanager
def started(name: str) -> Iterator[Frontend]:
    """A kernel that the front end is also known to hear the output of."""
    frontend = Frontend(name)
    try:
        frontend.client.wait_for_ready(timeout=TIMEOUT)
        yield frontend
    finally:
        frontend.close()


@contextmanager
def installed(binary: str | Path) -> Iterator[Path]:
    """Register a gokernel for this process alone. Yield a folder for scratch files."""
    with tempfile.TemporaryDirectory() as prefix:
        subprocess.run([binary, "install", "--prefix", prefix], check=True, capture_output=True)
        os.environ["JUPYTER_PATH"] = str(Path(prefix, "share", "jupyter"))
        yield Path(prefix)
