package rt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"gokernel/interp/internal/sizes"
)

// Minimize stands in for optimize.Minimize, which runs the method and evaluates the problem on goroutines
// of its own, where a panic would end the process. Here a panic or an interrupt on any of them ends the
// search, and is the caller's. The caller also makes the callbacks, unless they are to be concurrent.
func Minimize(problem optimize.Problem, start []float64, settings *optimize.Settings, method optimize.Method) (result *optimize.Result, err error) {
	g := current()
	if g == nil {
		return optimize.Minimize(problem, start, settings, method)
	}
	if method == nil { // gonum's own choice
		method = &optimize.NelderMead{}
		if problem.Grad != nil {
			method = &optimize.LBFGS{}
		}
	}
	r, relayed := newRelay(g, "optimize.Minimize"), *cmp.Or(settings, &optimize.Settings{})
	if relayed.Recorder != nil {
		relayed.Recorder = relayedRecorder{r, relayed.Recorder}
	}
	if relayed.Converger != nil {
		relayed.Converger = relayedConverger{r, relayed.Converger}
	}
	evaluate := r.pass
	if relayed.Concurrent > 1 {
		evaluate = r.passAside
	}
	r.serve(func() {
		result, err = optimize.Minimize(relayedProblem(r, problem, evaluate), start, &relayed, guardedMethod{r, problem, method})
	})
	return result, err
}

// errRelayOver winds gonum's goroutines down. The caller of Minimize never sees it.
var errRelayOver = errors.New("the search has ended")

func relayedProblem(r *relay, own optimize.Problem, evaluate func(func())) (relayed optimize.Problem) {
	if own.Func != nil {
		relayed.Func = func(x []float64) float64 {
			y := math.NaN()
			evaluate(func() { y = own.Func(x) })
			return y
		}
	}
	if own.Grad != nil {
		relayed.Grad = func(grad, x []float64) { evaluate(func() { own.Grad(grad, x) }) }
	}
	if own.Hess != nil {
		relayed.Hess = func(hess *mat.SymDense, x []float64) { evaluate(func() { own.Hess(hess, x) }) }
	}
	relayed.Status = func() (status optimize.Status, err error) {
		if own.Status != nil {
			r.pass(func() { status, err = own.Status() })
		}
		if r.isOver() {
			return optimize.Failure, errRelayOver
		}
		return status, err
	}
	return relayed
}

type relayedRecorder struct {
	*relay
	own optimize.Recorder
}

func (r relayedRecorder) Init() error {
	err := errRelayOver
	r.pass(func() { err = r.own.Init() })
	return err
}

func (r relayedRecorder) Record(at *optimize.Location, op optimize.Operation, stats *optimize.Stats) error {
	err := errRelayOver
	r.pass(func() { err = r.own.Record(at, op, stats) })
	return err
}

type relayedConverger struct {
	*relay
	own optimize.Converger
}

func (c relayedConverger) Init(dim int) { c.pass(func() { c.own.Init(dim) }) }

func (c relayedConverger) Converged(at *optimize.Location) optimize.Status {
	status := optimize.Failure
	c.pass(func() { status = c.own.Converged(at) })
	return status
}

// A guardedMethod makes a method's failures the relay's, and keeps from gonum the tasks that it would panic on.
type guardedMethod struct {
	relay   *relay
	problem optimize.Problem
	optimize.Method
}

func (m guardedMethod) Init(dim, tasks int) int {
	sizes.CheckMethod(m.Method, dim)
	tasks = m.Method.Init(dim, tasks)
	if tasks < 1 {
		panic(fmt.Sprintf("optimize: the method asks for %d concurrent tasks", tasks))
	}
	sizes.CheckTasks(tasks, dim)
	return tasks
}

func (m guardedMethod) Run(operation chan<- optimize.Task, result <-chan optimize.Task, tasks []optimize.Task) {
	asked, gone := make(chan optimize.Task, cap(operation)), newSignal()
	m.relay.help(func() { m.Method.Run(asked, result, tasks) }, func(returned bool) {
		if !returned {
			gone.raise()
		}
	})
	drained := make(chan struct{})
	context.AfterFunc(gone, func() {
		defer close(drained)
		for range result { // gonum must not wait for a method that has gone
		}
	})
	m.forward(asked, operation, gone.Done())
	gone.raise()
	operation <- optimize.Task{Op: optimize.MethodDone} // which gonum ignores after a proper end
	<-drained
	close(operation)
}

func (m guardedMethod) forward(asked <-chan optimize.Task, operation chan<- optimize.Task, gone <-chan struct{}) {
	for {
		select {
		case task, open := <-asked:
			if !open {
				return
			}
			failure := panicOf(func() { m.check(task) })
			if failure != nil {
				m.relay.fail(Outcome{Panic: &Panic{Value: failure}})
				task.Op = optimize.MethodDone
			}
			operation <- task
		case <-gone:
			return
		}
	}
}

func (m guardedMethod) Status() (optimize.Status, error) {
	if m.relay.isOver() {
		return optimize.Failure, errRelayOver
	}
	own, ok := m.Method.(optimize.Statuser) //nolint:misspell // gonum's name
	if !ok {
		panic("optimize: method returned MethodDone but has no Status method")
	}
	return own.Status()
}

// check panics at a task that gonum's goroutines would panic at.
func (m guardedMethod) check(task optimize.Task) {
	const evaluations = optimize.FuncEvaluation | optimize.GradEvaluation | optimize.HessEvaluation
	switch op := task.Op; {
	case op == optimize.NoOperation, op == optimize.MethodDone:
	case op != optimize.MajorIteration && op&^evaluations != 0:
		panic(fmt.Sprintf("optimize: a method cannot ask for the operation %v", op))
	case task.Location == nil:
		panic(fmt.Sprintf("optimize: the method asked for %v with no location", op))
	case op&optimize.GradEvaluation != 0 && m.problem.Grad == nil, op&optimize.HessEvaluation != 0 && m.problem.Hess == nil:
		panic(fmt.Sprintf("optimize: the method asked for %v, which the problem does not have", op))
	case op&optimize.HessEvaluation != 0 && (task.Hessian == nil || task.Hessian.IsEmpty()):
		sizes.CheckMatrix(len(task.X), len(task.X))
	}
}
