"""Controls and the slice viewer, as a front end with ipywidgets works them."""

import json
import subprocess

import pytest
from client import KIB, MIB, TIMEOUT

VIEW = "application/vnd.jupyter.widget-view+json"
TUNE = """x := tensor.Ones(256, 256)
display.Interact(func(weight float64, steps int, negate bool, name string) {
    fmt.Println(weight, steps, negate, name)
    y := x * weight
    for i := 0; i < steps || name == "endless"; i++ { y = y.Roll(1, 0) + 1 }
    if name == "fails" { panic("diverged") }
    if name == "huge" { x = x + tensor.Rand(4096, 4096).FFT2().Abs().Sum() }
    display.Image(y)
}, display.LogSlider("weight", 0.01, 100, 1), display.Slider("steps", 0, 9, 0),
    display.Checkbox("negate", false),
    display.Dropdown("name", "ends", "endless", "fails", "huge"))"""


class Page:
    """Keeps the models, and the outputs that have IDs."""

    def __init__(self, kernel):
        self.kernel, self.models, self.outputs = kernel, {}, {}

    def send(self, kind, content, **metadata):
        message = self.kernel.client.session.msg(kind, content, metadata=metadata)
        self.kernel.client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def hear(self):
        message = self.kernel.client.get_iopub_msg(timeout=TIMEOUT)
        content = message["content"]
        match message["msg_type"]:
            case "comm_open":
                assert message["metadata"] == {"version": "2.1.0"}
                self.models[content["comm_id"]] = content["data"]["state"]
            case "comm_msg" if "states" in content["data"]:
                self.models = {k: v["state"] for k, v in content["data"]["states"].items()}
            case "comm_msg" if content["comm_id"] in self.models:
                self.models[content["comm_id"]] |= content["data"]["state"]
            case "comm_close":
                del self.models[content["comm_id"]]
            case "display_data" | "update_display_data":
                self.outputs[content["transient"].get("display_id")] = content["data"]
            case "error":
                pytest.fail(content["evalue"])
        return message

    def finish(self, request):
        while True:
            message = self.hear()
            idle = message["content"].get("execution_state") == "idle"
            if idle and message["parent_header"]["msg_id"] == request:
                return

    def run(self, code, **metadata):
        self.finish(self.send("execute_request", {"code": code}, **metadata))

    def connect(self):
        """Do as JupyterLab's widget manager does."""
        self.send("comm_open", {"comm_id": "c", "target_name": "jupyter.widget.control"})
        return self.send("comm_msg", {"comm_id": "c", "data": {"method": "request_states"}})

    def control(self, label):
        (found,) = [k for k, state in self.models.items() if state.get("description") == label]
        return found

    def start(self, label, **state):
        data = {"method": "update", "state": state}
        return self.send("comm_msg", {"comm_id": self.control(label), "data": data})

    def set(self, label, **state):
        self.finish(self.start(label, **state))
        return self.shown()

    def shown(self):
        """The text of all that Output widgets hold."""
        outputs = [o for state in self.models.values() for o in state.get("outputs", [])]
        return [o.get("text") or o.get("evalue") or o["data"]["text/plain"] for o in outputs]

    def saved(self):
        return [data["text/plain"] for data in self.outputs.values()]


@pytest.fixture
def page(kernel):
    return Page(kernel)


def test_controls_run_their_function_as_a_cell(page, kernel):
    page.run(TUNE)
    assert page.shown() == ["1 0 false ends\n", "[256 256] Float32 image, range 1 to 1"]
    page.set("negate", value=True)
    page.set("steps", value=99)
    assert page.set("weight", value=0.5)[0] == "0.5 9 true ends\n"
    assert page.set("weight", value="NaN")[1].endswith("range 9.5 to 9.5")
    advice, settings, printed, picture = page.saved()
    assert "jupyterlab_widgets" in advice and "\n" not in advice
    assert settings == "weight = 0.5, steps = 9, negate = true, name = ends"
    assert [printed + "\n", picture] == page.shown()

    assert page.set("name", index=2)[1] == "In[1]:6: diverged"
    request = page.start("name", index=1)
    while page.shown() != ["0.5 9 true endless\n"]:
        page.hear()
    kernel.manager.interrupt_kernel()
    page.finish(request)
    assert page.shown()[1].startswith("stopped the loop at In[1]:5 after a whole iteration")
    page.run("%memlimit 16MiB")
    assert "out of memory" in page.set("name", index=3)[1]
    assert kernel.figures()[0] == 256 * KIB
    assert kernel.value("x.Max().Item()") == "1"

    page.run("x := tensor.Zeros(2, 2)")
    assert page.set("name", index=0)[1] == "[2 2] Float32 image, range 9 to 9"
    page.run("%reset_gpu")
    assert "dropped by %reset_gpu" in page.set("steps", value=1)[1]


