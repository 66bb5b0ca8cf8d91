"""Pictures, plots and live displays, as a front end gets them."""

import base64
import io
import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from client import MIB, TIMEOUT, eventually
from PIL import Image

MARKUP = '<script>alert(1)</script> & "$x$" 光'  # our font lacks the last, so figures get an SVG

# Each iteration shows its number, in every way. The locals are all the tensors that there are.
WATCHED = """
done := 0
func solve(n int, after func()) {
    bar, view, curves := display.Progress(n), display.Live(), display.Curves()
    x := tensor.Zeros(64, 64)
    for done = 0; done < n; {
        x = x.Add(1)
        done++
        view.Image(x.Neg())
        curves.Add("mean", x.Mean())
        bar.Step()
        after()
    }
}"""


def pixels(data):
    image = Image.open(io.BytesIO(base64.b64decode(data["image/png"])))
    return np.asarray(image.convert("RGB"))


def texts(outcome):
    return [data["text/plain"] for data in outcome.displays]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem is None:  # not a script or a style
            self.text.append(data)


def test_a_cell_that_ends_in_a_picture_has_no_result(kernel):
    for call in ("Image(tensor.Eye(3))", "Images(tensor.Eye(3), tensor.Eye(2))", "Plot([]int{1})"):
        outcome = kernel.run("display." + call)
        assert (outcome.result, outcome.stdout, len(outcome.displays)) == (None, "", 1)
        assert "\n" not in texts(outcome)[0]
        assert pixels(outcome.displays[0]).std() > 0


def test_a_plot_puts_its_points_where_they_belong(kernel):
    (data,) = kernel.run("""
        display.Plot([]int{0, 1, 4}, []float64{1, 100, 10000}, display.LogY())""").displays
    rows, columns = np.nonzero(np.abs(pixels(data) - [0x00, 0x72, 0xB2]).sum(-1) < 90)
    x = (columns - columns.min()) / np.ptp(columns)
    y = (rows.max() - rows) / np.ptp(rows)
    assert np.abs(y - np.interp(x, [0, 0.25, 1], [0, 0.5, 1])).max() < 0.02


def test_images_and_gonum_plots_are_results(kernel):
    outcome = kernel.run("""
        grey := image.NewGray(image.Rect(5, 5, 8, 7))
        grey.Pix[1] = 200
        grey""")
    assert outcome.result == "3 by 2 image"
    assert pixels(outcome.result_data)[..., 0].tolist() == [[0, 200, 0], [0, 0, 0]]
    assert kernel.run("display.Show(grey)").displays == [outcome.result_data]

    outcome = kernel.run("""
        type ramp struct{}
        func (ramp) ColorModel() color.Model { return color.GrayModel }
        func (ramp) Bounds() image.Rectangle { return image.Rect(0, 0, 2048, 2) }
        func (ramp) At(x, y int) color.Color { return color.Gray{uint8(x / 8)} }
        ramp{}""")
    assert outcome.result == "2048 by 2 image, scaled down to 1024 by 1"
    assert pixels(outcome.result_data)[0, 402, 0] == 100

    outcome = kernel.run("""
        p := plot.New()
        p.Title.Text = "Mine"
        p.BackgroundColor = color.RGBA{R: 255, A: 255}
        p""")
    assert outcome.result == "Mine: gonum plot"
    assert pixels(outcome.result_data)[100, 300].tolist() == [255, 0, 0]

    for no_picture in ("grey.Bounds()", "image.Black", "(*image.Gray)(nil)", "&image.Gray{}"):
        assert list(kernel.run(no_picture).result_data) == ["text/plain"]


def test_titles_and_labels_stay_text(kernel):
    outcome = kernel.run(f"""
        text, x := `{MARKUP}`, tensor.Eye(2)
        title := display.Title(text)
        display.Image(x.Mul(1i), title)
        display.Images(title, x, title, display.Colorbar())
        display.Plot(x, title, display.Label(text), display.XLabel(text), display.YLabel(text))
        display.Live(title).Image(x)
        display.Curves(title).Add(text, 1)
        display.Progress(1, title).Step()""")
    *pictures, bar = outcome.displays
    assert len(pictures) == 5
    for form in *(data["image/svg+xml"] for data in pictures), bar["text/html"]:
        page = Page(form)
        assert any(text.startswith(MARKUP) for text in page.text)
        assert "script" not in dict(page.tags)


