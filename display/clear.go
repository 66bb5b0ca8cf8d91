package display

// Clear removes all that the cell has printed and shown so far. A display that updates in place comes
// back when it is next drawn. In a compiled program it does nothing.
func Clear() { currentScreen().clear() }
