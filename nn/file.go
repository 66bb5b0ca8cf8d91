package nn

import (
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/files"
	"gokernel/tensor"
)

// Save writes a model's parameters and buffers to a .npz file, under the names that Params gives.
// The file is replaced whole or not at all.
//
//gokernel:mustcheck
func Save(path string, model any) (err error) {
	params := survey("Save", model).distinctlyNamed()
	if len(params) == 0 {
		return misuse("Save", "the model, of type %T, has no parameters", model)
	}
	temporarily(func() {
		tensors := map[string]*tensor.Tensor{}
		for i, t := range snapshot(params) {
			tensors[params[i].name] = t
		}
		err = tensor.Savez(path, tensors)
	})
	return err
}

// Load gives a model's parameters and buffers the arrays of a .npz file, converted to their types. The
// names and the shapes must be exactly the model's. After an error the model is as it was.
//
//gokernel:mustcheck
func Load(path string, model any) (err error) {
	found := survey("Load", model)
	params := found.distinctlyNamed()
	file, err := files.Open(path, engine.Poller())
	if err != nil {
		return err
	}
	defer file.Close()
	if mismatch := found.mismatch(file.Names()); mismatch != "" {
		return misuse("Load", "%s does not fit the model: %s", path, mismatch)
	}
	arrays := make([]files.Stored, len(params))
	for i, p := range params {
		if arrays[i], err = file.Find(p.name); err != nil {
			return err
		}
		if a, old := arrays[i], p.current("Load"); !fits(old, a.Shape, tensor.DType(a.DType)) {
			return misuse("Load", "%s is %v%v in %s, and %s in the model", p.name, a.DType, a.Shape, path, describe(old))
		}
	}
	temporarily(func() {
		loaded := make([]*engine.Value, len(params))
		for i := 0; i < len(params) && err == nil; i++ {
			loaded[i], err = engine.Produce(arrays[i].DType, arrays[i].Shape, arrays[i].Decode)
		}
		if err == nil {
			err = assign("Load", params, func(i int, old *tensor.Tensor) *tensor.Tensor { return like(old, tensorOf(loaded[i])) })
		}
	})
	if err != nil {
		return fmt.Errorf("loading weights from %s: %w", path, err)
	}
	return nil
}

// mismatch says how a file's names differ from the model's. PyTorch also writes a count of batches,
// and a shared parameter under each of its names.
func (c *census) mismatch(names []string) string {
	if slices.Equal(names, []string{""}) {
		return "it holds one array without a name, and is not .npz"
	}
	var missing, problems []string
	for _, p := range c.params {
		if i := slices.Index(names, p.name); i >= 0 {
			names = slices.Concat(names[:i], names[i+1:])
		} else {
			missing = append(missing, p.name)
		}
	}
	extra := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return strings.HasSuffix(name, "num_batches_tracked") ||
			slices.ContainsFunc(c.repeats, func(repeat string) bool { return strings.HasPrefix(name+".", repeat+".") })
	})
	if len(missing) > 0 {
		problems = append(problems, "the file lacks "+some(missing))
	}
	if len(extra) > 0 {
		problems = append(problems, "the model lacks "+some(extra))
	}
	return strings.Join(problems, ", and ")
}

func some(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}
