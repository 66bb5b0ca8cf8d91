package rt

import (
	"errors"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// Minimize stands in for optimize.Minimize, which evaluates the problem on goroutines of its own. Unless
// it is asked to do so concurrently, the caller evaluates it here, so that a panic or an interrupt ends the search.
func Minimize(problem optimize.Problem, start []float64, settings *optimize.Settings, method optimize.Method) (*optimize.Result, error) {
	if settings != nil && settings.Concurrent > 1 {
		return optimize.Minimize(problem, start, settings, method)
	}
	r := relay{calls: make(chan func()), returned: make(chan struct{}), ended: make(chan struct{})}
	var result *optimize.Result
	var err error
	r.serve(func() { result, err = optimize.Minimize(r.problem(problem), start, settings, method) })
	return result, err
}

// A relay passes calls from other goroutines to the one that serves it.
type relay struct {
	calls           chan func()
	returned, ended chan struct{}
}

// serve runs work on another goroutine, and makes the calls that are passed meanwhile.
func (r relay) serve(work func()) {
	defer close(r.ended)
	finished := make(chan any, 1)
	go func() { finished <- panicOf(work) }()
	for {
		select {
		case call := <-r.calls:
			call()
			r.returned <- struct{}{}
		case failure := <-finished:
			if failure != nil {
				panic(failure)
			}
			return
		}
	}
}

// pass waits until the call has returned, or never will.
func (r relay) pass(call func()) {
	select {
	case r.calls <- call:
	case <-r.ended:
	}
	select {
	case <-r.returned:
	case <-r.ended:
	}
}

func (r relay) problem(own optimize.Problem) (relayed optimize.Problem) {
	if own.Func != nil {
		relayed.Func = func(x []float64) (y float64) {
			r.pass(func() { y = own.Func(x) })
			return y
		}
	}
	if own.Grad != nil {
		relayed.Grad = func(grad, x []float64) { r.pass(func() { own.Grad(grad, x) }) }
	}
	if own.Hess != nil {
		relayed.Hess = func(hess *mat.SymDense, x []float64) { r.pass(func() { own.Hess(hess, x) }) }
	}
	relayed.Status = func() (optimize.Status, error) {
		status, err := optimize.Failure, errors.New("the caller has stopped")
		r.pass(func() {
			if status, err = optimize.NotTerminated, nil; own.Status != nil {
				status, err = own.Status()
			}
		})
		return status, err
	}
	return relayed
}
