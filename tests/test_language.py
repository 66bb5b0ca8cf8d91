"""Libraries, goroutines and editing help, as a front end meets them."""

import re

import pytest
from client import KIB, TIMEOUT, eventually

TENSOR = 64 * 64 * 4


def ask(kernel, kind, code):
    """Send an editing request, with the cursor at the ‸ in the code."""
    send = getattr(kernel.client, kind)
    reply = send(code.replace("‸", ""), code.index("‸"), reply=True, timeout=TIMEOUT)["content"]
    assert reply["status"] == "ok"
    return reply


def test_the_kernel_needs_no_go_toolchain(start_kernel, tmp_path):
    kernel = start_kernel(PATH=tmp_path, GOROOT=None, GOPATH=None, HOME=tmp_path)
    assert kernel.value('_, err := exec.LookPath("go"); err != nil') == "true"
    assert kernel.value("http.StatusText(418)") == "I'm a teapot"
    assert kernel.value("mat.Det(mat.NewDiagDense(2, []float64{1, 1}))") == "1"
    assert ask(kernel, "complete", "slog.Warn‸")["matches"] == ["Warn", "WarnContext"]


def test_a_cell_does_not_see_the_kernels_arguments(kernel):
    assert kernel.value('n := flag.Int("n", 3, ""); flag.Parse(); *n + flag.NArg()') == "3"


def test_a_cell_that_listens_for_interrupts_can_still_be_interrupted(kernel):
    kernel.run("_, stop := signal.NotifyContext(context.Background(), os.Interrupt); stop()")
    outcome, _ = kernel.interrupt('fmt.Println("waiting"); select {}', delay=0.05)
    assert outcome.error["ename"] == "Interrupted"


@pytest.mark.parametrize(
    "move",
    [
        "reflect.ValueOf(&kept).Elem().Set(reflect.ValueOf(&x).Elem())",
        'v := reflect.ValueOf(x).MethodByName("Abs").Call(nil)[0]\n'
        "x.Sum().Item() // releases the temporaries\n"
        "kept = v.Interface().(*tensor.Tensor); v = reflect.Value{}",
        "var v reflect.Value\n"
        "keep := func(in []reflect.Value) []reflect.Value { v = in[0]; return nil }\n"
        "t := reflect.TypeOf(func(*tensor.Tensor) {})\n"
        "reflect.MakeFunc(t, keep).Interface().(func(*tensor.Tensor))(x.Abs())\n"
        "kept = v.Interface().(*tensor.Tensor); v = reflect.Value{}",
    ],
    ids=["a copy", "a result", "an argument"],
)
def test_a_tensor_that_reflection_moves_lives_while_it_can_be_reached(kernel, move):
    kernel.run("var kept *tensor.Tensor; x := tensor.Ones(64, 64).Add(1)")
    kernel.run(move)
    kernel.run("x = nil")
    assert kernel.value("kept.Mean().Item()") == "2"
    assert kernel.figures()[0] == TENSOR
    kernel.run("kept = nil")
    assert kernel.figures()[0] == 0


@pytest.mark.parametrize(
    ("ending", "report"),
    [('panic("boom")', "boom"), ("os.Exit(3)", "exit status 3"), ('log.Fatal("fatal")', "fatal")],
)
def test_the_kernel_outlives_what_would_end_a_program(kernel, ending, report):
    kernel.run("kept := 7")
    outcome = kernel.attempt(ending)
    assert report in outcome.message + outcome.stderr

    heard = kernel.attempt(f"var wg sync.WaitGroup\nwg.Go(func() {{ {ending} }})\nwg.Wait()")
    assert report in heard.message + heard.stderr
    assert "the goroutine started at In[3]:2" in heard.message
    assert kernel.value("kept") == "7"


def test_goroutines_are_listed_and_stopped(kernel):
    assert "No cell has left" in kernel.run("%goroutines").stdout
    kernel.run(
        "func work(x *tensor.Tensor) {\n"
        "    time.Sleep(time.Hour)\n"
        "}\n"
        "for range 3 { go work(tensor.Rand(64, 64)) }"
    )
    row = re.compile(r"(\d+) +In\[2\]:4 +16 KiB +In\[2\]:2, in work: time.Sleep\(time.Hour\)")
    eventually(lambda: len(row.findall(kernel.run("%goroutines").stdout)) == 3)
    first = row.findall(kernel.run("%goroutines").stdout)[0]

    stopped = kernel.run(f"%goroutines stop {first}").stdout
    assert stopped == "Stopped 1 of 3, which freed 16 KiB.\n"
    assert f"no goroutine {first}" in kernel.attempt(f"%goroutines stop {first}").message
    assert "usage: %goroutines" in kernel.attempt("%goroutines stop").message
    assert kernel.figures()[0] == 32 * KIB
    kernel.run("%goroutines stop all")
    assert kernel.figures() == (0, 0)


def test_completion_counts_code_points_and_gives_kinds(kernel):
    kernel.run("x := tensor.Zeros(64, 64)")
    reply = ask(kernel, "complete", '%who\n_ = "😀é"; x.Add(x).Rol‸ // 😀')
    assert (reply["matches"], reply["cursor_start"], reply["cursor_end"]) == (["Roll"], 24, 27)
    assert reply["metadata"]["_jupyter_types_experimental"] == [
        {
            "start": 24,
            "end": 27,
            "text": "Roll",
            "type": "function",
            "signature": "(shift int, axis int) *tensor.Tensor",
        }
    ]


def test_magics_are_completed_and_described(kernel):
    kernel.run("first, second := 1, 2")
    for code, matches in {
        "%gor‸": ["%goroutines"],
        "x := 1\n  %%memp‸": ["%%memprofile"],
        "%reset_gpu ‸": ["--keep"],
        "%goroutines ‸": ["stop", "all"],
        "%del first, se‸": ["second"],
        "%%memprofile\nseco‸": ["second"],
        "x := (7\n%seco‸": ["second"],
    }.items():
        assert ask(kernel, "complete", code)["matches"] == matches, code
    assert ask(kernel, "inspect", "%de‸l first")["data"]["text/plain"].startswith("%del NAME...")


def test_inspection_shows_a_tensor_without_moving_it(kernel):
    kernel.run("x := tensor.Zeros(64, 64)")
    assert "Float32 [64 64], 16 KiB" in ask(kernel, "inspect", "x‸")["data"]["text/plain"]
    kernel.run("%reset_gpu --keep")
    assert "parked" in ask(kernel, "inspect", "x‸")["data"]["text/plain"]
    assert kernel.figures()[0] == 0
    kernel.run("x = tensor.Zeros(64, 64)\n%reset_gpu")
    assert "unusable" in ask(kernel, "inspect", "x‸")["data"]["text/plain"]
    assert not ask(kernel, "inspect", "y‸")["found"]


def test_a_last_call_without_a_value_may_have_subscripts_in_a_string(kernel):
    assert kernel.run('func say(s string) { fmt.Print(s) }\nsay("log₁₀ x₉")').stdout == "log₁₀ x₉"
