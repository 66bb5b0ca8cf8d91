package fused

import (
	"slices"

	"gokernel/internal/device/op"
	"gokernel/internal/dtype"
)

type simplifier struct {
	Kernel
	given   int // how many Params the kernel had
	emitted map[Instruction]Register
}

// Simplified is the kernel without idle conversions, and without the index arithmetic that its sizes make
// needless. The sizes that it makes up are added to the Params, and are in no launch's.
func (k *Kernel) Simplified() *Kernel {
	s := simplifier{Kernel: *k, given: len(k.Params)}
	s.Params = slices.Clone(s.Params)
	s.rewrite(func(_ int, in Instruction) Register {
		switch {
		case in.Kind == Convert && s.changesNothing(in):
			return in.Args[0]
		case in.Op == op.MulAdd && in.Index:
			return s.joinAxes(in)
		}
		return s.emit(in)
	})
	live := s.live()
	s.rewrite(func(i int, in Instruction) Register {
		if !live[i] {
			return None
		}
		return s.emit(in)
	})
	return &s.Kernel
}

// rewrite makes new code, in which replace gives the register for each old instruction.
func (s *simplifier) rewrite(replace func(i int, in Instruction) Register) {
	old, renamed := s.Code, make([]Register, len(s.Code))
	s.Code, s.Outputs, s.emitted = nil, slices.Clone(s.Outputs), map[Instruction]Register{}
	for i, in := range old {
		for j, r := range in.Args {
			if r != None {
				in.Args[j] = renamed[r]
			}
		}
		renamed[i] = replace(i, in)
	}
	for i, out := range s.Outputs {
		s.Outputs[i].Value, s.Outputs[i].Initial, s.Outputs[i].Offset = renamed[out.Value], renamed[out.Initial], renamed[out.Offset]
	}
}

func (s *simplifier) emit(in Instruction) Register {
	r, known := s.emitted[in]
	if !known {
		r = Register(len(s.Code))
		s.Code, s.emitted[in] = append(s.Code, in), r
	}
	return r
}

func (s *simplifier) live() []bool {
	live := make([]bool, len(s.Code))
	for _, out := range s.Outputs {
		live[out.Value], live[out.Initial], live[out.Offset] = true, true, true
	}
	for i, in := range slices.Backward(s.Code) {
		for _, r := range in.Args {
			if live[i] && r != None {
				live[r] = true
			}
		}
	}
	return live
}

// changesNothing holds for the conversions that a register does not show: of a comparison's result to Bool, and of an integer to Int64.
func (s *simplifier) changesNothing(conversion Instruction) bool {
	from := s.Code[conversion.Args[0]]
	isTruth := from.Kind == Apply && from.Op.Result != nil && from.Op.Result(from.Type) == dtype.Bool
	return conversion.Type == op.Register(from.Type) && !from.Index || conversion.Type == dtype.Bool && isTruth
}

// A coordinate is position / stride % length. A length of 0 is that of a first axis, which needs no remainder.
type coordinate struct {
	position       Register
	stride, length int64
}

func (s *simplifier) coordinateOf(r Register) coordinate {
	c := coordinate{position: r, stride: 1}
	if length, ok := s.sizeIn(c.position, op.Remainder); ok {
		c.position, c.length = s.Code[c.position].Args[0], length
	}
	if stride, ok := s.sizeIn(c.position, op.Quotient); ok {
		c.position, c.stride = s.Code[c.position].Args[0], stride
	}
	return c
}

// sizeIn gives the second operand of a register that applies o to an index and a size.
func (s *simplifier) sizeIn(r Register, o *op.Op) (int64, bool) {
	if in := s.Code[r]; in.Op == o && in.Index {
		return s.IndexValue(in.Args[1])
	}
	return 0, false
}

// joinAxes takes two neighbouring axes for one where an offset puts them together again, as after a
// broadcast, a slice or a permutation of other axes. Their runs are then as long as both.
func (s *simplifier) joinAxes(in Instruction) Register {
	// The offset is (rest×scale + outer)×length + inner, and may have no rest.
	length, _ := s.IndexValue(in.Args[1])
	inner, outer := s.coordinateOf(in.Args[2]), s.coordinateOf(in.Args[0])
	scale, hasRest := s.sizeIn(in.Args[0], op.MulAdd)
	sum := s.Code[in.Args[0]]
	if hasRest {
		outer = s.coordinateOf(sum.Args[2])
	}
	if length <= 0 || inner.length != length || outer.position != inner.position || outer.stride != inner.stride*length {
		return s.emit(in)
	}
	joined := inner.position
	if inner.stride > 1 {
		joined = s.apply(op.Quotient, joined, inner.stride, None)
	}
	if outer.length > 0 {
		joined = s.apply(op.Remainder, joined, outer.length*length, None)
	}
	if hasRest {
		return s.apply(op.MulAdd, sum.Args[0], scale*length, joined)
	}
	return joined
}

func (s *simplifier) apply(o *op.Op, a Register, size int64, c Register) Register {
	slot := slices.Index(s.Params[s.given:], Int(size))
	if slot < 0 {
		slot, s.Params = len(s.Params)-s.given, append(s.Params, Int(size))
	}
	none := [3]Register{None, None, None}
	b := s.emit(Instruction{Kind: Param, Type: dtype.Int64, Index: true, Slot: s.given + slot, Args: none})
	return s.emit(Instruction{Kind: Apply, Type: dtype.Int64, Index: true, Op: o, Args: [3]Register{a, b, c}})
}
