"""examples/slurm/sweep.sbatch on a real Slurm. Its GPUs are make-believe, so tasks use the CPU."""

import re
import tempfile
from pathlib import Path

import pytest
from batch_files import code, printed, read_notebook, write_notebook
from slurm_cluster import Cluster, host_is_loopback, missing_programs

SWEEP = Path(__file__).resolve().parent.parent / "examples" / "slurm" / "sweep.sbatch"


@pytest.fixture(scope="module")
def cluster():
    if missing := missing_programs():
        packages = "slurmctld slurmd slurm-client munge"
        pytest.skip(f"Slurm is not installed (no {missing[0]}); Debian's packages are {packages}")
    if not host_is_loopback():
        pytest.skip("the host's name is not 127.0.0.1, so Slurm would not stay on loopback")
    # munged wants a short path that everyone can enter, which pytest's folders are not.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        cluster = Cluster(Path(folder))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture
def sweep(cluster, binary, tmp_path):
    """Submit a notebook of the given cell for each value of the parameter n, and return the job."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "gokernel").symlink_to(binary)

    def submit(cell, *values, device="cpu"):
        write_notebook(tmp_path / "my sweep.ipynb", code("n := 0", "parameters"), cell)
        return cluster.run(
            *("sbatch", "--parsable", f"--array=0-{len(values) - 1}", SWEEP),
            *("my sweep.ipynb", "n", *values),
            cwd=tmp_path,
            PATH=f"{tmp_path / 'bin'}:{cluster.env['PATH']}",
            SWEEP_DEVICE=device,
        )

    return submit


def ending(cluster, task):
    shown = cluster.run("scontrol", "show", "job", task)
    return re.search(r"JobState=(\w+).*? ExitCode=(\d+)", shown, re.DOTALL).groups()


def test_each_task_has_its_value_its_notebook_and_one_gpu(cluster, sweep, tmp_path):
    cell = """
    fmt.Println(tensor.Ones(n).Sum().Item(), os.Getenv("CUDA_VISIBLE_DEVICES"))
    os.WriteFile(fmt.Sprint("started-", n), nil, 0o644)
    for { // until two tasks are running at once
        if started, _ := filepath.Glob("started-*"); len(started) > 1 { break }
        time.Sleep(10 * time.Millisecond)
    }"""
    job = sweep(cell, "10", "20", "30", "many")
    cluster.wait_for_jobs()

    notebooks = [read_notebook(tmp_path / f"sweep-{job}" / f"{task}.ipynb") for task in range(3)]
    sums, gpus = zip(*(printed(notebook.cells[-1]).split() for notebook in notebooks), strict=True)
    assert sums == ("10", "20", "30")
    assert sorted(gpus[:2]) == ["0", "1"]
    assert gpus[2] in ("0", "1")
    endings = [ending(cluster, f"{job}_{task}") for task in range(4)]
    assert endings == [("COMPLETED", "0")] * 3 + [("FAILED", "1")]
    assert '"many" is not a whole number' in (tmp_path / f"sweep-{job}_3.log").read_text()


def test_a_cancelled_task_keeps_its_outputs(cluster, sweep, tmp_path):
    cell = """
    func solve() {
        defer func() { time.Sleep(2 * time.Second); fmt.Println("checkpoint") }()
        fmt.Println("solving")
        for x := tensor.Ones(n); ; { x = x.Add(1) }
    }
    solve()"""
    job = sweep(cell, "8")
    log = tmp_path / f"sweep-{job}_0.log"
    cluster.wait_until(lambda: log.exists() and "solving\n" in log.read_text())
    cluster.run("scancel", job)
    cluster.wait_for_jobs()

    notebook = read_notebook(tmp_path / f"sweep-{job}" / "0.ipynb")
    assert printed(notebook.cells[-1]) == "solving\ncheckpoint\n"
    assert "after a whole iteration" in notebook.cells[-1].outputs[-1].evalue
    assert notebook.metadata.gokernel.status == "interrupted"


def test_a_task_that_runs_out_of_time_is_requeued_and_resumes(cluster, sweep, tmp_path):
    cell = """
    fmt.Println("from the start:", n == 8)
    for ; os.Getenv("SLURM_RESTART_COUNT") == ""; n++ {
        if n == 9 { fmt.Println("solving") }
        time.Sleep(time.Millisecond)
    }"""
    job = sweep(code(cell, "resumable"), "8")
    task, log = f"{job}_0", tmp_path / f"sweep-{job}_0.log"
    cluster.wait_until(lambda: log.exists() and "solving\n" in log.read_text())
    cluster.run("scancel", "--batch", "--signal=USR1", task)  # as the time limit does
    cluster.wait_until(lambda: ending(cluster, task)[0] == "PENDING")
    cluster.run("scontrol", "update", f"JobId={task}", "StartTime=now+2")  # not in two minutes
    cluster.wait_for_jobs()

    notebook = read_notebook(tmp_path / f"sweep-{job}" / "0.ipynb")
    assert printed(notebook.cells[-1]) == "from the start: true\nsolving\nfrom the start: false\n"
    assert ending(cluster, task) == ("COMPLETED", "0")
    assert "stopped by SIGTERM" in log.read_text().partition("Resuming from")[0]


def test_a_task_needs_its_gpu(cluster, sweep, tmp_path, on_gpu):
    job = sweep("tensor.Ones(n).Sum().Item()", "8", device="")
    cluster.wait_for_jobs()
    assert ending(cluster, f"{job}_0") == (("COMPLETED", "0") if on_gpu else ("FAILED", "1"))
    assert on_gpu or "no NVIDIA GPU" in (tmp_path / f"sweep-{job}_0.log").read_text()
