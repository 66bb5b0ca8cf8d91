"""Standard input, which a cell gets by asking the front end that ran it."""

import queue

import pytest
from client import TIMEOUT


def test_each_way_of_reading_asks_for_a_line(kernel):
    for code, lines, result in [
        ("var a, b, c int; fmt.Scan(&a, &b, &c); a + b + c", ["1 2", "3 left over"], "6"),
        ("var s string; fmt.Scanln(&s); s", ["é😀"], "é😀"),
        ('fmt.Scanf("%d,%d", &a, &b); a * b', ["6,7"], "42"),
        ("fmt.Fscan(os.Stdin, &a); a", ["5"], "5"),
        ("r := bufio.NewReader(os.Stdin); s, _ = r.ReadString('\\n'); s", ["a b"], "a b\n"),
        ("s, _ = r.ReadString('\\n'); len(s)", ["x" * 100_000], "100001"),
        ("r.Reset(os.Stdin); s, _ = r.ReadString('\\n'); s", [""], "\n"),
        (
            "n := 0; for in := bufio.NewScanner(os.Stdin); in.Scan(); { n++ }; n",
            ["a", "", "c", "\x04"],
            "3",
        ),
        ("p := make([]byte, 2); os.Stdin.Read(p); string(p)", ["abc"], "ab"),
        ("io.Reader(os.Stdin).Read(p); string(p)", ["cd"], "cd"),
        ("io.ReadFull(struct{ *os.File }{os.Stdin}, p); string(p)", ["ef"], "ef"),
        ("all, _ := io.ReadAll(io.MultiReader(os.Stdin)); string(all)", ["a", "\x04"], "a\n"),
        ("var v []int; json.NewDecoder(os.Stdin).Decode(&v); v", ["[1,", "2]"], "[1 2]"),
        ("ch := make(chan int); go func() { fmt.Scan(&a); ch <- a }(); <-ch", ["9"], "9"),
    ]:
        assert kernel.answer(code, *lines).result == result, code


def test_files_and_a_replaced_stdin_are_read_as_ever(kernel):
    code = """
        r, w, _ := os.Pipe(); w.WriteString("7 8"); w.Close()
        old := os.Stdin; os.Stdin = r
        var n int; fmt.Scan(&n)
        os.Stdin = old
        rest, _ := io.ReadAll(r)
        child := exec.Command("cat"); child.Stdin = os.Stdin
        fmt.Sprint(n, " ", string(rest), " ", child.Run())"""
    assert kernel.answer(code).result == "7 8 <nil>"


def test_the_prompt_is_sent_before_the_question(kernel):
    request = kernel.client.execute('var s string; fmt.Print("Name? "); fmt.Scan(&s)')
    question = kernel.client.get_stdin_msg(timeout=TIMEOUT)
    assert question["parent_header"]["msg_id"] == request
    assert question["content"] == {"prompt": "", "password": False}
    while (message := kernel.client.get_iopub_msg(timeout=TIMEOUT))["msg_type"] != "stream":
        pass
    assert message["content"]["text"] == "Name? "
    assert message["header"]["date"] <= question["header"]["date"]


def test_a_front_end_that_allows_none_gives_eof(kernel):
    request = kernel.client.execute(
        "var n int; fmt.Scan(&n); _, err := fmt.Scan(&n); err", allow_stdin=False
    )
    outcome = kernel.finish(request)
    assert outcome.result == "EOF"
    assert outcome.stderr == "Standard input is at its end: this front end does not offer any.\n"


@pytest.mark.parametrize(
    "read", ["line, err := r.ReadString('\\n'); panic(err)", "for { r.ReadByte(); n++ }"]
)
def test_an_interrupt_ends_the_wait_and_assigns_nothing(kernel, read):
    kernel.run('r, line, n := bufio.NewReader(os.Stdin), "old", 0')
    request = kernel.client.execute(f"func() {{ x := tensor.Ones(9); x.Sum().Item(); {read} }}()")
    kernel.client.get_stdin_msg(timeout=TIMEOUT)
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).message.startswith("Interrupted: stopped at In[2]:1")
    assert kernel.value("fmt.Sprint(line, n)") == "old0"
    assert kernel.figures() == (0, 0)
    assert kernel.answer("line, _ = r.ReadString('\\n'); line", "new").result == "new\n"


def test_a_goroutine_that_is_reading_gets_eof_when_the_cell_ends(kernel, tmp_path):
    request = kernel.client.execute("""
        failed := make(chan error)
        go func() { _, err := fmt.Scan(new(int)); failed <- err }()
        for _, err := os.Stat("asked"); err != nil; _, err = os.Stat("asked") {}""")
    kernel.client.get_stdin_msg(timeout=TIMEOUT)
    (tmp_path / "asked").touch()
    kernel.finish(request)
    assert kernel.value("<-failed") == "EOF"


def test_only_the_front_end_that_ran_the_cell_is_asked(kernel):
    with kernel.another_client() as other:
        request = other.execute("var s string; fmt.Scan(&s); s")
        other.get_stdin_msg(timeout=TIMEOUT)
        kernel.client.input("meddling")
        with pytest.raises(queue.Empty):
            kernel.client.get_stdin_msg(timeout=0.2)
        other.input("mine")
        assert other.get_shell_msg(timeout=TIMEOUT)["parent_header"]["msg_id"] == request
    assert kernel.value("s") == "mine"


def test_a_front_end_that_vanishes_does_not_leave_the_kernel_waiting(kernel):
    with kernel.another_client() as other:
        other.execute("_, err := fmt.Scan(new(int))")
        other.get_stdin_msg(timeout=TIMEOUT)
    assert kernel.value("err") == "EOF"
