package magics

import "gokernel/interp"

// Call runs the function of a control between cells, with all that surrounds a cell. See [interp.Notebook.Call].
func (s *Shell) Call(cell interp.Cell, f func(), changes bool) (err error) {
	s.asCell(cell, func() {
		cell.Checkpointer = s.checkpointer()
		err = s.notebook.Call(cell, f, changes)
	})
	return err
}
