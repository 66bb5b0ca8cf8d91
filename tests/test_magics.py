"""%%time, %env, %cd, !commands and ?help, and telling them from Go."""

import os
import re
import signal
from pathlib import Path

import pytest
from client import TIMEOUT, eventually, is_running

SECONDS = {"µs": 1e-6, "ms": 1e-3, "s": 1}


def wall_time(outcome):
    number, unit = re.search(r"^Wall time: (\S+) (\S+)$", outcome.stdout, re.MULTILINE).groups()
    return float(number) * SECONDS[unit]


def test_time_keeps_the_cells_variables_result_and_error(kernel):
    outcome = kernel.run("%%time\ntime.Sleep(120 * time.Millisecond)\nn := 6\nn * 7")
    assert outcome.result == "42" and wall_time(outcome) >= 0.12
    assert outcome.stdout.startswith("CPU times: user ")
    failed = kernel.attempt("%%time\nn++\npanic(n)")
    assert failed.message == "Panic: In[2]:3: 7" and wall_time(failed) > 0


def test_time_includes_the_work_that_a_cell_leaves_queued(gpu):
    gpu.run("a := tensor.Rand(16384, 16384); a.MatMul(a).Sum().Item()")
    queued = wall_time(gpu.run("%%time\nb := a.MatMul(a)"))
    read = min(wall_time(gpu.run("%%time\na.MatMul(a).Sum().Item()")) for _ in range(3))
    assert queued > read / 4


def test_plain_prints_the_method_form_and_runs_nothing(kernel):
    kernel.run("x := tensor.Ones(2)")
    plain = kernel.run("%%plain\nx+=1-2*x // a step\nx.Sum()").stdout
    assert plain == "x = x.Add(tensor.Sub(1, x.Mul(2))) // a step\nx.Sum()\n"
    assert kernel.run("x.Sum().Item()").result == "2"
    assert "In[4]:2:5: undefined: y" in kernel.attempt("%%plain\nx + y").message
    assert "only Go has a plain form" in kernel.attempt("%%plain\n%pwd").message
    assert "usage: %%plain" in kernel.attempt("%%plain now").message


def test_env(start_kernel):
    kernel = start_kernel(LAB_TOKEN="hunter2")
    for line, value in [
        ("A=1", "1"),
        ("A two  words // a comment", "two  words"),
        ('A = " http://a/b=c "', " http://a/b=c "),
        ("A=", ""),
    ]:
        assert kernel.run(f"%env {line}").stdout == f"env: A={value}\n"
        seen = kernel.run('%env A\nfmt.Println(os.Getenv("A"))\n!echo "$A"').stdout
        assert seen == f"{value}\n" * 3
    listing = kernel.run("%env").stdout
    assert "\nLAB_TOKEN=<hidden>\n" in listing and "\nPATH=/" in listing
    assert kernel.run("%env LAB_TOKEN").stdout == "hunter2\n"
    assert "no variable MISSING" in kernel.attempt("%env MISSING").message
    assert "usage: %env" in kernel.attempt("%env =1").message
    assert "use %device" in kernel.run("%env CUDA_VISIBLE_DEVICES=1").stderr


def test_cd(start_kernel, tmp_path):
    home = tmp_path / "home"
    (home / "run 1").mkdir(parents=True)
    kernel = start_kernel(HOME=home)
    assert "no previous directory" in kernel.attempt("%cd -").message
    for argument, folder in [
        ("home/run 1", home / "run 1"),
        ("-", tmp_path),
        ("", home),
        ('"run 1" // a comment', home / "run 1"),
        ("../..", tmp_path),
        ("~/run 1", home / "run 1"),
    ]:
        assert kernel.run(f"%cd {argument}\n%pwd\n!pwd").stdout == f"{folder}\n" * 3
    assert "nowhere: no such file or directory" in kernel.attempt("%cd nowhere").message
    kernel.run('tensor.Save("x.npy", tensor.Ones(1))')
    assert (home / "run 1" / "x.npy").exists()
    completion = kernel.client.complete("%cd ~/r", reply=True, timeout=TIMEOUT)
    assert completion["content"]["matches"] == ["~/run 1/"]


