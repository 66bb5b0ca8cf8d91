package rt

import (
	"cmp"
	"fmt"
	"os"

	"gokernel/internal/compute/engine"
	"gokernel/internal/compute/tape"
	"gokernel/internal/memory"
	"gokernel/interp/internal/source"
)

// watchGrowth warns, once in a cell, of a loop that keeps growing.
func (f *Frame) watchGrowth() {
	growth := f.growths[f.Site]
	if growth == nil {
		if f.growths == nil {
			f.growths = map[int]*memory.Growth{}
		}
		growth = &memory.Growth{}
		f.growths[f.Site] = growth
	}
	owner, taped := engine.Current(), tape.Open()
	if growth.Alarming(owner, taped) && !f.goroutine.cell.warned.Swap(true) && f.goroutine.hook == nil {
		trend, _ := growth.Trend(owner)
		fmt.Fprintf(os.Stderr, "%s\n%s\n", growth.Warning(owner, trend, f.at(f.site().Line)), growthAdvice(trend, taped))
	}
}

func growthAdvice(trend memory.Trend, taped bool) string {
	switch {
	case taped:
		return "To keep less for the backward pass, put groups of iterations in tensor.Checkpoint."
	case inOneTensor(trend):
		return "It is one tensor that grows, and each iteration copies it. Append the parts to a []*tensor.Tensor instead."
	}
	return "To keep iterates without filling the device, store x.CPU() in place of x."
}

// A GrowingLoop keeps more with each iteration.
type GrowingLoop struct {
	memory.Trend
	At source.Position
	// Taped says that it is being recorded for a gradient.
	Taped bool
	// InOneTensor says that it replaces a tensor with ever larger ones, as by Cat.
	InOneTensor bool
}

// growingLoop gives the one that has grown most among the loops that f and its callers are running, or nil.
func (f *Frame) growingLoop() (most *GrowingLoop) {
	for ; f != nil; f = f.caller {
		running := f.site().Loop
		if running == 0 && f.atBackEdge {
			running = f.site().Line
		}
		for number, growth := range f.growths {
			edge := f.function.Sites[number]
			if cmp.Or(edge.Loop, edge.Line) != running {
				continue
			}
			trend, rising := growth.Trend(engine.Current())
			if rising && (most == nil || trend.Grown > most.Grown) {
				most = &GrowingLoop{trend, f.Shown(f.at(edge.Line)), tape.Open(), inOneTensor(trend)}
			}
		}
	}
	return most
}

// inOneTensor reports whether the line that grows has one tensor as large as all the growth, and not one for each iteration.
func inOneTensor(trend memory.Trend) bool {
	var count, largest int64
	for _, mapping := range engine.Current().Mappings() {
		for _, v := range mapping {
			if v.Origin() == trend.Origin {
				count, largest = count+1, max(largest, int64(v.Len()*v.Type().Size()))
			}
		}
	}
	return largest >= trend.Grown && count < trend.Grown/trend.Each
}
