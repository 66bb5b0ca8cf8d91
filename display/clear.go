package display

import "gokernel/internal/screen"

// Clear removes all that the cell has printed and shown so far. In a compiled program it does nothing.
func Clear() { screen.Clear() }