def test_controls_keep_what_they_captured_until_their_cell_is_replaced(page, kernel):
    page.run("""func tune(x *tensor.Tensor) {
        display.Interact(func(on bool) { fmt.Println(x.Sum().Item()) },
            display.Checkbox("on", false))
    }""")
    for _ in range(2):
        page.run("tune(tensor.Ones(512, 512).CumSum(0).Greater(0).To(tensor.Float32))", cellId="a")
        assert kernel.figures()[0] == MIB
    assert page.set("on", value=True) == ["262144\n"]
    assert "display.Interact → x" in kernel.run("%memstat").displays[0]["text/plain"]
    page.run("", cellId="b", deletedCells=["a"])
    assert (page.models, kernel.figures()[0]) == ({}, 0)

    page.run("for range 70 { tune(tensor.Ones(1)) }")
    assert len(page.shown()) == 64
    page.run("%reset -f")
    assert (page.models, kernel.figures()[0]) == ({}, 0)


def test_a_function_may_watch_a_solve_print_much_and_show_controls(page):
    page.run("""volume := tensor.Zeros(2, 5, 5)
    display.Interact(func(n int) {
        bar := display.Progress(n)
        for range n { bar.Step() }
        for i := range n { fmt.Println(i) }
        display.Stack(volume)
    }, display.Dropdown("n", []int{3, 30000}))""")
    assert page.shown()[0].startswith("3/3 (100%)")
    count = len(page.models)
    note, bar, printed, *_ = page.set("n", index=1)
    assert "dropped" in note and bar.startswith("30000/30000")
    assert printed.endswith("29999\n") and len(printed) <= 100 * KIB
    assert len(page.models) == count
    assert page.set("slice", value=0)[-1].startswith("slice 0 along axis 0")


def test_a_stack_shows_slices_and_keeps_no_volume(page, kernel):
    page.run("v := tensor.Linspace(0, 239, 240).Reshape(4, 6, 10)\ndisplay.Stack(v)")
    limits = "shown from 0 to 239"
    assert page.shown() == [
        f"slice 2 along axis 0: [6 10] Float32 image, range 120 to 179, {limits}"
    ]
    assert page.saved()[1] == f"4 of 4 slices: [4 6 10] Float32 volume, {limits}"
    page.set("axis", index=2)
    assert page.models[page.control("slice")]["max"] == 9
    page.run("%reset_gpu --keep")
    assert page.set("slice", value=9) == [
        f"slice 9 along axis 2: [4 6] Float32 image, range 9 to 239, {limits}"
    ]

    for dropping in "v = nil", "v = v + 1", "%del v", "%reset_gpu", "v = nil; display.Stack(w + 1)":
        page.run("w := tensor.Zeros(1, 1, 1); v := tensor.Rand(16, 128, 128); display.Stack(v)")
        page.run(dropping)
        assert not page.models
        assert (
            "no variable has this volume"
            in page.outputs[[k for k in page.outputs if k][-1]]["text/plain"]
        )
        assert kernel.figures()[0] < (2 * MIB if "v + 1" in dropping else MIB)


def test_a_stack_needs_room_for_one_slice(page, kernel):
    page.run("v := tensor.Rand(256, 128, 128)\ndisplay.Stack(v)")
    page.set("axis", index=2)
    assert page.shown()[0].startswith("slice 64 along axis 2: [256 128]")
    assert kernel.memstat()["peak"] < 17 * MIB


def test_estimates_sessions_and_batch_runs_have_no_controls(page, kernel, binary, tmp_path):
    stack = "\nv := tensor.Rand(4, 6, 10)\ndisplay.Stack(v)\ndisplay.Hist(v)"
    page.run("%%estimate\n" + TUNE + stack)
    assert not page.models and len(page.outputs) == 1

    page.run("%session auto s.zip 1h\nchosen := 0")
    page.run('display.Interact(func(n int) { chosen = n }, display.Slider("n", 0, 9, 1))')
    page.set("n", value=7)
    kernel.restart(now=True)
    assert kernel.value("%session load s.zip\nchosen") == "7"

    cell = {"cell_type": "code", "metadata": {}, "source": TUNE + stack, "outputs": []}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "in.ipynb").write_text(json.dumps(notebook))
    subprocess.run([binary, "run", "in.ipynb", "-o", "out.ipynb"], cwd=tmp_path, check=True)
    printed, *pictures = json.loads((tmp_path / "out.ipynb").read_text())["cells"][0]["outputs"]
    assert "".join(printed["text"]) == "1 0 false ends\n"
    assert [sorted(p["data"]) for p in pictures] == 3 * [["image/png", "text/plain"]]


def test_a_page_that_connects_in_a_solve_gets_its_displays(page, kernel):
    page.finish(page.connect())
    solve = "bar := display.Progress(0)\nfor { bar.Step(); time.Sleep(time.Millisecond) }"
    request = kernel.client.execute(solve)
    while not any(VIEW in data for data in page.outputs.values()):
        page.hear()

    page.models = {}
    page.connect()
    while not page.models:
        assert page.hear()["msg_type"] != "status"
    first = page.shown()
    while page.shown() == first:
        page.hear()
    kernel.manager.interrupt_kernel()
    (last,) = page.outputs
    while VIEW in page.outputs[last]:
        page.hear()
    assert page.shown() == page.saved()
    assert "stopped" in kernel.finish(request).message
