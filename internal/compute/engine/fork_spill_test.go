package engine

import (
	"testing"

	"gokernel/internal/memory"
)

func TestAForkSpillsFromAFullCardAsItsParentDoes(t *testing.T) {
	_, pool := startOnCard(t, 4)
	e := pool.engine
	e.SetSpillPolicy(memory.SpillPolicy{})
	variables := numbered(t, pool, 3, arrayLength)
	f, err := e.Fork()
	if err != nil {
		t.Fatal(err)
	}
	f.Spill()
	f.Run(func() {
		for i := range 9 {
			v := filled(arrayLength, int64(i))
			Hold(v)
			variables = append(variables, v)
			if err := Flush(); err != nil {
				t.Error(err)
			}
		}
	})
	findings := f.End()
	if findings.Device.Overflowed || findings.NeedsSpillOn || findings.Device.Peak != 4*arrayBytes {
		t.Errorf("the fork found %+v", findings)
	}
	more := numbered(t, pool, 9, arrayLength)
	// A fork finishes the copies ahead of need, which the end of a cell may cancel.
	if out, _ := endCell(e); findings.Moved < out*arrayBytes || findings.Moved > (out+2)*arrayBytes || out < 8 {
		t.Errorf("the fork moved %d arrays, and its parent %d", findings.Moved/arrayBytes, out)
	}
	assertNumbered(t, variables[:3])
	assertNumbered(t, more)
}
