"""The installed kernel's life beside Jupyter and its front ends.

kernel/testdata tests the protocol's finer points, against a toy language.
"""

import json
import subprocess
import sys

import pytest
from client import TIMEOUT, eventually, is_running, listed_bytes
from jupyter_client.connect import write_connection_file

LAUNCHER = """
import sys
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="gokernel")
client.execute(sys.argv[1])
while client.get_iopub_msg()["msg_type"] != "stream":
    pass
print(manager.provisioner.pid, flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize(
    "then", ["", "for { x = x.Add(1) }", "!sleep 600", "fmt.Scan(new(int))", "<-make(chan int)"]
)
def test_when_jupyter_is_killed_the_kernel_exits_and_the_gpu_is_free(on_gpu, then):
    code = f"x := tensor.Ones(512, 512); fmt.Println(x.Sum().Item())\n{then}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", LAUNCHER, code], **pipes) as jupyter:
        pid = int(jupyter.stdout.readline())
        assert is_running(pid) and (not on_gpu or listed_bytes(pid))
        jupyter.kill()
    eventually(lambda: not is_running(pid) and not (on_gpu and listed_bytes(pid)))


def test_an_interrupt_reaches_the_whole_process_group(kernel):
    cell = 'child := exec.Command("sleep", "600"); child.Start(); fmt.Println("on"); child.Wait()'
    outcome, _ = kernel.interrupt(cell + "; select {}", 0)  # the child may hear it first
    assert outcome.error["ename"] == "Interrupted"
    assert kernel.value("child.ProcessState") == "signal: interrupt"


def test_curve_keys_are_refused_clearly(binary, tmp_path):
    file, connection = write_connection_file(str(tmp_path / "kernel.json"), ip="127.0.0.1")
    keys = {"curve_publickey": "p" * 40, "curve_secretkey": "s" * 40}
    (tmp_path / "kernel.json").write_text(json.dumps(connection | keys))
    ended = subprocess.run(
        [binary, "kernel", "-f", file], capture_output=True, text=True, timeout=TIMEOUT
    )
    assert ended.returncode == 1 and "CURVE encryption is not supported" in ended.stderr


def test_two_front_ends_share_variables_output_and_history(kernel):
    kernel.run("n := 6")
    with kernel.another_client() as other:
        request = other.execute("n *= 7; fmt.Print(n)")
        while (message := kernel.client.get_iopub_msg(timeout=TIMEOUT))["msg_type"] != "stream":
            pass
        assert (message["parent_header"]["msg_id"], message["content"]["text"]) == (request, "42")
        history = other.history(hist_access_type="tail", n=9, reply=True, timeout=TIMEOUT)
    assert [cell for _, _, cell in history["content"]["history"]] == [
        "n := 6",
        "n *= 7; fmt.Print(n)",
    ]
    assert kernel.run("n").count == 3


def test_ipc_carries_cells_and_input_and_survives_a_cd(start_kernel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    kernel = start_kernel(options={"transport": "ipc", "ip": "socket"})
    assert kernel.answer("%cd ..\nvar n int; fmt.Scan(&n); n", "7").result == "7"
    assert len(list(tmp_path.glob("socket-*"))) == 5
    kernel.client.shutdown()
    assert kernel.manager.provisioner.process.wait(TIMEOUT) == 0
    assert not list(tmp_path.glob("socket-*"))
