import pytest
import zmq
from frontend import TIMEOUT, FrontEnd, printed
from jupyter_client.session import Session


def test_the_heartbeat_answers_while_a_cell_runs(kernel, connect):
    kernel.start("print running\nwait")
    heartbeat = connect(zmq.REQ, "hb")
    heartbeat.send(b"ping")
    assert heartbeat.recv() == b"ping"


def test_unsigned_forged_and_replayed_messages_run_nothing(kernel, connect):
    def cell(key, code):
        session = Session(key=key)
        return session.serialize(session.msg("execute_request", {"code": code}))

    key = kernel.client.session.key
    genuine = cell(key, "remember once")
    shell = connect(zmq.DEALER, "shell")
    for frames in (
        cell(b"", "remember unsigned"),
        cell(b"guess", "remember forged"),
        [b"not a message"],
        genuine,
        genuine,
        cell(key, "remember last"),
    ):
        shell.send_multipart(frames)
    shell.recv_multipart()
    shell.recv_multipart()
    assert kernel.value("remember end") == "[once last end]"


def test_an_oversized_message_ends_only_its_connection(kernel, connect):
    shell = connect(zmq.DEALER, "shell")
    disconnections = shell.get_monitor_socket(zmq.EVENT_DISCONNECTED)
    shell.send(bytes(17 << 20))
    assert disconnections.poll(TIMEOUT * 1000)
    assert kernel.value("value alive") == "alive"


def test_libzmq_gets_answers_to_its_pings(connect):
    shell = connect(zmq.DEALER, "shell", heartbeat_ivl=20, heartbeat_timeout=3000)
    assert not shell.get_monitor_socket(zmq.EVENT_DISCONNECTED).poll(3500)


def test_two_front_ends_share_a_kernel_beside_a_stalled_one(kernel, connect):
    stalled = connect(zmq.SUB, "iopub", rcvhwm=1, rcvbuf=1024, subscribe=b"")
    stalled.recv_multipart()
    second = FrontEnd(kernel.manager)
    try:
        request = second.send("execute_request", {"code": "lines 50000"})
        assert second.reply(request)["status"] == "ok"
        expected = "".join(f"{i}\n" for i in range(50_000))
        assert printed(second.broadcasts(request)) == expected
        assert printed(kernel.broadcasts(request)) == expected
    finally:
        second.client.stop_channels()
    assert kernel.value("describe") == "2 false 0"


@pytest.mark.skipif(not zmq.has("ipc"), reason="this libzmq has no ipc")
def test_ipc_works_over_the_sockets_of_a_killed_kernel(launch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    kernel = launch(transport="ipc", ip="socket")
    assert kernel.value("remember first") == "[first]"
    kernel.manager.restart_kernel(now=True)
    assert kernel.next_broadcast()["msg_type"] == "iopub_welcome"
    assert kernel.value("remember second") == "[second]"


def test_a_reply_follows_a_client_that_reconnects(kernel, connect):
    session = Session(key=kernel.client.session.key)
    first = connect(zmq.DEALER, "shell", identity=b"laptop")
    request = session.send(first, "execute_request", {"code": "print running\nwait"})
    kernel.await_output(request["msg_id"])
    first.close(linger=0)
    second = connect(zmq.DEALER, "shell", identity=b"laptop", immediate=1)
    # An immediate socket can be written only once it has shaken hands.
    assert second.poll(TIMEOUT * 1000, zmq.POLLOUT)
    kernel.ask("kernel_info_request", {}, "control")
    kernel.ask("interrupt_request", {}, "control")
    _, reply = session.recv(second, mode=0)
    assert reply["parent_header"]["msg_id"] == request["msg_id"]


def test_a_shutdown_delivers_what_is_queued(kernel, connect):
    listener = connect(zmq.SUB, "iopub", subscribe=b"")
    listener.recv_multipart()
    kernel.send("execute_request", {"code": "lines 20000"})
    kernel.send("shutdown_request", {})
    assert kernel.process.wait(TIMEOUT) == 0
    session, text = Session(key=kernel.client.session.key), ""
    while (message := session.recv(listener, mode=0)[1])["msg_type"] != "shutdown_reply":
        text += message["content"].get("text", "")
    assert text.split() == [str(i) for i in range(20_000)]
