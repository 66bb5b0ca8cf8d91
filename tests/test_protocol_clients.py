"""Clients that are stalled, gone, slow or broken, beside one that must notice nothing."""

import contextlib
import re
import resource
import socket
from pathlib import Path

import pytest
import zmq
from client import KIB, MIB, TIMEOUT
from jupyter_client.session import Session

CHANNELS = dict.fromkeys(["shell", "control", "stdin"], b"DEALER") | {"iopub": b"SUB", "hb": b"REQ"}
GREETING = b"\xff\0\0\0\0\0\0\0\0\x7f\x03\x00NULL".ljust(64, b"\0")


def command(body):
    return b"\x04" + bytes([len(body)]) + body


def ready(kind):
    return GREETING + command(b"\x05READY\x0bSocket-Type" + len(kind).to_bytes(4, "big") + kind)


def frame_header(length):
    return b"\x02" + length.to_bytes(8, "big")


def memory(kernel, figure="VmRSS"):
    status = Path(f"/proc/{kernel.pid}/status").read_text()
    return int(re.search(rf"{figure}:\s+(\d+)", status)[1]) * KIB


def cap_memory(kernel, spare):
    resource.prlimit(kernel.pid, resource.RLIMIT_DATA, (memory(kernel, "VmData") + spare,) * 2)


@pytest.fixture
def kernel(start_kernel):
    return start_kernel(GOKERNEL_DEVICE="cpu")  # CUDA's libraries would blur the memory figures


@pytest.fixture
def dial(kernel):
    """Open plain TCP connections to the kernel's ports."""
    with contextlib.ExitStack() as stack:
        yield lambda channel: stack.enter_context(
            socket.create_connection(
                ("127.0.0.1", getattr(kernel.manager, f"{channel}_port")), TIMEOUT
            )
        )


@pytest.fixture
def connect(kernel):
    """Open libzmq sockets that buffer next to nothing."""
    context = zmq.Context()

    def connect(kind, channel):
        opened = context.socket(kind)
        opened.rcvhwm, opened.rcvbuf, opened.rcvtimeo = 1, 4096, TIMEOUT * 1000
        opened.connect(f"tcp://127.0.0.1:{getattr(kernel.manager, f'{channel}_port')}")
        if kind == zmq.SUB:
            opened.subscribe(b"")
            opened.recv_multipart()  # the welcome
        return opened

    yield connect
    context.destroy(linger=0)


def test_malformed_and_oversized_input_is_hung_up_on_under_a_memory_cap(kernel, dial):
    kernel.run("n := 42")
    cap_memory(kernel, 256 * MIB)
    for channel, kind in CHANNELS.items():
        for data in (
            b"GET / HTTP/1.1\r\n".ljust(64),
            GREETING + command(b"\x05READY\x0bSock"),
            ready(b"TOASTER"),
            ready(kind) + frame_header(16 * MIB + 1),
            ready(kind) + frame_header(1 << 40),
            ready(kind) + frame_header((1 << 64) - 1),
            ready(kind) + b"\x01\x00" * 2000,
        ):
            connection = dial(channel)
            connection.sendall(data)
            with contextlib.suppress(ConnectionResetError):
                while connection.recv(4096):
                    pass
    assert kernel.value("n") == "42"


def test_unfinished_greetings_and_messages_block_nobody_and_fit_the_cap(kernel, dial):
    kernel.run("n := 42")
    cap_memory(kernel, 256 * MIB)
    for channel in CHANNELS:
        dial(channel).sendall(GREETING[:9])
    for _ in range(50):
        dial("shell").sendall(ready(b"DEALER") + frame_header(16 * MIB))
    with kernel.another_client() as other:
        assert other.execute("n++", reply=True, timeout=TIMEOUT)["content"]["status"] == "ok"
    assert kernel.value("n") == "43"


def test_a_cell_just_under_the_size_limit_runs(kernel):
    assert kernel.value("// " + "x" * (16 * MIB - KIB) + "\n42") == "42"


def test_a_client_that_reads_no_replies_blocks_nobody_and_loses_none(kernel, connect):
    deaf, session = connect(zmq.DEALER, "shell"), Session(key=kernel.client.session.key)
    kernel.run("// " + "x" * 100_000)
    requests = [
        session.send(deaf, "history_request", {"hist_access_type": "range", "stop": 2})["msg_id"]
        for _ in range(100)  # more than the sockets' buffers hold
    ]
    while kernel.client.get_iopub_msg(timeout=TIMEOUT)["parent_header"]["msg_id"] != requests[-1]:
        pass
    assert kernel.value("6 * 7") == "42"
    assert [session.recv(deaf, 0)[1]["parent_header"]["msg_id"] for _ in requests] == requests


def test_stalled_and_vanished_subscribers_cost_a_reader_nothing(kernel, connect):
    connect(zmq.SUB, "iopub").close(linger=0)
    stalled = connect(zmq.SUB, "iopub")
    kernel.run('page := strings.Repeat("x", 1<<20)')
    before = memory(kernel)
    outcome = kernel.run("for i := range 400 { display.HTML(fmt.Sprint(i, page)) }")
    assert [shown["text/html"][:-MIB] for shown in outcome.displays] == [*map(str, range(400))]
    assert memory(kernel) - before < 250 * MIB  # and not the 400 MiB or more that were sent
    stalled.close(linger=0)


def test_a_subscriber_that_reads_late_misses_nothing(kernel, connect):
    late, session = connect(zmq.SUB, "iopub"), Session(key=kernel.client.session.key)
    kernel.run("for i := range 1500 { display.HTML(fmt.Sprint(i)) }")  # past libzmq's usual limit
    heard = []
    while len(heard) < 1500:
        content = session.recv(late, 0)[1]["content"]
        heard += [content["data"]["text/html"]] if "data" in content else []
    assert heard == [*map(str, range(1500))]
    assert session.recv(late, 0)[1]["content"] == {"execution_state": "idle"}


def test_an_endless_print_loop_stops_and_does_not_grow(kernel):
    outcome, _ = kernel.interrupt(
        """
        var m runtime.MemStats
        var live []uint64
        line := strings.Repeat("x", 999)
        for i := 0; ; i++ {
            if i%500 == 0 {
                runtime.GC(); runtime.ReadMemStats(&m)
                live = append(live, m.HeapAlloc)
            }
            fmt.Println(line)
        }""",
        delay=4,
    )
    assert outcome.error["ename"] == "Interrupted"
    printed = outcome.stdout.splitlines()
    assert set(printed) == {"x" * 999} and len(printed) > 500
    assert int(kernel.value("slices.Max(live) - live[0]")) < MIB
