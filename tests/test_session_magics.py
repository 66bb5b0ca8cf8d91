"""%session in real kernels: saving, loading, auto, and the ways in which a kernel ends."""

import os
import resource
import signal
import zipfile

import pytest
from client import MIB, TIMEOUT, Kernel, eventually

STATE = "k, x := 0, tensor.Zeros(64)"
LOOP = 'for ; ; k++ { x = x.Add(1); if k == 1 { fmt.Println("begun") } }'
WHOLE = "k > 0 && x.Mean().Item() == float64(k)"


@pytest.fixture
def doomed(tmp_path):
    """A kernel that need not end well."""
    kernel = Kernel(dict(os.environ), cwd=tmp_path)
    yield kernel
    kernel.client.stop_channels()
    if kernel.manager.has_kernel:
        kernel.manager.shutdown_kernel(now=True)


def begin(kernel, code):
    kernel.client.execute(code)
    while "begun" not in kernel.client.get_iopub_msg(timeout=TIMEOUT)["content"].get("text", ""):
        pass


def stamp(path):
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def test_a_restart_loses_nothing_and_numpy_reads_the_file(start_kernel, tmp_path):
    np = pytest.importorskip("numpy")
    kernel, path = start_kernel(HOME=tmp_path), tmp_path / "my day.session"
    kernel.run("x, done := tensor.Arange(5), make(chan int)\nfunc twice(n int) int { return 2*n }")
    saved = kernel.run('%session save "~/my day.session" // for tomorrow')
    assert "1 tensor (40 B)" in saved.stdout
    assert "done (a channel)" in saved.stderr
    assert path.stat().st_mode & 0o777 == 0o600
    with np.load(path) as arrays:
        assert [0, 1, 2, 3, 4] in [list(arrays[name]) for name in arrays]

    kernel.restart()
    assert "done (a channel)" in kernel.run("%session load my day.session").stderr
    assert kernel.value("twice(int(x.Sum().Item()))") == "20"


def test_mistakes_say_what_is_wrong_and_change_nothing(kernel, tmp_path):
    kernel.run("k := 1\n%session save good\nk = 2")
    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:-1])
    with (
        zipfile.ZipFile(tmp_path / "good") as old,
        zipfile.ZipFile(tmp_path / "edited", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"k := 1", b"k := 3"))
    for line, cause in {
        "load cut": "truncated",
        "load edited": "altered",
        "load absent": "no such file",
        "save absent/s": "no such file",
        "auto absent/s 1m": "no such file",
        "auto s soon": '"soon" is not an interval',
        "auto s": "usage",
        "save": "usage",
        "keep s": "usage",
    }.items():
        assert cause in kernel.attempt(f"%session {line}").message
    assert kernel.value("k") == "2"
    assert "not saved automatically" in kernel.run("%session").stdout


def test_auto_writes_only_what_is_new_and_names_losses_once(kernel, tmp_path):
    path = tmp_path / "s"
    (tmp_path / "elsewhere").mkdir()
    kernel.run("%session auto s 10m\n%cd elsewhere\nbig := tensor.Ones(1 << 20)")
    inode, size, _ = stamp(path)
    assert "done (a channel)" in kernel.run("done, small := make(chan int), tensor.Ones(4)").stderr
    assert not kernel.run("small = small.Add(1)").stderr
    assert stamp(path)[0] == inode
    assert 4 * MIB < size < stamp(path)[1] < size + MIB // 10
    assert zipfile.ZipFile(path).testzip() is None

    before = stamp(path)
    for unchanging in "%who", "undefined", "%%estimate\nsmall = small.Add(1)", "%session auto off":
        kernel.attempt(unchanging)
    kernel.run("small = nil")
    assert stamp(path) == before


def test_auto_spares_a_session_that_is_not_its_own(start_kernel, tmp_path):
    first, second = start_kernel(), start_kernel()
    first.run("k := 1\n%session auto s 10m")
    before = stamp(tmp_path / "s")
    assert "%session load s" in second.attempt("%session auto s 10m").message
    assert stamp(tmp_path / "s") == before

    second.run("%session load s\n%session auto ./s 10m\nk++")
    assert "something else has written" in first.run("k = 10").stderr
    assert first.value("%session load s\nk") == "2"


