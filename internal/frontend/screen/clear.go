package screen

// A clearer is an Updater that can also take back all that a cell has shown.
type clearer interface{ ClearOutput(wait bool) }

// Clear removes the cell's output, if the front end can.
func Clear() {
	if u := updater.Load(); u != nil {
		if c, ok := (*u).(clearer); ok {
			c.ClearOutput(false)
		}
	}
}
