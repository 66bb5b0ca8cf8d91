from frontend import printed


def test_outputs_keep_their_order(kernel):
    _, outputs = kernel.run("print a\ndisplay b\neprint c\nclear\nchild d\nbytes \0png")
    assert outputs == [
        ("stream", {"name": "stdout", "text": "a\n"}),
        ("display_data", {"data": {"text/plain": "b"}, "metadata": {}, "transient": {}}),
        ("stream", {"name": "stderr", "text": "c\n"}),
        ("clear_output", {"wait": True}),
        ("stream", {"name": "stdout", "text": "d\n"}),
        (
            "execute_result",
            {"data": {"image/png": "AHBuZw=="}, "metadata": {}, "execution_count": 1},
        ),
    ]
    _, outputs = kernel.run("print a\nraise b")
    assert [kind for kind, _ in outputs] == ["stream", "error"]


def test_many_lines_arrive_whole_in_few_messages(kernel):
    _, outputs = kernel.run("lines 100000")
    assert printed(outputs).splitlines() == [str(i) for i in range(100_000)]
    assert len(outputs) < 1000


def test_output_stays_under_the_servers_data_rate(kernel):
    request = kernel.start("flood")
    batches = [kernel.next_broadcast() for _ in range(10)]
    kernel.manager.interrupt_kernel()
    assert kernel.reply(request)["status"] == "ok"

    seconds = (batches[-1]["header"]["date"] - batches[0]["header"]["date"]).total_seconds()
    assert sum(len(batch["content"]["text"]) for batch in batches[:-1]) < 1e6 * seconds


def test_a_second_interrupt_hurries_an_enormous_print(kernel):
    request = kernel.start("megabytes 40")  # at the usual rate, longer than the timeout
    for _ in range(2):
        kernel.reply(kernel.send("interrupt_request", {}, "control"), "control")
    assert kernel.reply(request)["status"] == "ok"


def test_updates_are_thinned_and_end_with_the_last(kernel):
    _, [(kind, first), *updates] = kernel.run("progress 10000")
    assert (kind, first["transient"]) == ("display_data", {"display_id": "bar"})
    assert len(updates) < 1000
    assert updates[-1] == (
        "update_display_data",
        {"data": {"text/plain": "10000"}, "metadata": {}, "transient": {"display_id": "bar"}},
    )


def test_an_update_shows_while_the_cell_runs(kernel):
    request = kernel.send("execute_request", {"code": "progress 1\nwait"})
    assert any(kind == "update_display_data" for kind, _ in kernel.broadcasts(request))


def test_data_that_json_cannot_hold_is_explained(kernel):
    reply, [(_, display), _] = kernel.run("nan")
    assert "NaN" in display["data"]["text/plain"]
    assert "NaN" in reply["evalue"]


def test_background_output_goes_to_the_latest_visible_cell(kernel, tmp_path):
    kernel.run(f"background {tmp_path / 'go'}")
    latest = kernel.send("execute_request", {"code": "value latest"})
    kernel.reply(latest)
    kernel.run("value hidden", silent=True)
    kernel.ask("kernel_info_request", {})

    (tmp_path / "go").touch()
    later = kernel.broadcasts(latest)
    assert next(later) == ("stream", {"name": "stdout", "text": "printed later\n"})
    assert next(later)[1]["data"] == {"text/plain": "displayed later"}
