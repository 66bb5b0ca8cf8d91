package rt

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/metrics"
)

const (
	maxDepth  = 50_000
	safeDepth = 10_000 // is allowed whatever the other goroutines' stacks take
	// largestStack is the last size that Go doubles a stack to. Outgrowing it ends the process, which fewer
	// than maxDepth calls can do if there is compiled code between them.
	largestStack = 512 << 20
	// depthStep is how many calls lie between two checks. They take a small part of largestStack.
	depthStep = 1000
)

func (g *goroutine) tooDeep(depth int) bool {
	if g.depthLimit == 0 && depth >= safeDepth && stackBytes() >= largestStack {
		runtime.GC() // the smaller stacks that this one has outgrown count until a collection ends
		if stackBytes() >= largestStack {
			g.depthLimit = depth + depth/2 // it is half full now
		}
	}
	return depth >= min(maxDepth, cmp.Or(g.depthLimit, maxDepth))
}

// stackBytes is the size of all goroutines' stacks, since Go does not tell that of one.
func stackBytes() uint64 {
	stacks := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(stacks)
	return stacks[0].Value.Uint64()
}

type stackOverflow struct{ depth int }

func (s stackOverflow) Error() string { return fmt.Sprintf("stack overflow: %d nested calls", s.depth) }

// overflow ends the goroutine. As in compiled Go, no deferred call runs and nothing can recover,
// not even fmt, which would hide a String method that calls itself.
func (g *goroutine) overflow() {
	g.outcome.Panic = g.identify(stackOverflow{g.top.depth + 1}, g.top)
	g.top.dropDeferred()
	runtime.Goexit()
}