def test_a_large_image_is_reduced_on_the_device(kernel, side):
    kernel.run(f"x := tensor.Rand({side}, {side})\ngpumem.ResetPeak()")
    (text,) = texts(kernel.run("display.Image(x)"))
    assert "averaged down to [1024 1024]" in text
    assert int(kernel.value("gpumem.Peak() - gpumem.Allocated()")) <= 8 * MIB


@pytest.mark.parametrize("ending", ["finishes", "panics", "is interrupted"])
def test_the_last_state_stays_and_no_memory_does(kernel, ending):
    kernel.run(WATCHED)
    if ending == "finishes":
        outcome = kernel.run("solve(3000, func() {})")
    elif ending == "panics":
        outcome = kernel.attempt('solve(9999, func() { if done == 3000 { panic("diverged") } })')
        assert "diverged" in outcome.message
    else:
        outcome, _ = kernel.interrupt("solve(1e7, func() { if done == 9 { fmt.Println() } })")
    done = int(kernel.value("done"))
    bar, picture, curve = texts(outcome)
    assert bar.startswith(f"{done}/") and "it/s" in bar and "left" not in bar
    assert picture.endswith(f"range {-done} to {-done}")
    assert curve.endswith(f"mean ({done} points, first 1, last {done})")
    assert all("image/png" in data for data in outcome.displays[1:])
    assert outcome.stderr == ""
    assert kernel.figures()[0] == 0


def test_a_solve_is_seen_while_it_runs(kernel, on_gpu):
    kernel.run(WATCHED)
    request = kernel.client.execute("solve(1e7, func() {})", stop_on_error=False)
    memory = "GPU memory" if on_gpu else "tensor memory"
    awaited = {rf"it/s, .* left, {memory} \d", r"image, range -\d\d", r"mean \(\d\d+ points"}
    while awaited:
        message = kernel.client.get_iopub_msg(timeout=TIMEOUT)
        if message["msg_type"] == "update_display_data":
            text = message["content"]["data"]["text/plain"]
            awaited = {pattern for pattern in awaited if not re.search(pattern, text)}
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).displays == []


def test_watching_adds_no_copy_of_the_iterate(kernel):
    loop = """
        gpumem.ResetPeak()
        for range 30 {
            x = x.Mul(0.5).Add(1)
            %s
        }
        gpumem.Peak()"""
    kernel.run("x, view := tensor.Rand(4, 1<<20), display.Live()")
    plain = int(kernel.value(loop % ""))
    watched = kernel.run(loop % "view.Image(x)")
    assert int(watched.result) - plain < 8 * MIB, "a GPU's reduction has a work area of 6 MiB"
    assert texts(watched)[0].endswith("range 2 to 2")
    assert kernel.figures()[0] == 16 * MIB


def test_no_room_for_the_picture_does_not_end_the_solve(kernel):
    kernel.run("x := tensor.Zeros(1024, 1024)\n%memlimit 5MiB")
    outcome = kernel.run("""
        view := display.Live()
        for range 20 {
            x = x.Add(1)
            view.Image(x)
        }""")
    assert "could not be drawn: out of memory" in outcome.stderr
    assert "OutOfMemory" in kernel.attempt("display.Image(x.Mul(1i))").message
    assert kernel.value("%memlimit off\nx.Mean().Item()") == "20"


def test_a_solve_that_runs_out_of_memory_keeps_its_displays(kernel):
    outcome = kernel.attempt("""
        %memlimit 32MiB
        x, view, curves := tensor.Ones(8, 512), display.Live(), display.Curves()
        for {
            x = tensor.Cat(0, x, x)
            view.Image(x.Slice(tensor.Span(0, 8)))
            curves.Add("rows", x.Slice(tensor.All, tensor.At(0)).Sum())
        }""")
    assert "OutOfMemory" in outcome.message
    rows = int(kernel.value("x.Shape()[0]"))
    assert len(outcome.displays) == 2
    assert kernel.value(f'slices.Contains(curves.Values("rows"), {rows})') == "true"
    assert kernel.figures()[0] == rows * 512 * 4


def test_a_goroutine_that_outlives_its_cell_keeps_its_output(kernel):
    kernel.run("""
        view, next := display.Live(), make(chan int)
        go func() {
            for i := range next {
                view.Image(tensor.Full(i, 8, 8).Add(tensor.Rand(8, 8)))
            }
        }()
        next <- 1
        next <- 2""")
    assert kernel.run("next <- 3; next <- 4; close(next)").displays == []
    eventually(lambda: kernel.figures()[0] == 0)
    assert len(kernel.run("view.Image(tensor.Eye(2))").displays) == 1


