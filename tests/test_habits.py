"""What a person from IPython reaches for: timing, %whos, %reset, files, and Tab in paths."""

import json
import os
import re
import resource

from client import MIB, TIMEOUT

TIMES = (
    r"([\d.]+) (\S+) ± \S+ \S+ per loop \(mean ± std. dev. of (\d+) runs?, (\d+) loops? each\)\n$"
)


def launches(kernel, code):
    """Count the kernels that a cell runs over the whole of x, by their names."""
    steps = json.loads(kernel.run(f"%%explain --json\n{code}").stdout)["steps"]
    return {step["name"]: step["count"] for step in steps if step["size"].startswith("4096 ")}


def test_timing_computes_each_result_every_time_and_keeps_none(kernel):
    kernel.run(
        "x := tensor.Randn(64, 64); y := 1\nfunc twice() (a, b *tensor.Tensor) { return -x, nil }"
    )
    before = kernel.figures()[0]
    for code, name in {
        "x + 1": "Add",
        "_ = x.Exp()": "Exp",
        "y := x * 2; y = y.Sin()": "Mul Sin",
        "twice()": "Neg",
        "[]*tensor.Tensor{x.Tanh()}": "Tanh",
        "if y > 0 { unused := x.Cos() }": "Cos",
        "var _ = x.Abs()": "Abs",
        "select { default: x.Log() }": "Log",
    }.items():
        assert launches(kernel, f"%timeit -n 5 -r 2 {code}") == {f"kernel {name}": 10}, code
    setup = launches(kernel, "%%timeit -n3 -r2 w := x.Exp()\na := w.Sin()\n\nb := a + 1")
    assert sum(n for name, n in setup.items() if "Exp" in name) == 1
    assert sum(n for name, n in setup.items() if "Sin" in name) == 6
    # Showing a result would compute only its corners.
    assert launches(kernel, "%time x.Exp()") == {"kernel Exp": 1}
    assert launches(kernel, "%%time\n_ = x.Sin()\nx.Cos()\n1") == {"kernel Sin": 1, "kernel Cos": 1}
    assert (kernel.figures()[0], kernel.value("y")) == (before, "1")
    assert "undefined: w" in kernel.attempt("w").message


def test_timeit_finds_its_loops_and_time_keeps_its_variables(kernel):
    kernel.run("calls := 0")
    said = kernel.run("%timeit -r 1 time.Sleep(50 * time.Millisecond); calls++").stdout
    mean, unit, runs, loops = re.search(TIMES, said).groups()
    assert (float(mean) >= 50 or unit == "s") and runs == "1" and int(loops) <= 5
    assert int(kernel.value("calls")) > int(loops)
    said = kernel.run("calls = 0\n%timeit -n 1000 for range 2 {\n\tcalls++\n}\ncalls")
    assert (re.search(TIMES, said.stdout).groups()[2:], said.result) == (("7", "1000"), "14000")
    timed = kernel.run("%time a, b := 6, 7\n%time !echo hello\n%time a * b")
    assert timed.result == "42" and timed.stdout.count("Wall time") == 3 and "hello" in timed.stdout

    assert re.search(TIMES, kernel.run("%timeit -n 3 nil").stdout)
    assert re.search(TIMES, kernel.run("p := 1\n%timeit -n 3 -p * 2").stdout)

    for code, words in {
        "%timeit -q -n 3 a++": "usage: %timeit [-n LOOPS]",
        "%timeit -n 1e3 a++": "usage",
        "%timeit": "there is no code to time",
        "%%timeit a := 1\n": "there is no code to time",
        "%time": "usage: %time CODE",
        "%timeit -n 0 a": "-n needs a count of at least 1",
        "%timeit !ls": "only Go can be repeated",
        "%timeit -n 3 break": "ended its own timing",
        "\n%timeit -r 2 a + missing": ":2:18: undefined: missing",
        "%%timeit\na++\npanic(a)": ":3: 7",
    }.items():
        assert words in kernel.attempt(code).message


def test_an_interrupt_ends_timeit_after_a_whole_loop(kernel):
    kernel.run("x := tensor.Zeros(1 << 18); y := x")
    cell = '%%timeit -n 1000000000 fmt.Println("timing")\nx += 1\nz := x * 2\ny += 1'
    outcome, _ = kernel.interrupt(cell, delay=0.1)
    assert "after a whole iteration" in outcome.message
    assert kernel.value("x.Equal(y).All().Item() == 1 && x.Max().Item() > 0") == "true"
    assert kernel.figures()[0] == 2 * MIB