def test_a_command_runs_in_its_place_among_the_go(kernel):
    outcome = kernel.run('fmt.Println("a")\n  !echo b //c | tr b B \\\n  | cat\nfmt.Println("d")')
    assert outcome.stdout == "a\nB //c\nd\n"
    outcome = kernel.run("!cat; echo oops >&2; exit 3\n1 + 1")  # its input is empty
    assert (outcome.stderr, outcome.result) == ("oops\nexit status 3\n", "2")
    assert "usage: !COMMAND" in kernel.attempt("!").message


@pytest.mark.parametrize("by", ["signal", "message"])
@pytest.mark.parametrize("trap", ["", "trap '' INT; "])
def test_an_interrupt_ends_a_command_and_its_children(kernel, by, trap):
    code = f"!{trap}sleep 600 & echo $$ $!; sleep 600\nreached := true"
    outcome, _ = kernel.interrupt(code, delay=0, by=by)
    assert outcome.message == "Interrupted: In[1]:1: stopped the command"
    eventually(lambda: not any(is_running(int(pid)) for pid in outcome.stdout.split()))
    assert "undefined: reached" in kernel.attempt("reached").message


def test_a_command_does_not_outlive_a_killed_kernel(kernel, tmp_path):
    kernel.client.execute("!sleep 600 & echo $! > p; mv p pid; wait")
    eventually((tmp_path / "pid").exists)
    pid = int((tmp_path / "pid").read_text())
    assert is_running(pid)
    kernel.restart(now=True)
    eventually(lambda: not is_running(pid))


