package estimate

import "gokernel/internal/compute/engine"

// steps measure work in a way that does not depend on the machine or its load. The weights make a step
// about a microsecond on one core.
type steps int64

// What work costs.
const (
	probeSteps      steps = 1
	callSteps       steps = 3    // of a lowered function
	iterationSteps  steps = 4    // of a loop that may make tensors
	valueSteps      steps = 3    // to record, plan and release one of the engine's values
	outsideSteps    steps = 20   // to print, or to use a file or a channel
	copySteps       steps = 40   // to choose and copy a value, in a trial of spilling
	collectionSteps steps = 5000 // or a survey, which also runs the garbage collector
	loweringSteps   steps = 100  // for each instruction that is lowered again
	passSteps       steps = 5000 // to begin and end a pass

	bytesPerStep        = 1024 // of a slice that is made, saved, or passed to or from compiled code
	instructionsPerStep = 16   // in a loop that cannot make tensors
)

// These budgets are for the rest of one loop. It is run in full if it needs no more.
const (
	anyLoop     steps = 20_000
	growingLoop steps = 100_000   // it keeps something each iteration
	tapedLoop   steps = 2_000_000 // a backward pass will go over it
)

// These budgets count from the start of the pass.
const (
	// A loop is run in full if it will end within quick; within patient, if it cannot be foreseen; and
	// within thorough, if cutting it in an earlier pass has left a doubt.
	quick    steps = 150_000
	patient  steps = 5_000_000
	thorough steps = 10_000_000
	// wary is how long a loop that may still surprise is watched before it is cut.
	wary steps = 400_000
	// hopeless is when a loop is ended that has neither a count nor steady memory.
	hopeless steps = 2_000_000
)

const (
	// exploring is the work of all passes after which no more branches are turned.
	exploring steps = 5_000_000
	// lastSteps is what a goroutine may still do after the cell's own has ended.
	lastSteps steps = 100_000
)

func (g *goroutine) spend(n steps) { g.spent.Add(int64(n)) }

// clock is the work up to a mark: the goroutine's own, its ancestors' until they started it, and all the engine's.
func (g *goroutine) clock(now engine.Mark) steps {
	return steps(g.spent.Load()) + steps(now.Values)*valueSteps + steps(now.Copies)*copySteps + steps(now.Collections+now.Fruitless)*collectionSteps
}