def test_a_display_as_a_result_shows_its_state(kernel):
    kernel.run("""
        bar, view, curves := display.Progress(9), display.Live(), display.Curves()
        for i := range 3 { bar.Step(); view.Image(tensor.Eye(i + 1)); curves.Add("a", i) }""")
    assert "3/9 (33%)" in kernel.run("bar").result_data["text/html"]
    assert pixels(kernel.run("curves").result_data).std() > 0
    assert pixels(kernel.run("view").result_data)[::170, 0, 0].tolist() == [255, 0, 0]
    assert pixels(kernel.run("view.Image(-tensor.Eye(2)); view").result_data)[0, 0, 0] == 0
    assert kernel.run("display.Live()").result_data == {"text/plain": "Live()"}

    kernel.run("next := make(chan int); go func() { for i := range next { bar.Set(i) } }()")
    kernel.run("next <- 4; next <- 5")
    kernel.run("bar")
    assert texts(kernel.run("next <- 6; next <- 6"))[0].startswith("6/9")


def test_a_histogram_has_numpys_counts(kernel, tmp_path):
    values = np.random.default_rng(1).normal(size=5000).round(1)  # so that many lie on edges
    np.save(tmp_path / "values.npy", values)
    kernel.run('values := tensor.MustLoad("values.npy")')
    for bins, lo, hi in (20, -1, 1), (7, -3, 4), (30, 0.1, 3.1):
        options = f"display.Bins({bins}), display.Range({lo}, {hi})"
        (text,) = texts(kernel.run(f"display.Hist(values, {options})"))
        counts, edges = np.histogram(values, bins, (lo, hi))
        assert f"has {counts.max()} from {edges[counts.argmax()]:.6g} to" in text
        assert f"{values.size - counts.sum()} of 5000 left out" in text


def test_all_survives_saving_and_export(tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    pytest.importorskip("nbconvert")
    sources = [
        f"display.Images(tensor.Eye(2), display.Title(`{MARKUP}`), tensor.Eye(3))",
        "display.Plot([]int{1, 2})",
        "plot.New()",
        "image.NewGray(image.Rect(0, 0, 2, 2))",
        WATCHED + "\nsolve(500, func() {})",
        "v := tensor.Rand(3, 8, 8)\ndisplay.Stack(v)",
        'display.Interact(func(bool) { display.Hist(v) }, display.Checkbox("on", true))',
        "%memstat",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.execute(notebook, kernel_name="gokernel")
    nbformat.write(notebook, tmp_path / "saved.ipynb")
    export = [sys.executable, "-m", "nbconvert", "--to=html", "--no-input", "saved.ipynb"]
    subprocess.run([*export, "--sanitize-html"], cwd=tmp_path, check=True)

    page = Page((tmp_path / "saved.html").read_text().partition("<body")[2])
    images = [attributes for tag, attributes in page.tags if tag == "img"]
    kinds = [re.match(r"data:image/(\w+)", image["src"])[1] for image in images]
    assert kinds == ["svg", *7 * ["png"]]
    assert MARKUP in Page(base64.b64decode(images[0]["src"].split(",")[1]).decode()).text
    assert not [text for text in page.text if "<" in text]
    assert re.search(r"■ v +1 KiB +In\[6\]:1 +Float32\[3 8 8\]\n", "".join(page.text))
    assert any(text.startswith("500/500 (100%)") for text in page.text)


def test_a_picture_that_cannot_be_drawn_does_not_fail_its_cell(kernel):
    kernel.run("type wrapper struct{ image.Image }")
    for setup, cause in {
        "p := plot.New(); p.Y.Scale = plot.LogScale{}": "greater than 0 for a log scale",
        "p := plot.New(); p.X.Min, p.X.Max = 0, math.NaN()": "from 0 to NaN",
        "p := plot.New(); p.Y.Min, p.Y.Max = -1e308, 1e308": "from -1e+308 to 1e+308",
        "p := image.NewPaletted(image.Rect(0, 0, 2, 2), nil)": "*image.Paletted cannot be drawn",
        "p := wrapper{}": "nil pointer",
    }.items():
        outcome = kernel.run(f"{setup}\np")
        assert cause in outcome.stderr and list(outcome.result_data) == ["text/plain"]
        assert cause in kernel.attempt("display.Show(p)").message


def test_showing_a_plot_leaves_it_as_it_was(kernel):
    kernel.run("p := plot.New()\np")
    assert kernel.value("p.X.Min") == "+Inf"
