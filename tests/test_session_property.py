"""Generated notebooks are stopped, restored in new processes, and compared with whole runs."""

import json
import random
import re

import numpy as np
import pytest

PRELUDE = """
    import "math/rand/v2"
    type T = *tensor.Tensor
    type State struct { x T; n int; past []T; next *State; op func(T) T }
    func (s *State) Apply(x T) T { s.n++; return s.op(x).Add(s.x).Mul(0.5) }
    type Operator interface{ Apply(T) T }
    type Ring[E any] struct { items [3]E; at int }
    func (r *Ring[E]) Swap(e E) E { r.at = (r.at + 1) % 3; r.items[r.at], e = e, r.items[r.at]; return e }
    func Twice[E any](f func(E) E) func(E) E { return func(e E) E { return f(f(e)) } }
    func damped(by T) func(T) T { calls := 0; return func(x T) T { calls++; return x.Mul(by).Div(calls).Sin() } }
    func step(x T) T { return x.Roll(1, 0) }

    tensor.Seed(1)
    dice := rand.New(rand.NewPCG(1, 2))
    x, y, k := tensor.Rand(4, 4), tensor.Rand(4, 4), 0
    a, b := &State{x: x, op: step}, State{x: y, op: damped(x)}
    a.next, b.next = &b, a
    place, count, f := &a.x, &b.n, a.Apply
    var operator Operator = &b
    ring := Ring[T]{items: [3]T{x, y, x}}
    list, table := []T{x, y, x, y}, map[int]any{0: x}
    window := list[1:3]
    net := nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.GELU(), nn.Linear(8, 4))
    opt := nn.AdamW(net, 0.01)
    func show() {
        for _, t := range append([]T{x, y, a.x, b.x, *place, table[0].(T), net.Forward(x)}, slices.Concat(list, window, a.past, ring.items[:])...) {
            fmt.Print(t.Sum().Float32s(), t == x)
        }
        fmt.Println(k, a.n, b.n, *count, len(table), cap(a.past), a.next.next == a, dice.Int(), tensor.Rand().Item())
    }"""  # noqa: E501

PLACES = ["x", "y", "a.x", "b.x", "*place", "a.next.x", "list[2]", "window[0]", "window[1]"]
SOURCES = [*PLACES, "tensor.Randn(4, 4)", "table[0].(T)", "tensor.Full(dice.Float64(), 4, 4)"]
WRAPPERS = ["f(%s)", "a.op(%s)", "operator.Apply(%s)", "ring.Swap(%s)", "step(%s)", "(%s).Tanh()"]
# In these, $P stands for a place, $E for an expression and $N for a number.
STATEMENTS = [
    "$P = $E",
    "$P = $E",
    "$P, $P = $E, $E",
    "place = &$P",
    "count = &a.next.n; *count += $N",
    "a.past = append(a.past[:min(len(a.past), 3)], $E)",
    "window = list[$N%3:][:2]",
    "list = slices.Clone(list)",
    "table[0], table[$N] = $E, b",
    "f = damped($E)",
    "f, b.op = b.Apply, Twice(step)",
    "{ kept := $E; a.op = func(x T) T { kept = kept.Add(x).Cos(); return kept } }",
    "a = &State{x: $E, next: a.next, op: Twice(damped(y))}; a.next.next = a",
    "operator = a",
    "opt.Step(func() T { return nn.MSE(net.Forward(x), y) })",
    "opt.LR *= 0.9",
]
DECLARATIONS = [
    "func step(x T) T { return x.Roll($N, 1).Mul(0.9) }",
    "func (s *State) Apply(x T) T { s.n += $N; return x.Sub(s.x).Tanh() }",
    "type Gain struct{ by float64; _ [$N]int }\n"
    "func (g Gain) Apply(x T) T { return x.Mul(g.by) }\noperator = Gain{by: 0.$N}",
    "y := $E",
    "spare := $E\nf = func(x T) T { return x.Add(spare).Sin() }",
    "%reset_gpu --keep",
]


def fill(template, r):
    def one(match):
        if match[0] == "$E":
            expression = r.choice(SOURCES)
            for _ in range(r.randrange(3)):
                expression = r.choice(WRAPPERS) % expression
            return expression
        return r.choice(PLACES) if match[0] == "$P" else str(r.randint(1, 9))

    return re.sub(r"\$[PEN]", one, template)


def statements(r):
    return "\n".join(fill(r.choice(STATEMENTS), r) for _ in range(r.randint(2, 5)))


def notebook(r):
    """Cell 6 is a loop that can be resumed."""
    cells = [PRELUDE]
    for _ in range(5):
        cells += [fill(r.choice(DECLARATIONS), r), statements(r) + "\nshow()"]
    loop = f'fmt.Println("looping")\nfor ; k < 60; k++ {{\n{statements(r)}\n'
    cells.insert(6, loop + "time.Sleep(2 * time.Millisecond)\n}\nshow()")
    return [*cells, "show()"]


def outputs(kernel, cells):
    return [kernel.run(cell).stdout * (not cell.startswith("%")) for cell in cells]


@pytest.mark.parametrize("seed", range(6))
def test_a_restored_notebook_goes_on_as_if_undisturbed(start_kernel, seed):
    r = random.Random(seed)
    cells = notebook(r)
    want = outputs(start_kernel(), cells)
    kernel, done = start_kernel(), 0
    for stop in sorted({r.randint(1, 5), 6, r.randint(7, len(cells) - 1)}):
        assert outputs(kernel, cells[done:stop]) == want[done:stop]
        if stop == 6:
            stopped, _ = kernel.interrupt(cells[6], delay=r.uniform(0, 0.05))
            assert stopped.message.startswith("Interrupted")
        assert not kernel.run("%session save kept").stderr
        kernel, done = start_kernel(), stop
        kernel.run("%session load kept")
    assert outputs(kernel, cells[done:]) == want[done:]


def test_numpy_gets_a_variable_out_as_the_manual_says(kernel, tmp_path):
    kernel.run("y, x := tensor.Ones(1), tensor.Arange(0, 6, 1).Reshape(2, 3)")
    kernel.run("%session save run.session")
    archive = np.load(tmp_path / "run.session")
    document = json.loads(archive["session.json"])
    (x,) = (o for o in document["objects"] if o.get("variable", {}).get("name") == "x")
    assert archive[document["tensors"][x["value"]]["file"]].tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_session_from_a_gpu_loads_on_the_cpu(gpu, start_kernel):
    outputs(gpu, notebook(random.Random(0)))
    dump = "fmt.Sprint(x.Float32s(), list[2].Float32s(), k, nn.Params(net), a.n)"
    gpu.run("%session save kept")
    cpu = start_kernel(GOKERNEL_DEVICE="cpu")
    cpu.run("%session load kept")
    assert cpu.value(dump) == gpu.value(dump)
    losses = "for range 5 { opt.Step(func() T { return nn.MSE(net.Forward(x), y) }) }\n"
    losses += "nn.MSE(net.Forward(x), y).Item()"
    assert float(cpu.value(losses)) == pytest.approx(float(gpu.value(losses)), rel=1e-3)
