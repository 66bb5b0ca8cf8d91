package engine

import (
	"context"
	"time"

	"gokernel/internal/dtype"
	"gokernel/internal/memory"
)

// A HostCall is work that Go code does on the host, in double precision, on each item of a batch.
type HostCall struct {
	Results []Array
	Items   int
	// Flops is about the arithmetic for one item.
	Flops float64
	// Run gets the whole arrays, in their Wide types. It may destroy its inputs.
	// After an interrupt it is left to finish its item, and nothing waits for it.
	Run func(item int, inputs, results [][]byte) error
}

// An Array is the type and the shape of a value.
type Array struct {
	Type  dtype.DType
	Shape []int
}

// CallHost makes a call, and returns its results where the first input is. An estimate does only the device's part.
func CallHost(c HostCall, inputs ...*Value) (results []*Value, err error) {
	in, out := make([][]byte, len(inputs)), make([][]byte, len(c.Results))
	for i := 0; i < len(inputs) && err == nil; i++ {
		in[i], err = downloadWide(inputs[i])
	}
	if err == nil && Current().fork == nil {
		err = c.run(in, out)
	}
	for i := 0; i < len(out) && err == nil; i++ {
		var v *Value
		d := c.Results[i].Type
		if v, err = Upload(inputs[0].host, d.Wide(), c.Results[i].Shape, out[i]); err == nil && d != d.Wide() {
			v = Convert(v, d)
		}
		results = append(results, v)
	}
	return results, err
}

func downloadWide(v *Value) ([]byte, error) {
	p, made := OpenPool(nil)
	if made {
		defer p.Close()
	}
	defer p.Drain(p.Mark())
	if v.dtype != v.dtype.Wide() {
		v = Convert(v, v.dtype.Wide())
	}
	if p.engine.fork != nil {
		return nil, Compute(v)
	}
	return Download[byte](v)
}

func (c *HostCall) run(inputs, results [][]byte) error {
	for i, result := range c.Results {
		bytes := Elements(result.Shape) * result.Type.Wide().Size()
		if err := memory.CheckHeapRoom(int64(bytes)); err != nil {
			return err
		}
		results[i] = make([]byte, bytes)
	}
	p := currentPool()
	for item := range c.Items {
		p.Poll()
		work := &task{run: func(context.Context) error { return c.Run(item, inputs, results) }}
		if err := p.do(func() error { return p.engine.supervise(p.context(), work, time.Duration(c.Flops), false) }); err != nil {
			return err
		}
	}
	return nil
}