def test_timeit_says_what_limit_it_needs(kernel):
    cell = "%timeit -n 3 -r 1 tensor.Randn(2048, 2048).FFT2()"
    kernel.run("%memlimit 8MiB")
    advice = kernel.attempt(cell).message
    kernel.run(re.search(r"To make room: (%memlimit \w+)$", advice)[1])
    kernel.run(cell)


def test_whos_and_reset(kernel):
    kernel.run("""import str "strings"
type solver struct{ x *tensor.Tensor; next *solver }
type loud int
func (loud) String() string { panic("called") }
x := tensor.Ones(512, 512); s := &solver{x: x}; s.next = s; copied := x.CPU()
steps, name, n := []float64{1, 2, 3, 4, 5, 6, 7}, "a\\tb", loud(3)
A := mat.NewDense(2, 3, nil); _, err := os.Open("none"); println(err)""")
    device = kernel.memstat()["device"]
    assert [re.split(r"  +", line) for line in kernel.run("%whos").stdout.splitlines()] == [
        ["Variable", "Type", "Data/Info"],
        ["A", "*mat.Dense", "2\u00d73"],
        ["copied", "*tensor.Tensor", "Float32 [512 512], 1 MiB on the host"],
        ["err", "*fs.PathError", '"open none: no such file or directory"'],
        ["n", "loud", "3"],
        ["name", "string", '"a\\tb"'],
        ["s", "*solver", f"1 tensor, 1 MiB on {device}"],
        ["steps", "[]float64", "len 7 [1 2 3 4 5 6 …]"],
        ["x", "*tensor.Tensor", f"Float32 [512 512], 1 MiB on {device}"],
    ]
    chosen = kernel.run("%whos Tensor []float64 solver").stdout.splitlines()
    assert [line.split()[0] for line in chosen[1:]] == ["copied", "s", "steps", "x"]
    assert kernel.answer("%reset", "").stdout.endswith("(y/[n])? Nothing done.\n")
    kernel.run("go func(kept *tensor.Tensor) { time.Sleep(time.Hour); println(kept) }(x + 1)")
    assert "Stopped 1 goroutine." in kernel.answer("%reset", "y").stdout
    assert kernel.figures() == (0, 0)
    assert kernel.run("%who").stdout == "The notebook has declared nothing.\n"
    assert "undefined: str" in kernel.attempt('str.ToUpper("a")').message
    assert kernel.run("x := 1\n%reset -f\n%whos").stdout == "The notebook has no variables.\n"
    kernel.finish(kernel.client.execute("x := 1\n%reset", allow_stdin=False))
    assert "undefined: x" in kernel.attempt("x").message


