package rt

import (
	"fmt"
	"os"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/memory"
)

// watchGrowth warns, once in a cell, of a loop that keeps growing.
func (f *Frame) watchGrowth() {
	cell := f.goroutine.cell
	if cell.warned.Load() {
		return
	}
	growth := f.growths[f.Site]
	if growth == nil {
		if f.growths == nil {
			f.growths = map[int]*memory.Growth{}
		}
		growth = &memory.Growth{}
		f.growths[f.Site] = growth
	}
	owner, taped := engine.Current(), tape.Open()
	if growth.Alarming(owner, taped) && !cell.warned.Swap(true) && f.goroutine.hook == nil {
		fmt.Fprintln(os.Stderr, growth.Warning(owner, f.at(f.site().Line), taped))
	}
}
