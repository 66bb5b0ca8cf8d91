import datetime

import pytest


def test_kernel_info_is_answered_on_control_while_a_cell_runs(kernel):
    on_shell, _ = kernel.ask("kernel_info_request", {})
    kernel.start("print running\nwait")
    info, _ = kernel.ask("kernel_info_request", {}, "control")
    assert info == on_shell
    assert (info["protocol_version"], info["implementation_version"]) == ("5.5", "1.2.3")
    assert (info["language_info"]["name"], info["language_info"]["version"]) == ("go", "go1.26")
    assert info["banner"] == "a test language"
    assert (info["supported_features"], info["debugger"], info["help_links"]) == ([], False, [])


def test_a_new_subscriber_is_welcomed(kernel):
    assert kernel.welcome["msg_type"] == "iopub_welcome"
    assert kernel.welcome["content"] == {"subscription": ""}
    assert kernel.welcome["parent_header"] == {}
    assert isinstance(kernel.welcome["header"]["date"], datetime.datetime)


def test_replies_to_editing_requests(kernel):
    def matches(start, end, *texts):
        shown = {"start": start, "end": end, "type": "keyword", "signature": "loud"}
        return {
            "matches": list(texts),
            "cursor_start": start,
            "cursor_end": end,
            "metadata": {"_jupyter_types_experimental": [{"text": t, **shown} for t in texts]},
        }

    described = {"found": True, "data": {"text/plain": "é"}, "metadata": {}}
    for kind, content, reply in [
        ("is_complete", {"code": "f()"}, {"status": "complete"}),
        ("is_complete", {"code": "for {"}, {"status": "incomplete", "indent": "\t"}),
        ("complete", {"code": "😀 éa b", "cursor_pos": 3}, matches(2, 3, "É")),
        ("complete", {"code": "😀é"}, matches(0, 2, "😀É")),
        ("complete", {"code": "abc", "cursor_pos": -1}, matches(0, 0)),
        ("complete", {"code": "a ", "cursor_pos": 9}, matches(2, 2)),
        ("inspect", {"code": "😀é", "cursor_pos": 1}, described),
        ("inspect", {"code": "x"}, {"found": False, "data": {}, "metadata": {}}),
        ("history", {"hist_access_type": "tail"}, {"history": []}),
        ("comm_info", {}, {"comms": {}}),
    ]:
        assert kernel.ask(f"{kind}_request", content) == ({"status": "ok", **reply}, [])


@pytest.mark.parametrize(
    ("kind", "content", "channel", "name"),
    [
        ("execute_request", {"code": 7}, "shell", "BadRequest"),
        ("complete_request", {"cursor_pos": "end"}, "shell", "BadRequest"),
        ("history_request", {"hist_access_type": "all"}, "shell", "BadRequest"),
        ("teleport_request", {}, "shell", "Unsupported"),
        ("execute_request", {"code": "value 1"}, "control", "Unsupported"),
    ],
)
def test_a_request_that_cannot_be_served_gets_an_error(kernel, kind, content, channel, name):
    reply, broadcasts = kernel.ask(kind, content, channel)
    assert (reply["status"], reply["ename"], broadcasts) == ("error", name, [])


def test_a_comm_is_closed_at_once_and_gets_no_reply(kernel):
    request = kernel.send("comm_open", {"comm_id": "c", "target_name": "widgets", "data": {}})
    assert list(kernel.broadcasts(request))[1:] == [("comm_close", {"comm_id": "c", "data": {}})]
    assert kernel.value("value next") == "next"


def test_missing_fields_have_defaults_and_no_reply_holds_a_null(kernel):
    def values(content):
        yield content
        if isinstance(content, dict | list):
            for value in content.values() if isinstance(content, dict) else content:
                yield from values(value)

    kinds = "kernel_info", "complete", "inspect", "is_complete", "history", "comm_info", "execute"
    for kind in *kinds, "shutdown":
        reply, broadcasts = kernel.ask(f"{kind}_request", {})
        assert reply.get("ename") != "BadRequest"
        assert None not in values([reply, [content for _, content in broadcasts]]), kind
