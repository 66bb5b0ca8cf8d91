"""Ordinary programs in Go and in Python. The results of each pair must print alike."""

from dataclasses import dataclass

LOOPS, CALLS, CONTAINERS = 2.0, 1.0, 0.5  # the least speed to reach, as a multiple of CPython's


@dataclass
class Program:
    """Python's is the body of a function, where it is fastest. Go's is a cell."""

    name: str
    target: float | None
    go: str
    python: str


PROGRAMS = [
    Program(
        "dot product",
        LOOPS,
        """a, b := make([]float64, 1000), make([]float64, 1000)
for i := range a { a[i], b[i] = float64(i%7), float64(i%5) }
sum := 0.0
for range 3000 { for i := range a { sum += a[i] * b[i] } }
int(sum)""",
        """a, b = [float(i % 7) for i in range(1000)], [float(i % 5) for i in range(1000)]
total = 0.0
for _ in range(3000):
    for i in range(len(a)): total += a[i] * b[i]
return int(total)""",
    ),
    Program(
        "sieve",
        LOOPS,
        """func primes(n int) (count int) {
    crossed := make([]bool, n)
    for i := 2; i < n; i++ {
        if !crossed[i] {
            count++
            for j := i * i; j < n; j += i { crossed[j] = true }
        }
    }
    return count
}
primes(2000000)""",
        """n, count = 2000000, 0
crossed = [False] * n
for i in range(2, n):
    if not crossed[i]:
        count += 1
        for j in range(i * i, n, i): crossed[j] = True
return count""",
    ),
    Program(
        "Mandelbrot set",
        LOOPS,
        """steps := 0
for row := range 200 {
    for column := range 200 {
        cx, cy, x, y := float64(column)/80-2, float64(row)/80-1.25, 0.0, 0.0
        for k := 0; k < 100 && x*x+y*y < 4; k++ { x, y = x*x-y*y+cx, 2*x*y+cy; steps++ }
    }
}
steps""",
        """steps = 0
for row in range(200):
    for column in range(200):
        cx, cy, x, y, k = column / 80 - 2, row / 80 - 1.25, 0.0, 0.0, 0
        while k < 100 and x * x + y * y < 4:
            x, y = x * x - y * y + cx, 2 * x * y + cy
            steps += 1; k += 1
return steps""",
    ),
    Program(
        "blur of a grid",
        LOOPS,
        """grid := make([][]float64, 200)
for i := range grid {
    grid[i] = make([]float64, 200)
    for j := range grid[i] { grid[i][j] = float64(i * j % 13) }
}
for range 25 {
    for i := 1; i < 199; i++ {
        for j := 1; j < 199; j++ {
            grid[i][j] = (grid[i-1][j] + grid[i+1][j] + grid[i][j-1] + grid[i][j+1]) / 4
        }
    }
}
int(grid[100][100] * 1e6)""",
        """grid = [[float(i * j % 13) for j in range(200)] for i in range(200)]
for _ in range(25):
    for i in range(1, 199):
        for j in range(1, 199):
            grid[i][j] = (grid[i-1][j] + grid[i+1][j] + grid[i][j-1] + grid[i][j+1]) / 4
return int(grid[100][100] * 1e6)""",
    ),
    Program(
        "particles, with math",
        LOOPS,
        """type Particle struct{ x, y, angle float64 }
particles := make([]Particle, 1000)
for i := range particles { particles[i].angle = float64(i) }
for range 500 {
    for i := range particles {
        p := &particles[i]
        p.x += math.Cos(p.angle)
        p.y += math.Sqrt(math.Abs(p.x) + 1)
        p.angle += 0.01
    }
}
int(particles[7].y)""",
        """from math import cos, sqrt
class Particle:
    def __init__(self, angle): self.x, self.y, self.angle = 0.0, 0.0, angle
particles = [Particle(float(i)) for i in range(1000)]
for _ in range(500):
    for p in particles:
        p.x += cos(p.angle)
        p.y += sqrt(abs(p.x) + 1)
        p.angle += 0.01
return int(particles[7].y)""",
    ),
    Program(
        "a small function",
        CALLS,
        """func add(a, b int) int { return a + b }
total := 0
for i := range 2000000 { total = add(total, i) }
total""",
        """def add(a, b): return a + b
total = 0
for i in range(2000000): total = add(total, i)
return total""",
    ),
    Program(
        "recursion",
        CALLS,
        """func fib(n int) int {
    if n < 2 { return n }
    return fib(n-1) + fib(n-2)
}
fib(30)""",
        """def fib(n):
    if n < 2: return n
    return fib(n - 1) + fib(n - 2)
return fib(30)""",
    ),
    Program(
        "methods of a tree",
        CALLS,
        """type Node struct { left, right *Node; key int }
func (n *Node) insert(key int) *Node {
    switch {
    case n == nil: return &Node{key: key}
    case key < n.key: n.left = n.left.insert(key)
    default: n.right = n.right.insert(key)
    }
    return n
}
func (n *Node) height() int {
    if n == nil { return 0 }
    return 1 + max(n.left.height(), n.right.height())
}
var root *Node
for i := range 50000 { root = root.insert(i * 7919 % 50021) }
root.height()""",
        """class Node:
    def __init__(self, key): self.left, self.right, self.key = None, None, key
def insert(n, key):
    if n is None: return Node(key)
    if key < n.key: n.left = insert(n.left, key)
    else: n.right = insert(n.right, key)
    return n
def height(n): return 0 if n is None else 1 + max(height(n.left), height(n.right))
root = None
for i in range(50000): root = insert(root, i * 7919 % 50021)
return height(root)""",
    ),
    Program(
        "closures",
        CALLS,
        """func integrate(f func(float64) float64, n int) (area float64) {
    for i := range n { area += f(float64(i)/float64(n)) / float64(n) }
    return area
}
func line(slope float64) func(float64) float64 {
    return func(x float64) float64 { return slope*x + 1 }
}
int(integrate(line(3), 1000000) * 1e6)""",
        """def integrate(f, n):
    area = 0.0
    for i in range(n): area += f(i / n) / n
    return area
def line(slope): return lambda x: slope * x + 1
return int(integrate(line(3.0), 1000000) * 1e6)""",
    ),
    Program(
        "a histogram in a map",
        CONTAINERS,
        """counts := map[int]int{}
for i := range 1500000 { counts[i%1000] += i }
counts[7]""",
        """counts = {}
for i in range(1500000): counts[i % 1000] = counts.get(i % 1000, 0) + i
return counts[7]""",
    ),
    Program(
        "a map with struct keys",
        CONTAINERS,
        """type Place struct{ x, y int }
visits := map[Place]int{}
for i := range 500000 { visits[Place{i % 31, i % 37}]++ }
visits[Place{3, 4}] + len(visits)""",
        """visits = {}
for i in range(500000):
    place = (i % 31, i % 37)
    visits[place] = visits.get(place, 0) + 1
return visits[3, 4] + len(visits)""",
    ),
    Program(
        "words of a text",
        CONTAINERS,
        """text := strings.Repeat("The quick brown fox jumps ", 50000)
seen, vowels := map[string]int{}, 0
for _, word := range strings.Fields(text) {
    seen[strings.ToLower(word)+"!"]++
    for _, r := range word { if r == 'o' || r == 'e' { vowels++ } }
}
seen["the!"] + vowels""",
        """text, seen, vowels = "The quick brown fox jumps " * 50000, {}, 0
for word in text.split():
    key = word.lower() + "!"
    seen[key] = seen.get(key, 0) + 1
    for r in word:
        if r == "o" or r == "e": vowels += 1
return seen["the!"] + vowels""",
    ),
    Program(
        "interfaces",
        CONTAINERS,
        """type Shape interface{ Area() float64 }
type Square struct{ side float64 }
type Oblong struct{ w, h float64 }
func (s Square) Area() float64 { return s.side * s.side }
func (o *Oblong) Area() float64 { return o.w * o.h }
shapes, area := []Shape{Square{2}, &Oblong{2, 3}, Square{3}, &Oblong{1, 5}}, 0.0
for range 300000 { for _, s := range shapes { area += s.Area() } }
int(area)""",
        """class Square:
    def __init__(self, side): self.side = side
    def area(self): return self.side * self.side
class Oblong:
    def __init__(self, w, h): self.w, self.h = w, h
    def area(self): return self.w * self.h
shapes, area = [Square(2.0), Oblong(2.0, 3.0), Square(3.0), Oblong(1.0, 5.0)], 0.0
for _ in range(300000):
    for s in shapes: area += s.area()
return int(area)""",
    ),
    Program(
        "a stack of any",
        CONTAINERS,
        """var stack []any
ints := 0
for i := range 300000 {
    stack = append(stack, i, "text")
    for len(stack) > 0 {
        switch v := stack[len(stack)-1].(type) {
        case int: ints += v
        case string: ints += len(v)
        }
        stack = stack[:len(stack)-1]
    }
}
ints""",
        """stack, ints = [], 0
for i in range(300000):
    stack.append(i); stack.append("text")
    while stack:
        v = stack.pop()
        if isinstance(v, int): ints += v
        elif isinstance(v, str): ints += len(v)
return ints""",
    ),
    Program(
        "append",
        CONTAINERS,
        """kept := 0
for range 20 {
    var odd []int
    for i := range 100000 { if i%2 == 1 { odd = append(odd, i*i) } }
    kept += len(odd)
}
kept""",
        """kept = 0
for _ in range(20):
    odd = []
    for i in range(100000):
        if i % 2 == 1: odd.append(i * i)
    kept += len(odd)
return kept""",
    ),
    Program(
        "sorting by a function",
        None,
        """keys := make([]int, 30000)
for i := range keys { keys[i] = i * 7919 % 30011 }
slices.SortFunc(keys, func(a, b int) int { return b - a })
keys[100]""",
        """from functools import cmp_to_key
keys = [i * 7919 % 30011 for i in range(30000)]
keys.sort(key=cmp_to_key(lambda a, b: b - a))
return keys[100]""",
    ),
]