def test_a_mixed_state_never_takes_the_place_of_a_whole_one(kernel, tmp_path):
    kernel.run("a, b := 0, 0\n%session auto s 10m")
    before = stamp(tmp_path / "s")
    stopped, _ = kernel.interrupt('for { a++; fmt.Println("begun"); for b >= 0 {}; b++ }', delay=0)
    assert "was not saved" in stopped.stderr
    assert stamp(tmp_path / "s") == before

    kernel.run("b = 5\n%session auto s 10m\n%session auto off")
    assert kernel.value("%session load s.whole\nfmt.Sprint(a, b)") == "0 0"
    assert kernel.value("%session load s\nfmt.Sprint(a, b)") == "1 5"


def test_a_full_disk_is_a_warning_and_leaves_the_last_session(kernel, tmp_path):
    kernel.run("k, x := 1, tensor.Ones(1 << 18)\n%session auto s 10m")
    before = (tmp_path / "s").read_bytes()
    usual = resource.prlimit(kernel.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(kernel.pid, resource.RLIMIT_FSIZE, (2 * MIB, usual[1]))
    for cell in (
        "k, y := 2, tensor.Ones(1 << 20)",
        "x = nil",
    ):  # an addition, and a new file
        assert "file too large" in kernel.run(cell).stderr
        assert (tmp_path / "s").read_bytes() == before
        assert [path.name for path in tmp_path.iterdir()] == ["s"]

    resource.prlimit(kernel.pid, resource.RLIMIT_FSIZE, usual)
    kernel.restart()  # which tries once more
    assert kernel.value("%session load s\nk") == "2"


@pytest.mark.parametrize("kept", ["x", "nil"], ids=["adding", "replacing"])
def test_a_stopped_save_leaves_the_last_session(doomed, kernel, tmp_path, kept):
    path = tmp_path / "s"
    doomed.run("k, x := 1, tensor.Ones(1 << 20)\n%session save s")
    doomed.run(f"k, y := 2, tensor.Ones(1 << 26)\nx = {kept}")
    size = path.stat().st_size

    def begin_saving():
        request = doomed.client.execute("%session save s", stop_on_error=False)
        eventually(lambda: len(os.listdir(tmp_path)) > 1 or path.stat().st_size > size, pause=0.001)
        return request

    request = begin_saving()
    doomed.manager.interrupt_kernel()
    assert "are as they were" in doomed.finish(request).message
    begin_saving()
    os.kill(doomed.pid, signal.SIGKILL)
    doomed.manager.provisioner.process.wait(TIMEOUT)
    assert kernel.value("%session load s\nfmt.Sprint(k, x.Mean().Item())") == "1 1"


@pytest.mark.parametrize("end", ["SIGTERM", "shutdown", "SIGKILL"])
def test_a_loop_is_saved_at_a_whole_iteration(doomed, kernel, tmp_path, end):
    doomed.run(f"{STATE}\n%session auto s {'50ms' if end == 'SIGKILL' else '1h'}")
    before = stamp(tmp_path / "s")
    begin(doomed, LOOP)
    if end == "SIGKILL":
        eventually(lambda: stamp(tmp_path / "s") != before)
    if end == "shutdown":
        doomed.manager.shutdown_kernel()
    else:
        os.kill(doomed.pid, getattr(signal, end))
        doomed.manager.provisioner.process.wait(TIMEOUT)
    assert kernel.value(f"%session load s\n{WHOLE}") == "true"


def test_sigterm_waits_for_an_iteration_that_an_interrupt_would_cut(doomed, kernel):
    doomed.run("a, b := 0, 0\n%session auto s 1h")
    begin(doomed, 'for { a++; fmt.Println("begun"); time.Sleep(600 * time.Millisecond); b++ }')
    os.kill(doomed.pid, signal.SIGTERM)
    assert doomed.manager.provisioner.process.wait(TIMEOUT) == 0
    assert kernel.value("%session load s\na > 0 && a == b") == "true"


def test_a_shutdown_saves_what_a_goroutine_did_after_the_last_cell(kernel, tmp_path):
    kernel.run("""k := 0
    %session auto s 1h
    go func() {
        for { if _, err := os.Stat("go"); err == nil { break }; time.Sleep(time.Millisecond) }
        k = 1
        os.Remove("go")
    }()""")
    (tmp_path / "go").touch()
    eventually(lambda: not (tmp_path / "go").exists())
    kernel.restart()
    assert kernel.value("%session load s\nk") == "1"
