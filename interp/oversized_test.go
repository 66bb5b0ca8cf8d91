package interp_test

import "testing"

func TestAVariableTooLargeForTheHostIsAnError(t *testing.T) {
	s := newSession(t)
	s.run("type Grid [1000000][1000000]float64")
	for _, code := range []string{
		"var grid [1000000][1000000]float64",
		"grid := Grid{}",
		"{ var grid Grid; grid[1][1] = 1 }",
		"{ var all [1e12]*tensor.Tensor; all[1] = nil }",
		"func corner(grid Grid) float64 { return grid[0][0] }",
		"new(Grid)",
		"{ var g struct{ cells Grid; x *tensor.Tensor }; g.cells[1][1] = 1 }",
	} {
		s.fails(code, "OutOfMemory: In[")
	}
	s.expect("var p *Grid; len(p)", "1000000")
}
