package nn

import "gokernel/tensor"

type dropout struct {
	call  *call
	share float64
}

// Dropout returns the layer that zeroes each element with probability p, and divides the others by 1 − p. It does so in
// a step that trains its model, and under TrainMode. Elsewhere it returns its input. tensor.Seed repeats its choices.
func Dropout(p float64) Layer {
	d := bareDropout(p)
	mu.Lock()
	defer mu.Unlock()
	if m := ofCaller(modes); m != nil {
		m.members[d] = true // it is made for use on the spot, and no model has it
	}
	return d
}

func bareDropout(p float64) *dropout {
	s := settings{op: "Dropout"}
	if !isSetting(p) || p > 1 {
		panic(misuse(s.op, "the probability must be from 0 to 1, not %v", p))
	}
	return &dropout{s.call(p), p}
}

func (d *dropout) Forward(x *tensor.Tensor) *tensor.Tensor {
	given(d.call.op, x)
	return tensor.Scope(func() *tensor.Tensor {
		if d.share == 0 || !inMode(d) {
			return x
		}
		gain := 0.0
		if d.share < 1 {
			gain = 1 / (1 - d.share)
		}
		// The mask is a function of a key and the position, so the backward pass computes it again.
		return tensor.Where(tensor.Float32.RandLike(x).Less(d.share), 0, x.Mul(gain))
	})
}

func (d *dropout) String() string { return d.call.String() }
