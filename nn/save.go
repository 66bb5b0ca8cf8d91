package nn

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
	"gokernel/tensor"
)

// The names of an optimiser's arrays follow its own, as in opt.lr and opt.state.net.0.weight.step. Its options,
// in snake case, and its rule's averages have arrays too. All are a stored format.
const (
	algorithmName = "algorithm" // Uint8 text, such as Adam
	rateName      = "lr"
	stateName     = "state"
	stepName      = "step"
	scaleName     = "lr_scale" // only if it is not 1
)

// Save writes a model's parameters and buffers to a .npz, .safetensors or .h5 file, under the names that Params gives.
// An optimiser beside its model, as in map[string]any{"net": net, "opt": opt} or in a struct, is written with its
// settings and state. Any other entry of such a map is an error. The file is replaced whole or not at all.
//
//gokernel:mustcheck
func Save(path string, model any) (err error) {
	found := survey("Save", model)
	if len(found.distinctlyNamed()) == 0 {
		if len(found.optimizers) > 0 {
			return misuse("Save", `an optimiser has no parameters of its own; save it beside its model, as in map[string]any{"net": net, "opt": opt}`)
		}
		return misuse("Save", "the model, of type %T, has no parameters", model)
	}
	if err := found.checkEntries(); err != nil {
		return err
	}
	temporarily(func() {
		var arrays contents
		if err = misuseIn(func() { arrays = found.snapshot() }); err == nil {
			err = tensor.Savez(path, arrays)
		}
	})
	if err == nil && len(found.leftOut) > 0 {
		warnOnce(fmt.Sprintf("nn.Save leaves out the fields %s. To keep one, make it an nn.NewBuffer.", some(found.leftOut)))
	}
	return err
}

func (c *census) checkEntries() error {
	if len(c.refused) == 0 {
		return nil
	}
	return misuse(c.op, "a file keeps only models, parameters and optimisers, and not %s; put a number or a tensor in an nn.NewBuffer",
		strings.Join(c.refused[:min(len(c.refused), mostNames)], " or "))
}

// contents are a file's arrays by name.
type contents map[string]*tensor.Tensor

// snapshot reads everything between two steps of any other goroutine.
func (c *census) snapshot() contents {
	mu.Lock()
	defer mu.Unlock()
	arrays := contents{}
	for _, p := range c.params {
		arrays.add(p.name, p.read())
	}
	for _, o := range c.optimizers {
		arrays.addNumbers(join(o.name, algorithmName), dtype.Uint8, []byte(o.settings.op))
		arrays.addNumbers(join(o.name, rateName), dtype.Float64, o.LR)
		for _, option := range o.settings.completed().options {
			arrays.addNumbers(join(o.name, snakeCase(option.name)), dtype.Float64, option.numbers)
		}
		for _, s := range c.statesOf(o) {
			arrays.addNumbers(join(s.name, stepName), dtype.Int64, int64(s.steps))
			if s.rateScale != 1 {
				arrays.addNumbers(join(s.name, scaleName), dtype.Float64, s.rateScale)
			}
			for i, name := range o.averageNames {
				if average := s.averages[i]; average != nil {
					arrays.add(join(s.name, name), tensor.Scope(func() *tensor.Tensor { return average })) // a step must not write over it
				}
			}
		}
	}
	return arrays
}

func (c contents) add(name string, t *tensor.Tensor) {
	if c[name] != nil {
		panic(misuse("Save", "two arrays would be named %q; rename a key or a field", name))
	}
	c[name] = t
}

// addNumbers takes no room on the device.
func (c contents) addNumbers(name string, d dtype.DType, numbers any) {
	data, err := binary.Append(nil, binary.NativeEndian, numbers)
	check(err)
	v, err := engine.Upload(true, d, shapeOf(len(data)/d.Size()), data)
	check(err)
	c.add(name, tensorOf(v))
}

// shapeOf gives one number no axes.
func shapeOf(count int) []int {
	if count == 1 {
		return nil
	}
	return []int{count}
}

type namedState struct {
	*state
	name  string
	param *Param
}

// statesOf names what an optimiser remembers of each parameter that it trains, after that parameter.
func (c *census) statesOf(o namedOptimizer) (states []namedState) {
	names := map[*Param]string{}
	for _, p := range c.params {
		names[p.Param] = p.name
	}
	outside := func(s state) bool {
		p := s.param.Value()
		return p != nil && !p.buffer && names[p] == ""
	}
	if slices.ContainsFunc(o.states, outside) {
		runtime.GC() // the parameter may be of a layer that was replaced
	}
	if slices.ContainsFunc(o.states, outside) {
		panic(misuse(c.op, "the optimiser %q trains parameters that are not beside it; "+
			"give its whole model too or, if that has been made again, make the optimiser again", o.name))
	}
	for i := range o.states {
		if p := o.states[i].param.Value(); p != nil && !p.buffer {
			states = append(states, namedState{&o.states[i], join(join(o.name, stateName), names[p]), p})
		}
	}
	return states
}

func warn(text string) { fmt.Fprintln(os.Stderr, "Warning:", text) }

var warned sync.Map

// warnOnce is for what a training loop would repeat.
func warnOnce(text string) {
	if _, repeated := warned.LoadOrStore(text, true); !repeated {
		warn(text)
	}
}

// mostNames is how many a message lists.
const mostNames = 5

func some(names []string) string { return atMost(mostNames, names) }

func atMost(count int, names []string) string {
	if len(names) > count {
		return fmt.Sprintf("%q and %d more", names[:count], len(names)-count)
	}
	return fmt.Sprintf("%q", names)
}
