package cpu

import "iter"

// A span is consecutive rows or columns.
type span struct{ start, length int }

func (s span) end() int { return s.start + s.length }

func (s span) part(offset, most int) span { return span{s.start + offset, min(most, s.length-offset)} }

func (s span) parts(most int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for offset := 0; offset < s.length && yield(s.part(offset, most)); offset += most {
		}
	}
}

func divideUp(n, d int) int { return (n + d - 1) / d }

func roundUp(n, unit int) int { return divideUp(n, unit) * unit }
