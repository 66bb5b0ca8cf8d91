package sizes

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/optimize"
)

// searchRules are for a method of the notebook's that wraps one of gonum's.
var searchRules = []rule{{
	func(a arguments) float64 { return methodBytes(a[0].Interface(), a.count(1)) },
	[]any{(*optimize.BFGS).Init, (*optimize.LBFGS).Init, (*optimize.Newton).Init, (*optimize.NelderMead).Init, (*optimize.CmaEsChol).Init},
}}

// CheckMethod panics unless there is room for what a method keeps for so many variables.
func CheckMethod(method optimize.Method, dim int) { check(methodBytes(method, float64(dim))) }

// CheckTasks panics unless there is room for so many concurrent evaluations.
func CheckTasks(tasks, dim int) {
	const workerBytes = 8 << 10
	check(float64(tasks) * (2*word*float64(dim) + workerBytes))
}

func methodBytes(method any, dim float64) float64 {
	square := word * dim * dim
	switch m := method.(type) {
	case *optimize.BFGS, *optimize.NelderMead:
		return square
	case *optimize.Newton: // the Hessian, a copy of it and its factor
		return 3 * square
	case *optimize.LBFGS:
		return 2 * word * float64(cmp.Or(m.Store, 15)) * (dim + 4)
	case *optimize.CmaEsChol: // the covariance's factor, and a copy while that is updated
		return 2*square + word*cmp.Or(float64(m.Population), 4+3*math.Log(dim))*(dim+4)
	}
	return 0
}
