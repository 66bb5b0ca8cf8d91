"""A real Jupyter server on loopback, with settings and files of its own."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import urllib.request
from dataclasses import dataclass

from client import TIMEOUT, eventually


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    token: str

    def url(self, path, scheme="http"):
        return f"{scheme}://127.0.0.1:{self.port}/{path}?token={self.token}"

    def call(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url(path), data, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=TIMEOUT) as response:
            return json.loads(response.read() or "null")


@contextlib.contextmanager
def serve(module, folder, *flags):
    """Run jupyter_server or jupyterlab, with folder/work as its root."""
    (folder / "work").mkdir()
    token = secrets.token_hex()
    names = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"
    env = os.environ | dict.fromkeys(names, str(folder)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", module, "--no-browser", "--ip=127.0.0.1", "--port=0", *flags]
    command.append("--ServerApp.jpserver_extensions=jupyter_lsp=False")  # it searches for programs
    if os.geteuid() == 0:
        command.append("--allow-root")
    with subprocess.Popen(command, cwd=folder / "work", env=env) as process:
        try:
            info = folder / f"jpserver-{process.pid}.json"
            eventually(lambda: process.poll() or (info.exists() and info.stat().st_size), TIMEOUT)
            yield Server(process, json.loads(info.read_text())["port"], token)
        finally:
            process.terminate()
