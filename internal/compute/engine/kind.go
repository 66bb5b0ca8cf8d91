package engine

// Kind is what memory is for, in an estimate's report.
type Kind uint8

// The kinds. A value that nothing has tagged is an Activation.
const (
	Activation Kind = iota
	Parameter
	Gradient
	OptimiserState
	WorkArea
	kinds
)

// Tag says what values are for. It ignores nil.
func Tag(kind Kind, values ...*Value) {
	mu.Lock()
	defer mu.Unlock()
	for _, v := range values {
		if v == nil {
			continue
		}
		v.remember()
		if v.kind = kind; v.storage != nil && v.storage.device.tally != nil {
			v.storage.device.tally.tenancies[v.storage.block.Address].kind = kind
		}
	}
}

// Making gives a kind to the values that the goroutine makes in a rehearsal, until done is called.
func (p *Pool) Making(kind Kind) (done func()) {
	before := p.making
	p.making = kind
	return func() { p.making = before }
}

// Showing says that the values that the goroutine reads until done is called are only shown, and decide nothing.
func (p *Pool) Showing() (done func()) {
	before := p.showing
	p.showing = true
	return func() { p.showing = before }
}
