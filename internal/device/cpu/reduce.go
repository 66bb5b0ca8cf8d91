package cpu

import "unsafe"

// reduce adds a block's values to an output's total, and writes the total wherever a row ends.
func (t *thread) reduce(output, start, n int) {
	value := t.Outputs[output].Value
	size := t.TypeOf(value).Size()
	for done := 0; done < n; {
		position := start + done
		length := min(n-done, t.Columns-position%t.Columns)
		t.accumulate(output, unsafe.Add(t.registers[value], done*size), length)
		done += length
		if t.chunksPerRow == 1 && (position+length)%t.Columns == 0 {
			t.finishRow(output, position/t.Columns)
		}
	}
}

// accumulate folds n values onto each other by halves, and the result into the output's total.
func (t *thread) accumulate(output int, values unsafe.Pointer, n int) {
	out := t.Outputs[output]
	register := t.TypeOf(out.Value)
	combine, size := out.Reduce.CPU[register], register.Size()
	total := unsafe.Pointer(&t.totals[output])
	for ; n > 0; n, values = n/2, t.scratch {
		if n%2 == 1 {
			combine(1, total, total, unsafe.Add(values, (n-1)*size), nil)
		}
		combine(n/2, t.scratch, values, unsafe.Add(values, n/2*size), nil)
	}
}

func (t *thread) finishRow(output, row int) {
	out := t.Outputs[output]
	convert(1, t.outputAt(output, row), out.Type, unsafe.Pointer(&t.totals[output]), t.TypeOf(out.Value))
	t.resetTotal(output)
}

func (t *thread) resetTotal(output int) {
	if out := t.Outputs[output]; out.Reduce != nil {
		initial := t.args.Params[t.Code[out.Initial].Slot]
		copy(bytesAt(unsafe.Pointer(&t.totals[output]), len(initial)), initial[:])
	}
}

func (t *thread) resetTotals() {
	for output := range t.Outputs {
		t.resetTotal(output)
	}
}

// combinePartials finishes the rows that were spread over several tasks.
func (t *thread) combinePartials() {
	t.resetTotals()
	for output, partials := range t.partials {
		for task := range partials {
			t.accumulate(output, unsafe.Pointer(&partials[task]), 1)
			if (task+1)%t.chunksPerRow == 0 {
				t.finishRow(output, task/t.chunksPerRow)
			}
		}
	}
}
