package magics

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"gokernel/internal/screen"
	"gokernel/interp"
)

// A magic whose name starts with %% takes the rest of the cell as its body.
type magic struct {
	name, arguments, summary string
	run                      func(*Shell, call) (result screen.Bundle, err error)
}

type call struct {
	args []string
	body interp.Cell
}

func table() []magic {
	return []magic{
		{"%memstat", "[--json]", "Show who holds every byte on the device.", (*Shell).memstat},
		{"%%memprofile", "", "Plot the cell's memory over time, and list the lines that hold its peak.", (*Shell).memprofile},
		{"%who", "", "List the notebook's variables, functions, constants and types.", command((*Shell).who)},
		{"%del", "NAME...", "Forget names, and free the tensors that only they held.", command((*Shell).del)},
		{"%goroutines", "[stop NUMBER...|stop all]", "List the goroutines that cells have left running, or stop them.", command((*Shell).goroutines)},
		{"%empty_cache", "", "Give back the memory that no tensor uses.", command((*Shell).emptyCache)},
		{"%memlimit", "[8GiB|25%|off]", "Cap the memory reserved for tensors.", command((*Shell).memlimit)},
		{"%reset_gpu", "[--keep]", "Give the GPU back. Tensors are dropped or, with --keep, wait on the host.", command((*Shell).resetGPU)},
		{"%autopark", "[30m|off]", "Do %reset_gpu --keep after that long idle.", command((*Shell).autopark)},
		{"%device", "[cuda:N|cpu]", "List the devices, or move to another.", command((*Shell).device)},
		{"%help", "", "Show this list.", command((*Shell).help)},
	}
}

// command adapts a magic that only prints.
func command(run func(*Shell, []string) error) func(*Shell, call) (screen.Bundle, error) {
	return func(s *Shell, c call) (screen.Bundle, error) { return nil, run(s, c.args) }
}

func (m *magic) takesBody() bool  { return strings.HasPrefix(m.name, "%%") }
func (m *magic) synopsis() string { return strings.TrimSpace(m.name + " " + m.arguments) }

func lookup(name string) (*magic, error) {
	all := table()
	if i := slices.IndexFunc(all, func(m magic) bool { return m.name == name }); i >= 0 {
		return &all[i], nil
	}
	return nil, fmt.Errorf("there is no magic %s; %%help lists them", name)
}

func (s *Shell) help(args []string) error {
	if len(args) > 0 {
		return errUsage
	}
	fmt.Println("A cell is Go: imports, declarations and statements in any order. Its last expression is its result.")
	fmt.Println("tensor, display, gpumem and standard packages need no import. Tensors need no freeing.")
	fmt.Println()
	columns := newColumns()
	for _, m := range table() {
		fmt.Fprintf(columns, "%s\t%s\n", m.synopsis(), m.summary)
	}
	return columns.Flush()
}

func newColumns() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

// hasFlag accepts no argument, or that one.
func hasFlag(args []string, flag string) (bool, error) {
	if len(args) > 0 && !slices.Equal(args, []string{flag}) {
		return false, errUsage
	}
	return len(args) > 0, nil
}
