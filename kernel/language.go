package kernel

// A Language runs cells. The kernel calls its methods, but for Info, one at a time.
//
// It may also have a method Shutdown(interrupt func()), which is called last, perhaps while a cell runs. That must
// call interrupt, which interrupts the cell and waits a moment for it. The kernel ends when Shutdown returns.
type Language interface {
	// Info may be called while a cell runs.
	Info() Info

	// Execute runs a cell. A nil result means that there is nothing to show.
	// An error other than an *Error is shown under the name "Error".
	Execute(Cell) (result Bundle, err error)

	// IsComplete says whether a console should run code or ask for another line,
	// with the given indent. The status is "complete", "incomplete", "invalid"
	// or "unknown".
	IsComplete(code string) (status, indent string)

	// Complete lists what could replace code[start:cursor]. Both offsets count bytes.
	Complete(code string, cursor int) (matches []Match, start int)

	// Inspect describes what is at the cursor, which counts bytes, or returns nil.
	Inspect(code string, cursor int) Bundle
}

// A Match is one way to complete a word.
type Match struct {
	Text string
	// Kind picks JupyterLab's icon, as do "function", "instance", "class", "module", "keyword" and "magic".
	Kind      string
	Signature string
}

// A Bundle maps MIME types to the forms of one value. A []byte is sent as base64.
type Bundle = map[string]any

// Info describes the kernel to a front end.
type Info struct{ Version, LanguageVersion, Banner string }

// A Documented Language has a manual, which front ends link in their Help menu.
type Documented interface {
	// ManualURL may be "", and may be called while a cell runs.
	ManualURL() string
}

// A Cell is code to run.
type Cell struct {
	Code string

	// Count is the execution count. A cell that stays out of the history, as a
	// silent one does, repeats the count of the cell before it.
	Count int

	// Silent is set when the front end runs code for its own ends. Whatever a
	// silent cell prints or displays is discarded.
	Silent bool

	// Interrupts is buffered, is new for each cell, and gets one value for each
	// interrupt. A shutdown and SIGTERM also interrupt.
	Interrupts <-chan struct{}
}

// An Error is a cell's failure as a front end shows it.
type Error struct {
	Name, Message string

	// Traceback is the lines to show, and may use ANSI colors. Front ends show
	// them instead of Name and Message, which make the one line of an empty Traceback.
	Traceback []string
}

func (e *Error) Error() string { return e.Name + ": " + e.Message }
