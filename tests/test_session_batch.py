"""gokernel run --session: stopping a run, and running it again."""

import re
import signal

import pytest
from batch_files import Batch, code, printed
from client import eventually

SESSION = ("--session", "state/run.session")

SETUP = """
tensor.Seed(7)
k, x := 0, tensor.Randn(256)
// dawdle holds the first attempt back, so that it can be stopped.
func dawdle() {
    if os.Getenv("DAWDLE") != "" && k >= 5 {
        os.WriteFile("dawdling", nil, 0o644)
        time.Sleep(100 * time.Millisecond)
    }
}
fmt.Println("set up")
display.Image(x.Reshape(16, 16))
x.Sum().Item()"""
SOLVE = """
for ; k < n; k++ {
    x = x.Mul(0.9).Add(tensor.Randn(256).Sin())
    dawdle()
    fmt.Println(k, x.Sum().Item())
}"""


@pytest.fixture
def batch(binary, tmp_path):
    batch = Batch(binary, tmp_path)
    yield batch
    for process in batch.started:
        process.kill()


def outputs(notebook):
    return [(cell.execution_count, cell.outputs) for cell in notebook.cells]


@pytest.mark.parametrize(
    ("tags", "end"),
    [((), signal.SIGTERM), (("resumable",), signal.SIGTERM), (("resumable",), signal.SIGKILL)],
)
def test_a_resumed_run_gives_the_same_outputs(batch, tmp_path, tags, end):
    once = '!echo ran >> "log"'
    batch.write(code("n := 0", "parameters"), SETUP, once, code(SOLVE, *tags), "x.Std().Item()")
    batch.run("-p", "n=300")
    undisturbed = outputs(batch.result)

    path = tmp_path / SESSION[1]
    every = "10ms" if end == signal.SIGKILL else "1h"
    first = batch.start("-p", "n=300", *SESSION, "--save-every", every, DAWDLE="1")
    eventually((tmp_path / "dawdling").exists)
    if end == signal.SIGKILL:
        eventually(lambda: b'"stopped"' in path.read_bytes())
    first.send_signal(end)
    batch.finish(first, -end if end == signal.SIGKILL else 128 + end)

    batch.run("-p", "n=300", *SESSION)
    assert outputs(batch.result) == undisturbed
    assert "Warning" not in batch.stderr
    assert "4 of 6 cells finished" in batch.stderr
    assert batch.stdout.startswith("0 ") == (not tags)
    assert (tmp_path / "log").read_text() == "ran\n" * 2


def test_what_has_run_must_not_change_but_the_rest_may(batch, tmp_path):
    cells = [code("n := 1", "parameters"), "m := 2 * n"]
    batch.write(*cells, 'm++; panic("a typo")')
    batch.run("-p", "n=5", *SESSION, status=1)
    before = batch.output.read_bytes(), (tmp_path / SESSION[1]).read_bytes()

    batch.run("-p", "n=6", *SESSION, status=1)
    assert "the parameters have changed from n=5 to n=6" in batch.stderr
    batch.write(cells[0], "m := 3 * n", "m")
    batch.run("-p", "n=5", *SESSION, status=1)
    assert "cell 3 (m := 3 * n) has changed" in batch.stderr
    assert (batch.output.read_bytes(), (tmp_path / SESSION[1]).read_bytes()) == before

    batch.write(*cells, "fmt.Println(m)")
    for _ in range(2):  # the second has nothing to do
        batch.run("-p", "n=5", *SESSION)
        assert printed(batch.result.cells[-1]) == "10\n"
    assert not batch.stdout


def test_skipped_cells_leave_their_settings(batch, tmp_path):
    (tmp_path / "data").mkdir()
    settings = '%memlimit 64MiB\n%spill on\n%env A=1\n%cd data\nos.Setenv("B", "2")'
    report = '%memlimit\n%spill\n%pwd\nfmt.Println(os.Getenv("A"), os.Getenv("B"))\n%cd -'
    batch.write(settings, report)
    batch.run()
    undisturbed = printed(batch.result.cells[-1])
    assert "64 MiB" in undisturbed

    batch.write(settings)
    batch.run(*SESSION)
    batch.write(settings, report)
    batch.run(*SESSION)
    assert batch.stdout == undisturbed


def test_a_resumable_loop_that_would_start_over_gets_a_warning(batch):
    loops = "for k := 0; k < 2; k++ {}", "for range 2 {}", "for k < 2 { for range 2 { k++ } }"
    batch.write("k := 0", *(code(loop, "resumable") for loop in loops))
    batch.run(*SESSION)
    assert re.findall(r"cell (\d) is tagged resumable", batch.stderr) == ["2", "3"]


def test_a_path_that_will_not_do_fails_before_any_cell(batch, kernel, tmp_path):
    batch.write('fmt.Println("ran")')
    kernel.run("%session save by-hand")
    for path, cause in {
        "by-hand": "not saved by gokernel run",
        "in.ipynb": "not a session",
        "new/": "not a regular file",
    }.items():
        batch.run("--session", path, status=1)
        assert cause in batch.stderr
        assert not batch.stdout