def test_a_background_job_outlives_its_command(kernel):
    pid = int(kernel.run("!sleep 600 & echo $!").stdout)
    eventually(lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n")
    assert kernel.value("1") == "1" and is_running(pid)
    os.kill(pid, signal.SIGKILL)


def test_a_negation_is_go(kernel):
    kernel.run("""
        type flag bool
        done, pwd, echo := false, "a string", 1
        s, seen, p := struct{ on flag }{}, map[int]bool{}, new(bool)""")
    for code in [
        "!done",
        "! done // a comment",
        "!done;",
        "!s.on",
        "!struct{ on bool }{}.on",
        "c := make(chan bool); close(c)\n!<-c",
        "!seen[1]",
        "!*p",
        "!(echo > 2)",
        "!(echo+1 == 3 || done)",
        "!(done)",
        "!false",
        "!done && echo == 1",
        "!done &&\n!done",
        '!strings.Contains(\n"a", "b")',
        "fresh := false\n%who\n!fresh",
        "v := []bool{\n!done,\n}\nv[0]",
    ]:
        assert kernel.value(code) == "true", code
    assert kernel.run("!pwd").stdout.startswith("/")
    assert kernel.run("!echo -n").result is None
    assert kernel.run("!(cd /dev && pwd)").stdout == "/dev\n"
    assert kernel.run('!"false"').stderr == "exit status 1\n"
    assert "undefined: strings.Contans" in kernel.attempt('!strings.Contans("a", "b")').message


def test_a_negation_may_use_a_package_that_its_cell_imports(kernel, tmp_path):
    (tmp_path / "go.mod").write_text("module lab\n")
    for name, code in ("nn", "!nn.Done"), ("b", "done := b.Done\n!done"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.go").write_text(f"package {name}\nvar Done bool\n")
        assert kernel.value(f'import "lab/{name}"\n{code}') == "true"


def test_a_comment_starts_only_outside_quotes(kernel):
    assert kernel.run('%env NOTE="a // b" // why').stdout == "env: NOTE=a // b\n"


def test_a_listing_hides_the_password_in_a_url(kernel):
    kernel.run("%env mirror=https://ann:hunter2@mirror.invalid/a")
    assert "\nmirror=https://ann:<hidden>@mirror.invalid/a\n" in kernel.run("%env").stdout
    assert "hunter2" in kernel.run("%env mirror").stdout


def test_what_looks_like_a_magic_inside_go_is_none(kernel):
    for line in "%help", "%%time", "!ls", "?x", "x?":
        outcome = kernel.run(f"/*\n{line}\n*/\ntext := `\n{line}\n`\ntext // why?")
        assert (outcome.result, outcome.stdout) == (f"\n{line}\n", "")
    assert kernel.value('n := 7\nn %= 4\nfmt.Sprintf("%d%%", n %\n2)') == "1%"


def test_an_unknown_magic_suggests_the_nearest_and_runs_nothing(kernel):
    for typed, meant in {
        "%memstats": "%memstat",
        "%MemStat": "%memstat",
        "%%memstat": "%memstat",
        "%timit": "%timeit",
        "%%timit": "%%timeit",
        "%resetgpu": "%reset_gpu",
        "%write": "%%writefile",
        "%hlep": "%help",
        "%history": None,
    }.items():
        outcome = kernel.attempt(f'fmt.Print("ran")\n{typed}')
        advice = f"did you mean {meant}?" if meant else "%help lists them all"
        assert outcome.message.endswith(f"no magic {typed}; {advice}")
        assert outcome.stdout == ""


def test_a_question_opens_the_pager(kernel):
    kernel.run("x := tensor.Ones(2, 3)")
    for code, words in {
        "?tensor.Zeros": "func tensor.Zeros(",
        "x?": "Float32 [2 3]",
        "x.Roll??": ".Roll(",
        "%help x": "Float32 [2 3]",
        "?tensor.Tensor.Resize": "Resize(",
        "?strings.Cut": "Cut slices s around the first instance of sep",
        "?mat.Dense.Mul": "Mul takes the matrix product",
        "?optimize.Settings.Concurrent": "how many concurrent evaluations",
        "?io.Reader": "wraps the basic Read method",
        "?slices.Sort": "in ascending order",
        "?atomic.Pointer[int].Load": "atomically loads",
        "?append": "appends elements to the end of a slice",
        "?sort": "Package sort provides",
        "?timeit": "%timeit [-n LOOPS]",
        "%memstat?": "%memstat [--json]",
    }.items():
        (page,) = kernel.client.execute(code, reply=True, timeout=TIMEOUT)["content"]["payload"]
        assert page["source"] == "page" and words in page["data"]["text/plain"], code
    assert "nothing is not defined" in kernel.attempt("?nothing").message
    assert "did you mean tensor.ZerosLike?" in kernel.attempt("?tensor.zeros_like").message
    assert 'import "math/rand/v2"' in kernel.attempt("?rand").message
    listing = kernel.run("?").stdout
    assert "!COMMAND" in listing and max(map(len, listing.splitlines())) < 80


def test_pasted_text_runs(kernel):
    cell = 'n := 0\nfor range 3 {\n  n++\n}\n \n %env A=1\n!echo $A "a b"\n%%time\n`x\n y` + "z"'
    pasted = cell.replace('"a b"', '"a_b"').replace("`x\n y`", "`x\n_y`")
    for space in "\u00a0", "\u202f", "\u3000":
        code = "\ufeff" + pasted.replace(" ", space).replace("_", space).replace("\n", "\r\n")
        outcome = kernel.run(code)
        assert outcome.stdout.startswith(f"env: A=1\n1 a{space}b\n")
        assert outcome.result == f"x\n{space}yz"  # literals are left alone
        assert kernel.value(f"n{space}") == "3"
    assert kernel.value("\ufeff%pwd\n\ufeffn") == "3"  # two files, pasted one after the other


def test_other_odd_characters_are_named(kernel):
    for code, words in {
        "n := 1\nco\u200bunt := 2": "In[1]:2:3: illegal character U+200B, a zero-width space",
        "n := 3 \u2212 1": "U+2212 '\u2212', a typographic minus sign",
        "func f() {\u2028}": "U+2028, a line separator",
        "s := \u201chi\u201d": "curly quotation mark",
        's := "a\ufeffb"': "byte order mark",
        "n := 1\x00": "NUL",
        "%who\u200b": r"no magic %who\u200b",
    }.items():
        assert words in kernel.attempt(code).message
