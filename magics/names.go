package magics

import (
	"fmt"
	"strings"

	"gokernel/internal/units"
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