def test_writefile_and_ls(start_kernel, tmp_path):
    kernel = start_kernel(HOME=tmp_path)
    text = "\n%who\n!rm x \\\n\ta\u00a0$HOME {"
    for path in "a b.txt", '"~/a b.txt" // a comment', "'a b.txt'", r"~/a\ b.txt":
        said = kernel.run(f"\n%%writefile {path}\n{text}").stdout
        assert said.startswith("Writing" if path == "a b.txt" else "Overwriting")
        assert (tmp_path / "a b.txt").read_text() == text + "\n"
    assert kernel.run("%%writefile -a a b.txt\nmore\n").stdout == "Appending to a b.txt\n"

    limit = resource.prlimit(kernel.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(kernel.pid, resource.RLIMIT_FSIZE, (1 << 16, limit[1]))
    for code, words in {
        "%%writefile a b.txt\n" + "x" * 70000: "cannot write a b.txt: file too large",
        "%%writefile a b.txt --append\n" + "x" * 70000: "cannot write a b.txt: file too large",
        "%%writefile a b.txt\n": "no text",
        "%%writefile\ntext": "usage: %%writefile [-a] PATH",
        "%%writefile -x a\ntext": "usage",
        "%%writefile 'a b.txt\ntext": "a quote is not closed",
        "%%writefile none/a\ntext": "no such file or directory",
        "%%writefile .\ntext": "not a regular file",
    }.items():
        assert words in kernel.attempt(code).message
    assert (tmp_path / "a b.txt").read_text() == text + "\nmore\n"
    (tmp_path / "folder").mkdir()
    assert re.fullmatch(r"a b.txt\s+folder/\n", kernel.run("%ls").stdout)
    (tmp_path / "Ada's scans").touch()
    assert kernel.run("%ls Ada's scans").stdout.count("scans") == 1
    for line in "ls", "cd ..", "timeit f(x)":
        assert kernel.attempt(line).message.endswith(f"did you mean %{line.split()[0]}?")
    assert "did you mean" not in kernel.attempt("run := (").message
    assert kernel.run("%ls -1 ~/*.txt // a comment").stdout == f"{tmp_path}/a b.txt\n"


SCRIPT = """package main

var scale = 2

func shrink(x *tensor.Tensor) *tensor.Tensor { return x.Reshape(1) / scale }

func main() {
	k := flag.Int("k", 1, "")
	flag.Parse()
	fmt.Println(*k, flag.Args())
}
"""


def test_run_and_import_of_a_loose_file(start_kernel, tmp_path):
    (tmp_path / "my helper.go").write_text("\ufeff" + SCRIPT, newline="\r\n")
    (tmp_path / "broken.go").write_text("package p\n\nfunc f() int { return scael }\n")
    (tmp_path / "notes.txt").write_text("1")
    kernel = start_kernel(HOME=tmp_path)
    said = kernel.run(
        "%run -i my helper.go\n%run '~/my helper' -k 3 'a b'\nshrink(tensor.Ones(1)).Item()"
    )
    assert (said.stdout, said.result) == ("1 []\n3 [a b]\n", "0.5")
    kernel.run("var later func() int\n%timeit -n 1 -r 1 k := 7; later = func() int { return k }")
    kernel.run("%session auto s 1h\n%reset -f")
    kernel.run("%session load s")
    assert (kernel.value("len(os.Args)"), kernel.value("later()")) == ("1", "7")
    for code, words in {
        "shrink(tensor.Ones(2))": "my helper.go:5: tensor.Reshape",
        "%run broken.go": "broken.go:3:23: undefined: scael; did you mean scale?",
        "%run none.go": "cannot run none.go: no such file",
        "%run notes.txt": "it is not a .go file",
        "%run .": "it is a folder",
        "%run": "usage",
        "%run -t broken.go": "usage",
        "%run broken.go 'a": "a quote is not closed",
        'import "./helper"': 'go.mod with the lines "module lab"',
        'import "broken"': "write %run broken.go",
        "%memlimit 150%": "at most 100%",
    }.items():
        assert words in kernel.attempt(code).message
    (tmp_path / "go.mod").write_text("module optics\n")
    assert 'import a folder as "optics/helper"' in kernel.attempt('import "./helper"').message


def test_tab_completes_paths(start_kernel, tmp_path):
    (tmp_path / "data").mkdir()
    for name in "data/scan 1.h5", "data/.hidden", "q\"$(x)'.npy", "données.go":
        (tmp_path / name).write_text(name)
    kernel = start_kernel(HOME=tmp_path)
    kernel.run("done, dark := true, tensor.Ones(1)")

    def completed(code):
        reply = kernel.client.complete(code, reply=True, timeout=TIMEOUT)["content"]
        return [code[: reply["cursor_start"]] + match for match in reply["matches"]]

    for code, endings in {
        'tensor.Load("d': ["ata/", "onnées.go"],
        'é := tensor.Load("~/data/': ["scan 1.h5"],
        "f(`data/scan ": ["1.h5"],
        '"data/.': ["hidden"],
        '"q': [r"\"$(x)'.npy"],
        '"none/': [],
        'import "dat': ["abase/sql", "abase/sql/driver"],
        '// "da': [],
        "!ls -l data/s": [r"can\ 1.h5"],
        '1\n!wc <"data/scan ': ["1.h5"],
        "!./da": ["ta/"],
        "!don": ["e"],
        "!done && dar": ["k"],
        "%run don": ["nées.go"],
        "%ls data/ da": ["ta/"],
        "%run data/scan ": ["1.h5"],
        "%cd d": ["ata/"],
        "!ls ~": ["/"],
        "%session l": ["oad"],
        "%session load da": ["ta/"],
        "%%writefile -a da": ["ta/"],
        "%timeit -n 5 dark.Resh": ["ape"],
        '%time tensor.Load("da': ["ta/"],
    }.items():
        assert completed(code) == [code + ending for ending in endings]
    for quote in "", '"', "'":
        (command,) = completed(f"!cat {quote}q")
        assert kernel.run(command + quote).stdout == "q\"$(x)'.npy"


def test_the_manual_is_linked_under_the_servers_prefix(start_kernel, tmp_path):
    def link(**variables):
        kernel = start_kernel(
            {"connection_file": str(tmp_path / f"{len(variables)}.json")}, **variables
        )
        info = kernel.client.kernel_info(reply=True, timeout=TIMEOUT)["content"]
        return info["help_links"][0]["url"]

    manual = "/kernelspecs/gokernel/manual.html"
    assert link(JUPYTERHUB_SERVICE_PREFIX="/user/ada/") == "/user/ada" + manual
    (tmp_path / f"jpserver-{os.getpid()}.json").write_text('{"base_url": "/node/g7/8888/"}')
    assert link() == "/node/g7/8888" + manual
