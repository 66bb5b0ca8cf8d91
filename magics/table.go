package magics

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"

	"gokernel/internal/frontend/param"
	"gokernel/internal/frontend/screen"
	"gokernel/interp"
)

// A magic whose name starts with %% takes the rest of the cell as its body. For one with CODE among its
// arguments, the rest of its own line is the body, or the start of that.
type magic struct {
	name, arguments, summary string
	run                      func(*Shell, call) (result screen.Bundle, err error)
}

type call struct {
	args []string
	text string // the arguments as they were typed
	line int    // of the cell, from 1
	body interp.Cell
}

// operands is the text without a comment after it.
func (c call) operands() string { return strings.TrimSpace(withoutComment(" " + c.text)) }

func table() []magic {
	return []magic{
		{"%memstat", "[--json]", "Show who holds every byte on the device.", (*Shell).memstat},
		{"%%memprofile", "", "Plot the cell's memory over time, and list the lines that hold its peak.", (*Shell).memprofile},
		{"%%estimate", "[--json]", "Find the cell's peak memory, and whether it fits, from shapes alone. Nothing changes.", (*Shell).estimate},
		{"%who", "", "List the notebook's variables, functions, constants and types.", command((*Shell).who)},
		{"%whos", "[TYPE...]", "List the variables with their values, or their tensors' shapes, bytes and places.", command((*Shell).whos)},
		{"%reset", "[-f]", "Forget all names, and stop the goroutines that cells have left. Without -f it asks first.", (*Shell).reset},
		{"%del", "NAME...", "Forget names, and free the tensors that only they held.", command((*Shell).del)},
		{"%session", "[save PATH|load PATH|auto PATH 10m|auto off]", "Keep the notebook's state in a file, or restore it. auto saves after cells, at that interval in long loops, and at shutdown.", (*Shell).session},
		{"%%parameters", "", "Set variables from lines of NAME = VALUE, as gokernel run -p does.", (*Shell).parameters},
		{"%goroutines", "[stop NUMBER...|stop all]", "List the goroutines that cells have left running, or stop them.", command((*Shell).goroutines)},
		{"%empty_cache", "", "Give back the memory that no tensor uses.", command((*Shell).emptyCache)},
		{"%memlimit", "[8GiB|25%|off]", "Cap the memory reserved for tensors.", interruptible((*Shell).memlimit)},
		{"%spill", "[auto|on|off] [32GiB|25%]", "Move tensors to the host when the GPU is full or, with on, to stay under %memlimit. A size caps the host memory for that.", command((*Shell).spill)},
		{"%reset_gpu", "[--keep]", "Give the GPU back. Tensors are dropped or, with --keep, wait on the host.", interruptible((*Shell).resetGPU)},
		{"%autopark", "[30m|shared|off]", "Do %reset_gpu --keep after that long idle, or when another process wants the GPU.", command((*Shell).autopark)},
		{"%device", "[cuda:N|auto|cpu]", "List the devices, or move to another. auto is the GPU with the most free memory.", interruptible((*Shell).device)},
		{"%%explain", "[--source [NUMBER...]] [--json]", "Run the cell, and list its kernels and library calls by line, with their time and the bytes that they move.", (*Shell).explainBody},
		{"%%plain", "", "Print the cell as plain Go, with methods in the place of operators on tensors. Nothing runs.", (*Shell).plainBody},
		{"%%time", "", "Time the cell, until the device has finished its work.", (*Shell).timeBody},
		{"%time", "CODE", "Time a statement in that way.", (*Shell).timeLine},
		{"%timeit", "[-n LOOPS] [-r RUNS] CODE", "Compile a statement once, and time it over many loops.", (*Shell).timeit},
		{"%%timeit", "[-n LOOPS] [-r RUNS] [CODE]", "Time the cell in that way. Code on the first line runs once, before the timing.", (*Shell).timeitBody},
		{"%run", "PATH [ARGUMENT...]", "Run a .go file as a cell.", (*Shell).runFile},
		{"%%writefile", "[-a] PATH", "Write the rest of the cell to a file or, with -a, append it.", (*Shell).writefile},
		{"%ls", "[PATH...]", "List files, with the options of ls.", (*Shell).ls},
		{"%env", "[NAME[=VALUE]]", "List, show or set environment variables.", (*Shell).env},
		{"%cd", "[DIR]", "Change the working directory: to ~ with no argument, and back with -.", (*Shell).cd},
		{"%pwd", "", "Show the working directory.", command((*Shell).pwd)},
		{"!", "COMMAND", "Run a shell command.", (*Shell).system},
		{"%help", "[NAME]", "Show this list, or explain a name or a magic, as ?NAME does.", command((*Shell).help)},
	}
}

// settingMagics change how later cells run, so gokernel run repeats them when it resumes after their cells.
var settingMagics = []string{"%memlimit", "%spill", "%autopark", "%device"}

// command adapts a magic that only prints.
func command(run func(*Shell, []string) error) func(*Shell, call) (screen.Bundle, error) {
	return func(s *Shell, c call) (screen.Bundle, error) { return nil, run(s, c.args) }
}

// interruptible is command for a magic that may take long. Its context ends at an interrupt.
func interruptible(run func(*Shell, context.Context, []string) error) func(*Shell, call) (screen.Bundle, error) {
	return func(s *Shell, c call) (screen.Bundle, error) {
		ctx, done := untilInterrupt(c.body.Interrupts)
		defer done()
		err := run(s, ctx, c.args)
		if ctx.Err() != nil {
			err = &interp.Error{Name: "Interrupted", Message: "stopped. %memstat shows where the tensors are."}
		}
		return nil, err
	}
}

// untilInterrupt gives a context that ends at an interrupt. After done, interrupts are left for the rest of the cell.
func untilInterrupt(interrupts <-chan struct{}) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-interrupts:
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		cancel()
		watching.Wait()
	}
}

func (m *magic) takesBody() bool     { return strings.HasPrefix(m.name, "%%") }
func (m *magic) takesCode() bool     { return strings.Contains(m.arguments, "CODE") }
func (m *magic) description() string { return m.synopsis() + "\n\n" + m.summary }

// runsGo reports whether the magic has a body or an argument, and that is Go and magics.
func (m *magic) runsGo() bool {
	return m.takesCode() || m.takesBody() && m.name != "%%writefile" && m.name != param.Magic
}

func (m *magic) synopsis() string {
	if m.name == "!" {
		return m.name + m.arguments
	}
	return strings.TrimSpace(m.name + " " + m.arguments)
}

func lookup(name string) (*magic, error) {
	all := table()
	if i := slices.IndexFunc(all, func(m magic) bool { return m.name == name }); i >= 0 {
		return &all[i], nil
	}
	advice := "%help lists them all"
	if nearest := nearestMagic(name); nearest != "" {
		advice = "did you mean " + nearest + "?"
	}
	return nil, fmt.Errorf("there is no magic %s; %s", strings.Trim(strconv.Quote(name), `"`), advice)
}

func newColumns() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

// hasFlag accepts no argument, or that one.
func hasFlag(args []string, flag string) (bool, error) {
	if len(args) > 0 && !slices.Equal(args, []string{flag}) {
		return false, errUsage
	}
	return len(args) > 0, nil
}
