"""The debugger's requests, as JupyterLab's variables panel sends them."""

from client import MIB, TIMEOUT


def debug(kernel, command, **arguments):
    content = {"type": "request", "seq": 7, "command": command, "arguments": arguments}
    kernel.client.control_channel.send(kernel.client.session.msg("debug_request", content))
    reply = kernel.client.get_control_msg(timeout=TIMEOUT)["content"]
    assert (reply["type"], reply["request_seq"], reply["command"]) == ("response", 7, command)
    return reply


def rows(kernel, parent=None):
    if parent:
        reply = debug(kernel, "variables", variablesReference=parent["variablesReference"])
    else:
        reply = debug(kernel, "inspectVariables")
    return {row["name"]: row for row in reply["body"]["variables"]}


def values(listed):
    return {name: row["value"] for name, row in listed.items()}


def test_the_panel_describes_tensors_and_leaves_them_alone(kernel):
    assert debug(kernel, "initialize")["success"] and debug(kernel, "attach")["success"]
    assert debug(kernel, "debugInfo")["body"]["isStarted"] and rows(kernel) == {}
    kernel.run("""type solver struct { x *tensor.Tensor; k int; psf map[string]any; self *solver }
func (*solver) String() string { panic("called") }
x := tensor.Ones(512, 512)
s := &solver{x: x + 1, k: 3, psf: map[string]any{"red": x}}; s.self = s
many := make([]int, 1_000_000)""")
    device = kernel.memstat()["device"]
    held, listed = f"Float32 [512 512], 1 MiB on {device}", rows(kernel)
    assert values(listed) == {
        "many": "[]int len 1000000 [0 0 0 0 0 0 …]",
        "s": f"*solver 2 tensors, 2 MiB on {device}",
        "x": held,
    }
    fields = rows(kernel, listed["s"])
    assert values(fields) == {
        "x": held,
        "k": "int 3",
        "psf": "map[string]any len 1",
        "self": "*solver",
    }
    assert values(rows(kernel, fields["psf"])) == {'["red"]': held}
    assert values(rows(kernel, listed["many"]))["…"] == "999900 more"

    kernel.run("s.k++\n%reset_gpu --keep")
    now = rows(kernel)
    assert now["x"]["value"] == "Float32 [512 512], 1 MiB parked on the host"
    same = [name for name in listed if now[name] == listed[name]]
    assert same == ["many"] and values(rows(kernel, now["s"]))["k"] == "int 4"
    state = kernel.memstat()
    assert (state["allocated"], state["parked"]) == (0, 2 * MIB)
    kernel.run("x, s = nil, nil")
    assert kernel.memstat()["parked"] == 0

    cell = kernel.client.execute("k := 1\nfmt.Scan(&k)", allow_stdin=True)
    kernel.client.get_stdin_msg(timeout=TIMEOUT)
    assert list(rows(kernel)) == ["many", "s", "x"]
    refusal = debug(kernel, "setBreakpoints", breakpoints=[{"line": 1}], source={"path": "a"})
    assert not refusal["success"] and refusal["body"]["breakpoints"] == []
    kernel.client.input("5")
    assert kernel.finish(cell).stderr == refusal["message"] + "\n"
    assert rows(kernel)["k"]["value"] == "int 5"
    assert not debug(kernel, "stepIn")["success"]

    kernel.run("type P *P; var p P; p = &p; loop := []any{nil}; loop[0] = loop; var i any; i = &i")
    assert values(rows(kernel, rows(kernel)["loop"])) == {"[0]": "[]interface {} len 1"}

    # To walk a map that is being written would end the process.
    kernel.run("counts := map[int]int{}\ngo func() { for i := 0; ; i++ { counts[i%999]++ } }()")
    assert rows(kernel)["counts"]["variablesReference"] == 0
    debug(kernel, "disconnect")
    assert not debug(kernel, "debugInfo")["body"]["isStarted"]
