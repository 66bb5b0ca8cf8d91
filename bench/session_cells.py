"""The cells of a long session."""

from collections.abc import Iterator
from string import Template

# $n is new in each round, so names pile up. The names without it are redefined.
ROUND = [
    "count$n := $n * 2",
    "func scale$n(x float64) float64 { return x * $n }\nscale$n(2)",
    "func step(x int) int { return x + $n }\nstep(count$n)",
    "type Point$n struct{ X, Y float64 }\n"
    'func (p Point$n) String() string { return fmt.Sprintf("(%v, %v)", p.X, p.Y) }\n'
    "Point$n{1, 2}",
    "type Config struct{ Field$n int }\nencoded, _ := json.Marshal(Config{$n})\nstring(encoded)",
    "total := 0\nfor i := range 100 { total += step(i) }\nfmt.Println(total)",
    'words$n := map[string]int{}\nfor _, w := range strings.Fields("a b a") { words$n[w]++ }',
    "order := []int{$n, 3, 1}\nslices.Sort(order)\norder",
    "done := make(chan int)\ngo func() { done <- count$n }()\n<-done",
    "x := tensor.Rand(64, 64)\nfor range 3 { x = x.Add(x.Roll(1, 0)).Mul(0.5) }\nx.Mean().Item()",
]


def varied(count: int) -> Iterator[str]:
    for i in range(count):
        n, kind = divmod(i, len(ROUND))
        yield Template(ROUND[kind]).substitute(n=n)
