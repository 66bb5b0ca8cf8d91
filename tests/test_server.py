"""Through a real jupyter_server and its websocket, with the rate limits that it has by default."""

import json
import uuid

import pytest
from client import TIMEOUT, eventually, is_running
from server import serve

pytest.importorskip("jupyter_server")
websocket = pytest.importorskip("websocket")


class Tab:
    """What a browser tab does with a kernel."""

    def __init__(self, server):
        self.server = server
        self.path = "api/kernels/" + server.call("POST", "api/kernels", {"name": "gokernel"})["id"]
        url = server.url(f"{self.path}/channels", "ws")
        self.socket = websocket.create_connection(url, TIMEOUT, skip_utf8_validation=True)

    def send(self, channel, kind, content):
        header = {"msg_id": uuid.uuid4().hex, "msg_type": kind, "session": "tab", "version": "5.5"}
        message = {"header": header, "parent_header": {}, "metadata": {}, "content": content}
        self.socket.send(json.dumps(message | {"channel": channel}))
        return header["msg_id"]

    def outputs(self, code):
        """Run a cell, and yield the type and content of each output or request for input."""
        request = self.send("shell", "execute_request", {"code": code, "allow_stdin": True})
        while True:
            message = json.loads(self.socket.recv())
            kind, content = message["msg_type"], message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if content.get("execution_state") == "idle":
                return
            if kind not in ("status", "execute_input", "execute_reply"):
                yield kind, content


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve("jupyter_server", tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def tab(server):
    tab = Tab(server)
    yield tab
    tab.socket.close()


def test_100000_lines_arrive_whole_and_in_order(tab):
    # That is 4 MB, and the server drops what exceeds 3 MB in three seconds.
    outputs = list(tab.outputs('for i := range 100000 { fmt.Printf("%-37d é\\n", i) }'))
    assert {(kind, content["name"]) for kind, content in outputs} == {("stream", "stdout")}
    lines = "".join(content["text"] for _, content in outputs).splitlines()
    assert lines == [f"{i:<37} é" for i in range(100_000)]


def test_a_tight_loop_of_displays_loses_none_nor_the_error_after_it(tab):
    code = 'for i := range 1600 { fmt.Print(i); display.HTML(fmt.Sprint(i)) }; panic("the end")'
    *outputs, (kind, _) = tab.outputs(code)
    shown = [content.get("text") or content["data"]["text/html"] for _, content in outputs]
    assert shown == [str(i // 2) for i in range(3200)] and kind == "error"


def test_an_endless_print_loop_is_interrupted(tab):
    outputs = tab.outputs("for i := 0; ; i++ { fmt.Println(i) }")
    _, first = next(outputs)
    tab.server.call("POST", f"{tab.path}/interrupt", {})
    *rest, (_, error) = outputs
    lines = (first["text"] + "".join(content["text"] for _, content in rest)).splitlines()
    assert lines == [str(i) for i in range(len(lines))] and error["ename"] == "Interrupted"


def test_input_goes_through(tab):
    outputs = tab.outputs("var n int; fmt.Scan(&n); n * 7")
    assert next(outputs)[0] == "input_request"
    tab.send("stdin", "input_reply", {"value": "6"})
    assert next(outputs)[1]["data"] == {"text/plain": "42"}


def test_the_kernel_exits_when_the_server_is_killed(tmp_path):
    with serve("jupyter_server", tmp_path) as server:
        tab = Tab(server)
        solve = "x := tensor.Ones(64, 64); fmt.Print(os.Getpid()); for { x = x.Add(1) }"
        pid = int(next(tab.outputs(solve))[1]["text"])
        server.process.kill()
        eventually(lambda: not is_running(pid))
        tab.socket.shutdown()
