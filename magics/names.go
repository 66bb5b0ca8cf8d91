package magics

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"gokernel/internal/frontend/screen"
	"gokernel/internal/frontend/widget"
	"gokernel/internal/units"
	"gokernel/interp"
)

func (s *Shell) who(args []string) error {
	if len(args) > 0 {
		return errUsage
	}
	names := s.notebook.Names()
	if len(names) == 0 {
		fmt.Println("The notebook has declared nothing.")
	}
	columns := newColumns()
	for _, name := range names {
		fmt.Fprintf(columns, "%s\t%s\t%s", name.Kind, name.Name, shortened(name.Type))
		if name.Bytes > 0 {
			fmt.Fprintf(columns, "  (%s)", units.Format(name.Bytes))
		}
		fmt.Fprintln(columns)
	}
	return columns.Flush()
}

// whos takes Tensor for *tensor.Tensor too.
func (s *Shell) whos(types []string) error {
	variables, none := s.notebook.Variables(false), "The notebook has no variables."
	if len(types) > 0 {
		none = "No variable has such a type."
		variables = slices.DeleteFunc(variables, func(v *interp.Variable) bool {
			name := strings.TrimLeft(v.Type, "*")
			if qualifier, bare, ok := strings.Cut(name, "."); ok && token.IsIdentifier(qualifier) {
				name = bare
			}
			return !slices.Contains(types, v.Type) && !slices.Contains(types, name)
		})
	}
	if len(variables) == 0 {
		fmt.Println(none)
		return nil
	}
	columns := newColumns()
	fmt.Fprintln(columns, "Variable\tType\tData/Info")
	for _, v := range variables {
		fmt.Fprintf(columns, "%s\t%s\t%s\n", v.Name, shortened(v.Type), v.Value)
	}
	return columns.Flush()
}

func (s *Shell) reset(c call) (screen.Bundle, error) {
	forced, err := hasFlag(c.args, "-f")
	if err != nil {
		return nil, err
	}
	if !forced {
		agreed, err := s.confirm("Once deleted, variables cannot be recovered. Proceed (y/[n])? ", c.body.Interrupts)
		if !agreed {
			fmt.Println("Nothing done.")
			return nil, err
		}
	}
	var running []int
	for _, g := range s.notebook.Goroutines() { // which would find their variables emptied
		running = append(running, g.Number)
	}
	if len(running) > 0 {
		left := s.notebook.StopGoroutines(running)
		fmt.Printf("Stopped %s.\n", counted(len(running)-len(left), "goroutine"))
		noteWaiting(left)
	}
	if a := s.auto.Load(); a != nil && a.supervised == nil { // or it would now replace the saved work with nothing
		s.auto.Store(nil)
		fmt.Printf("The session is no longer saved automatically, so %s keeps what it has.\n", a.file.Path)
	}
	widget.CloseAll()
	s.notebook.Reset()
	return nil, nil
}

// confirm asks the user. As in IPython, the answer is yes where nobody can be asked.
func (s *Shell) confirm(question string, interrupts <-chan struct{}) (agreed bool, err error) {
	if s.Ask == nil {
		return true, nil
	}
	answer, asked, err := s.Ask(question, interrupts)
	if errors.Is(err, context.Canceled) {
		return false, &interp.Error{Name: "Interrupted", Message: "stopped. Nothing has changed."}
	}
	return !asked || slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))), nil
}

func shortened(text string) string {
	const most = 60
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

func (s *Shell) del(args []string) error {
	names := strings.Fields(strings.ReplaceAll(strings.Join(args, " "), ",", " "))
	if len(names) == 0 {
		return errUsage
	}
	return s.notebook.Delete(names...)
}
