package estimate

import (
	"os"
	"reflect"
	"runtime"
	"slices"

	"gokernel/interp/internal/rt"
	"gokernel/interp/internal/source"
)

// An effect is something that a pass did and cannot take back.
type effect struct {
	at   source.Position
	what string
}

// printedOutput is the what of all printing.
const printedOutput = "printed output"

// These are the process's own streams. An estimate may have put other files in os.Stdout and os.Stderr.
var firstStdout, firstStderr = os.Stdout, os.Stderr

// repeatable reports whether it does no harm to cause the effect again.
func (e effect) repeatable() bool { return e.what == printedOutput || e.what == "os.MkdirAll" }

// cause precedes an effect of the frame's present line. In a later pass, it ends the goroutine unless the effect is repeatable.
func (g *goroutine) cause(f *rt.Frame, what string) {
	g.spend(outsideSteps)
	p, e := g.pass, effect{f.Here(), what}
	barred := p.repeated && !e.repeatable()
	p.record(func(r *Report) {
		r.unfinished = r.unfinished || barred
		r.concurrent = r.concurrent || g.number != 0 && !e.repeatable()
	})
	if barred {
		runtime.Goexit()
	}
	if !p.repeated || what != printedOutput {
		p.noteEffect(e)
	}
}

// use causes an effect if one of the values is older than the pass, and could not be saved.
func (g *goroutine) use(f *rt.Frame, what string, values []reflect.Value) {
	g.pass.mu.Lock()
	i := slices.IndexFunc(values, g.pass.saved.isForeign)
	g.pass.mu.Unlock()
	if i < 0 {
		return
	}
	file, _ := values[i].Interface().(*os.File)
	if slices.Contains([]*os.File{os.Stdout, os.Stderr, firstStdout, firstStderr}, file) {
		what = printedOutput
	}
	g.cause(f, what)
}

func (p *Pass) noteEffect(e effect) {
	p.record(func(r *Report) { r.effects = withEffects(r.effects, e) })
}

// withEffects adds to a list, which keeps only the first effect of each kind.
func withEffects(list []effect, more ...effect) []effect {
	for _, e := range more {
		if !slices.ContainsFunc(list, func(known effect) bool { return known.what == e.what }) {
			list = append(list, e)
		}
	}
	return list
}
