import pytest


def test_a_cell_is_echoed_and_gives_its_result(kernel):
    reply, broadcasts = kernel.ask("execute_request", {"code": "value 42"})
    assert reply == {"status": "ok", "execution_count": 1, "user_expressions": {}, "payload": []}
    assert broadcasts == [
        ("execute_input", {"code": "value 42", "execution_count": 1}),
        ("execute_result", {"data": {"text/plain": "42"}, "metadata": {}, "execution_count": 1}),
    ]
    assert kernel.value("describe") == "2 false 0"


@pytest.mark.parametrize(
    ("code", "name", "message", "traceback"),
    [
        ("raise alarm", "Raised", "alarm", ["a", "b"]),
        ("what", "Error", "unknown verb what", ["Error: unknown verb what"]),
        ("panic bug", "InternalError", "bug", ["InternalError: bug"]),
    ],
)
def test_an_error_is_shown_and_the_kernel_carries_on(kernel, code, name, message, traceback):
    reply, [(kind, error)] = kernel.run(code)
    assert (kind, error["ename"], error["evalue"]) == ("error", name, message)
    assert error["traceback"][: len(traceback)] == traceback
    assert reply == {"status": "error", "execution_count": 1, **error}
    assert kernel.value("value alive") == "alive"


@pytest.mark.parametrize(
    ("options", "status", "ran"),
    [
        ({}, "aborted", "[after]"),
        ({"stop_on_error": False}, "ok", "[queued after]"),
        ({"silent": True}, "ok", "[queued after]"),
    ],
)
def test_a_failure_aborts_the_queued_cells(kernel, options, status, ran):
    failing = kernel.send("execute_request", {"code": "wait\nraise alarm", **options})
    queued = kernel.send("execute_request", {"code": "remember queued"})
    other = kernel.send("kernel_info_request", {})
    assert next(kernel.broadcasts(failing)) == ("status", {"execution_state": "busy"})
    kernel.manager.interrupt_kernel()

    assert [kernel.reply(r)["status"] for r in (failing, queued, other)] == ["error", status, "ok"]
    assert kernel.value("remember after") == ran


def test_a_silent_cell_shows_nothing_and_is_not_counted(kernel):
    for code, status in ("print a\nprogress 2\nvalue c", "ok"), ("raise d", "error"):
        reply, broadcasts = kernel.ask("execute_request", {"code": code, "silent": True})
        assert (reply["status"], reply["execution_count"], broadcasts) == (status, 0, [])
    kernel.send("execute_request", {"code": "print a\ndisplay b", "silent": True})
    assert [kernel.next_broadcast()["msg_type"] for _ in range(2)] == ["status", "status"]


def test_a_cell_kept_out_of_the_history_is_not_counted(kernel):
    reply, [(kind, _)] = kernel.run("value 1", store_history=False)
    assert (reply["execution_count"], kind) == (0, "execute_result")


def test_user_expressions_are_silent_and_fail_one_by_one(kernel):
    expressions = {"bad": "raise alarm", "empty": "print hidden", "good": "describe"}
    reply, outputs = kernel.run("print shown", user_expressions=expressions)
    assert outputs == [("stream", {"name": "stdout", "text": "shown\n"})]
    assert reply["status"] == "ok"
    assert reply["user_expressions"] == {
        "bad": {"status": "error", "ename": "Raised", "evalue": "alarm", "traceback": ["a", "b"]},
        "empty": {"status": "ok", "data": {}, "metadata": {}},
        "good": {"status": "ok", "data": {"text/plain": "1 true 0"}, "metadata": {}},
    }
