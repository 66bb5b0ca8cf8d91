"""gokernel run, and Jupyter's own ways to run a notebook."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from batch_files import GO, Batch, code, nbformat, printed, read_notebook, write_notebook
from client import TIMEOUT, eventually

FISTA = Path(__file__).resolve().parent.parent / "notebooks" / "lensless_fista.ipynb"

# It checks that it has stopped between iterations, and takes its time to say so.
SOLVER = """
func solve() {
    x, n := tensor.Zeros(64), 0.0
    defer func() {
        time.Sleep(2 * time.Second)
        fmt.Println("whole:", x.Mean().Item() == n)
    }()
    fmt.Println("kernel", os.Getpid())
    for {
        x = x.Add(1)
        n++
    }
}
solve()"""


@pytest.fixture
def batch(binary, tmp_path):
    batch = Batch(binary, tmp_path)
    yield batch
    for process in batch.started:
        process.kill()


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_parameters_are_set_recorded_and_reproducible(batch):
    batch.write(
        "type Mode int\nconst (Fast Mode = iota; Exact)\n%memlimit 1GiB",
        code('n, mode := 1, Fast\nlabel := ""\nsteps := []float32{1}\nkept := 7', "parameters"),
        'fmt.Printf("%d %d %v %d\\n%s", n, mode, steps, kept, label)',
    )
    label = ' "); panic("code\n%reset_gpu\n!false // é\u00a0\\ '
    batch.run(
        *("-p", "n=2", "-p", "n=3", "-p", "mode=Exact", "-p", "steps=0.5,2"), "-p", f"label={label}"
    )
    first = batch.result
    assert printed(first.cells[3]) == f"3 1 [0.5 2] 7\n{label}"
    assert first.cells[2].metadata.tags == ["injected-parameters"]
    assert [cell.execution_count for cell in first.cells] == [1, 2, 3, 4]
    record = first.metadata.gokernel
    assert record.parameters == {"n": "3", "mode": "Exact", "steps": "0.5,2", "label": label}
    assert record.status == "ok"
    assert first.metadata.language_info.name == "go"
    assert label in batch.stdout
    assert "[4/4]" in batch.stderr

    batch.run(files=("out.ipynb", "-o", "again.ipynb"))
    assert read_notebook(batch.folder / "again.ipynb").cells[1:] == first.cells[1:]

    batch.run("-p", "kept=8", files=("out.ipynb", "-o", "out.ipynb"))
    assert printed(batch.result.cells[3]) == f"3 1 [0.5 2] 8\n{label}"


@pytest.mark.parametrize(
    ("setting", "status", "message"),
    [
        ("m=1", 1, "there is no parameter m: the parameters cell declares n, x"),
        ("n=300", 1, "n has the type uint8: 300 overflows uint8"),
        ("n=os.Getpid()", 1, "is not a whole number"),
        ("k=1", 1, "k is a constant"),
        ("x=1", 1, "x has the type *tensor.Tensor"),
        ("n", 2, "want name=value"),
    ],
)
def test_a_bad_parameter_is_refused_before_anything_runs(batch, setting, status, message):
    batch.write(
        '%memlimit off\nos.WriteFile("ran", nil, 0o644)',
        code("const k = 2\nvar n uint8\nx := tensor.Ones(1)", "parameters"),
    )
    batch.run("-p", setting, status=status)
    assert message in batch.stderr
    assert os.listdir(batch.folder) == ["in.ipynb"]


def test_a_parameter_is_checked_later_if_its_type_is_made_by_the_run(batch):
    (batch.folder / "go.mod").write_text("module lab\n\ngo 1.26\n")
    (batch.folder / "made").mkdir()
    batch.write(
        'os.WriteFile("made/m.go", []byte("package made; type K int8; const Big K = 99"), 0o644)',
        code('import "lab/made"\nvar k made.K', "parameters"),
        "k",
    )
    batch.run("-p", "k=1000", status=1)
    assert "1000 overflows int8" in batch.result.cells[2].outputs[0].evalue
    batch.run("-p", "k=Big")
    assert batch.result.cells[3].outputs[0].data["text/plain"] == "99"


def test_a_value_computed_too_early_is_warned_of(batch):
    batch.write(code("n := 1\nside := 2 * n", "parameters"))
    batch.run("-p", "n=2")
    assert "Warning: the parameters cell itself uses n" in batch.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x := 1", "not a notebook: line 1"),
        ("[]", "not a notebook"),
        ('{"nbformat": 3, "worksheets": []}', "nbformat 3 is not supported"),
        ('{"nbformat": 4, "cells": [null]}', "cell 1 has no cell_type"),
        ('{"nbformat": 4, "cells": []}', 'no code cell is tagged "parameters"'),
        (
            '{"nbformat": 4, "cells": [], "metadata": {"kernelspec": {"language": "python"}}}',
            "its language is python",
        ),
    ],
)
def test_a_bad_notebook_is_refused(batch, content, message):
    batch.input.write_text(content)
    batch.output.write_text("earlier results")
    batch.run("-p", "n=1", status=1)
    assert f"in.ipynb: {message}" in batch.stderr
    assert batch.output.read_text() == "earlier results"


@pytest.mark.parametrize("minor", range(6))
def test_the_version_and_what_is_unknown_are_kept(batch, minor):
    markdown = {"cell_type": "markdown", "metadata": {"ours": [1.0, 2**70]}, "source": "é <b>"}
    if minor >= 1:
        markdown["attachments"] = {"a.png": {"image/png": "AA=="}}
    cells = [markdown, code("n := 1", "parameters"), code("n"), code("")]
    for i, cell in enumerate(cells):
        cell["id"] = f"c{i}"
        if minor < 5:
            del cell["id"]
    cells[2].metadata.ours = {"a": None}
    cells[3].outputs.append(nbformat.v4.new_output("stream", text="stale"))
    metadata = GO | {"lab": {"sample": "A"}}
    batch.input.write_text(
        json.dumps({"nbformat": 4, "nbformat_minor": minor, "metadata": metadata, "cells": cells})
    )
    batch.run("-p", "n=2")
    result = batch.result
    assert (result.nbformat_minor, result.metadata.lab) == (minor, {"sample": "A"})
    assert result.cells[0] == markdown
    assert result.cells[3].metadata == {"ours": {"a": None}}
    assert result.cells[3].outputs[0].data == {"text/plain": "2"}
    assert (result.cells[4].outputs, result.cells[4].execution_count) == ([], None)


def test_outputs_are_those_that_jupyter_saves(batch):
    nbclient = pytest.importorskip("nbclient")
    batch.write(
        'for i := range 20000 { fmt.Println(i) }\ndisplay.Image(tensor.Ones(2, 2))\n"a\\n<b>"',
        'fmt.Fprintln(os.Stderr, "careful")',
        'for i := range 3 { fmt.Printf("\\r%d of 2", i) }',
        "view := display.Live()\nfor i := range 3 { view.Image(tensor.Full(i, 2, 2)) }",
        'fmt.Println("gone")\ndisplay.Clear()\nfmt.Println("kept")',
        code('panic("expected")', "raises-exception"),
        code('panic("skipped")', "skip-execution"),
        "1 + 1",
    )
    batch.run()
    theirs = nbclient.execute(read_notebook(batch.input), coalesce_streams=True, timeout=TIMEOUT)
    for ours, cell in zip(batch.result.cells, theirs.cells, strict=True):
        assert (ours.outputs, ours.execution_count) == (cell.outputs, cell.execution_count)
    assert "careful" in batch.stderr
    (view,) = batch.result.cells[3].outputs
    assert "range 2 to 2" in view.data["text/plain"]
    assert printed(batch.result.cells[4]) == "kept\n"


def test_a_progress_bar_reaches_the_log(batch):
    batch.write(
        'bar := display.Progress(1e6, display.Title("solving"))\n'
        "for { bar.Step(); time.Sleep(10 * time.Millisecond) }"
    )
    process = batch.start()
    assert any(line.startswith("solving") for line in process.stderr)


def test_a_failed_save_reaches_the_log_as_a_cells_result(batch):
    batch.write('tensor.Save("absent/x.npy", tensor.Ones(2))')
    batch.run()
    assert "write absent/x.npy: no such file or directory" in batch.stderr


def test_standard_input_does_not_hold_up_a_run(batch):
    batch.write("var n int\n_, err := fmt.Scan(&n)\nerr != nil")
    batch.run()
    assert batch.result.cells[0].outputs[-1].data["text/plain"] == "true"


def test_an_error_stops_the_run(batch):
    batch.write('fmt.Println("first")', 'fmt.Println("second")\nvar s []int\ns[3]', "1")
    batch.run(status=1)
    first, second, third = batch.result.cells
    assert (printed(first), printed(second)) == ("first\n", "second\n")
    assert second.outputs[-1].ename == "RuntimeError"
    assert (third.execution_count, third.outputs) == (None, [])
    assert batch.result.metadata.gokernel.status == "error"
    assert "Cell In[2], line 3" in batch.stderr
    assert "cell 2 of 3: RuntimeError; the outputs so far are in out.ipynb" in batch.stderr


@pytest.mark.parametrize(
    ("failing", "cause"),
    [
        ('done := make(chan int)\ngo func() { panic("boom"); done <- 1 }()\n<-done', "boom"),
        ("var wg sync.WaitGroup\nwg.Go(func() { tensor.Ones(2).Reshape(3) })\nwg.Wait()", "[3]"),
        ("time.AfterFunc(0, func() { os.Exit(3) })\n<-make(chan int)", "exit status 3"),
        ("close(start)\n<-make(chan int)", "started at In[1]:2: late"),
    ],
)
def test_a_goroutine_that_fails_stops_the_run(batch, failing, cause):
    batch.write(
        'start := make(chan int)\ngo func() { <-start; panic("late") }()\nfmt.Println("first")',
        f'defer fmt.Println("cleaned up")\n{failing}',
        "1",
    )
    batch.run(status=1)
    first, second, third = batch.result.cells
    assert (printed(first), printed(second)) == ("first\n", "cleaned up\n")
    assert second.outputs[0].ename == "GoroutineError" and cause in second.outputs[0].evalue
    assert third.execution_count is None
    assert batch.result.metadata.gokernel.status == "error"
    assert cause in batch.stderr and "cell 2 of 3: a goroutine failed" in batch.stderr


def test_a_goroutine_may_recover_exit_with_0_or_fail_where_that_is_expected(batch):
    batch.write(
        'var wg sync.WaitGroup\nwg.Go(func() { defer func() { recover() }(); panic("no") })',
        "wg.Go(func() { os.Exit(0) })\nwg.Wait()",
        code('wg.Go(func() { panic("expected") })\nwg.Wait()', "raises-exception"),
        "1",
    )
    batch.run()
    assert batch.result.cells[2].outputs[0].ename == "GoroutineError"
    assert batch.result.cells[3].execution_count == 4


def test_the_notebook_is_saved_after_every_cell_and_cells_run_in_its_folder(batch):
    (batch.folder / "a b").mkdir()
    write_notebook(
        batch.folder / "a b" / "nb.ipynb", "6 * 7", 'os.Link("../out.ipynb", "seen.ipynb")'
    )
    deep = batch.folder / ("t" * 120)  # too long a path for a socket
    deep.mkdir()
    batch.run(files=("a b/nb.ipynb", "-o", "out.ipynb"), TMPDIR=str(deep))
    seen = read_notebook(batch.folder / "a b" / "seen.ipynb")
    assert seen.cells[0].outputs[0].data["text/plain"] == "42"
    assert seen.metadata.gokernel.status == "running"  # so later saves did not write in place
    assert sorted(os.listdir(batch.folder)) == ["a b", "out.ipynb", deep.name]


def test_a_failed_save_is_an_error_only_if_it_is_the_last(batch):
    files = ("in.ipynb", "-o", "disk/out.ipynb")
    batch.write('os.Rename("disk", "away")', 'os.Rename("away", "disk")')
    batch.run(files=files)
    assert "Warning: cannot write disk/out.ipynb" in batch.stderr
    assert read_notebook(batch.folder / "disk" / "out.ipynb").metadata.gokernel.status == "ok"

    batch.write('os.Rename("disk", "away")')
    batch.run(files=files, status=1)
    assert "gokernel: cannot write disk/out.ipynb" in batch.stderr


def test_without_an_output_nothing_is_overwritten(batch):
    batch.write("1")
    original = batch.input.read_bytes()
    (batch.folder / "in.out.ipynb").write_text("mine")
    for process in [batch.start(files=["in.ipynb"]) for _ in range(2)]:
        batch.finish(process, 0)
    assert batch.input.read_bytes() == original
    assert (batch.folder / "in.out.ipynb").read_text() == "mine"
    for name in ("in.out-2.ipynb", "in.out-3.ipynb"):
        assert read_notebook(batch.folder / name).cells[0].execution_count == 1


def test_the_output_may_be_a_link_or_in_a_new_folder_but_not_a_pipe(batch):
    batch.write("1")
    target = batch.folder / "new" / "folder" / "a.ipynb"
    batch.run(files=("in.ipynb", "-o", target))
    target.chmod(0o600)
    batch.output.symlink_to(target)
    batch.run()
    assert batch.output.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600

    target.unlink()
    batch.run()
    assert read_notebook(target).cells[0].execution_count == 1

    target.chmod(0o444)
    batch.run(status=1)
    assert "cannot write out.ipynb: it is read-only" in batch.stderr

    os.mkfifo(batch.folder / "pipe")
    for name in ("pipe", "new"):
        batch.run(files=("in.ipynb", "-o", name), status=1)
        assert f"cannot write {name}: it is not a regular file" in batch.stderr


@pytest.mark.parametrize(
    ("number", "to_kernel_too"), [(signal.SIGINT, False), (signal.SIGTERM, True)]
)
def test_a_signal_stops_as_an_interrupt_and_keeps_the_outputs(batch, number, to_kernel_too):
    batch.write("6 * 7", code(SOLVER, "raises-exception"), "1")
    process = batch.start()
    kernel = int(process.stdout.readline().split()[1])
    process.send_signal(number)
    if to_kernel_too:  # as Slurm does
        os.kill(kernel, number)
    batch.finish(process, 128 + number)
    first, solver, last = batch.result.cells
    assert first.outputs[0].data["text/plain"] == "42"
    assert printed(solver) == f"kernel {kernel}\nwhole: true\n"
    assert solver.outputs[-1].ename == "Interrupted"
    assert last.execution_count is None
    assert batch.result.metadata.gokernel.status == "interrupted"
    assert not alive(kernel)


def test_another_signal_ends_a_cell_that_does_not_stop(batch):
    batch.write(
        'func f() {\ndefer func() { for {} }()\nfmt.Println("started")\nfor {}\n}\nf()',
    )
    process = batch.start()
    process.stdout.readline()
    eventually(lambda: process.terminate() or process.poll() is not None, TIMEOUT)
    (cell,) = batch.result.cells
    assert (printed(cell), cell.outputs[-1].ename) == ("started\n", "Interrupted")


def test_a_killed_run_leaves_a_running_cells_output_and_no_kernel(batch):
    batch.write("fmt.Println(os.Getpid())\ntime.Sleep(time.Hour)")
    process = batch.start()
    kernel = int(process.stdout.readline())
    eventually(lambda: printed(batch.result.cells[0]) == f"{kernel}\n", TIMEOUT)
    process.kill()
    eventually(lambda: not alive(kernel), TIMEOUT)


@pytest.mark.parametrize(
    ("crash", "cause"),
    [
        ("syscall.Kill(os.Getpid(), syscall.SIGABRT)\nfor {}", "SIGABRT: abort"),
        ("syscall.Kill(os.Getpid(), syscall.SIGKILL)\nfor {}", "signal: killed"),
    ],
)
def test_a_crash_keeps_the_notebook_so_far(batch, crash, cause):
    batch.write("6 * 7", crash, "1")
    batch.run(status=1)
    first, crashed, last = batch.result.cells
    assert first.outputs[0].data["text/plain"] == "42"
    assert crashed.outputs[-1].ename == "KernelDied"
    assert cause in crashed.outputs[-1].evalue
    assert cause in batch.stderr
    assert last.execution_count is None


def test_a_kernel_that_cannot_start_says_why(batch):
    batch.write("1")
    batch.run(status=1, GOKERNEL_AUTOPARK="soon")
    assert "GOKERNEL_AUTOPARK" in batch.stderr


def test_the_run_outlives_the_reader_of_its_output(batch):
    batch.write("for i := range 20000 { fmt.Println(i) }")
    process = batch.start()
    process.stdout.close()
    assert process.wait(TIMEOUT) == 0
    assert printed(batch.result.cells[0]).split() == [str(i) for i in range(20000)]


@pytest.mark.parametrize(
    ("package", "command"),
    [
        ("nbclient", ["execute", "--output=jupyter.ipynb"]),
        ("nbconvert", ["nbconvert", "--execute", "--to=notebook", "--output=jupyter.ipynb"]),
    ],
)
def test_jupyter_runs_the_output_again(batch, package, command):
    if not shutil.which(f"jupyter-{command[0]}"):
        pytest.skip(f"{package}'s command is not installed")
    jupyter = [sys.executable, "-m", "jupyter", *command]
    batch.run("-p", "iterations=3", files=(FISTA, "-o", "out.ipynb"))
    subprocess.run([*jupyter, "out.ipynb"], cwd=batch.folder, check=True, timeout=TIMEOUT)
    ours, theirs = (
        [printed(cell) for cell in notebook.cells if "relative residual" in cell.source]
        for notebook in (batch.result, read_notebook(batch.folder / "jupyter.ipynb"))
    )
    assert ours == theirs
    assert float(ours[0].split()[-1]) > 0.05  # the default 100 iterations reach 0.01

    batch.write('panic("no")')
    failed = subprocess.run([*jupyter, "in.ipynb"], cwd=batch.folder, capture_output=True)
    assert failed.returncode != 0
    assert b"In[1]:1: no" in failed.stderr
