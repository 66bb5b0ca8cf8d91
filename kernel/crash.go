package kernel

import (
	"fmt"
	"os"

	"gokernel/kernel/internal/crash"
)

// openCrashRecord gives nil if there is to be none. A supervisor reports a death itself, and a kernel can do without one.
func (c Connection) openCrashRecord() *crash.Record {
	if c.file == "" || c.Supervisor != 0 {
		return nil
	}
	record, err := crash.Open(c.file)
	if err != nil {
		fmt.Fprintln(os.Stderr, "gokernel: if this kernel dies, the next cannot say why:", err)
	}
	return record
}

// recorded is a language whose first cell tells why the previous kernel died, and whose cells are noted for the next.
type recorded struct {
	Language
	record *crash.Record
	flush  func()
}

func (l recorded) Execute(cell Cell) (Bundle, error) {
	if !cell.Silent {
		if why := l.record.Previous(); why != "" {
			fmt.Fprint(os.Stderr, why)
			l.flush() // or the cell's standard output would come first
		}
		l.record.SetCell(cell.Count)
		defer l.record.SetCell(0)
	}
	return l.Language.Execute(cell)
}
