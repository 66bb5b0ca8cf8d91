package nn

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/dtype"
	"gokernel/internal/files"
	"gokernel/internal/memory"
	"gokernel/tensor"
)

// Load gives a model's parameters and buffers the arrays of a file, such as one from Save or PyTorch's .pt,
// converted to their types. The names and the shapes must be exactly the model's; for other names there are LoadPrefix and
// LoadRenamed. An optimiser beside the model takes the settings and the state that Save wrote; if the file has none,
// it starts afresh, with a warning. After an error everything is as it was.
//
//gokernel:mustcheck
func Load(path string, model any) (err error) {
	return load("Load", path, model, func(name string) string { return name })
}

// LoadPrefix is Load for the arrays whose names start with a prefix, such as "module." or "state_dict.net.", as if
// they did not have it. Its last dot may be left out. The file's other arrays are passed over.
//
//gokernel:mustcheck
func LoadPrefix(path string, model any, prefix string) error {
	if prefix != "" && !strings.HasSuffix(prefix, ".") {
		prefix += "."
	}
	return load("LoadPrefix", path, model, func(name string) string {
		if rest, has := strings.CutPrefix(name, prefix); has {
			return rest
		}
		return ""
	})
}

// LoadRenamed is Load for a file whose names are not the model's. For each of the file's names, rename
// returns the model's, or "" to pass that array over.
//
//gokernel:mustcheck
func LoadRenamed(path string, model any, rename func(name string) string) error {
	if rename == nil {
		return misuse("LoadRenamed", "the function is nil")
	}
	return load("LoadRenamed", path, model, rename)
}

func load(op, path string, model any, rename func(string) string) (err error) {
	found := survey(op, model)
	found.distinctlyNamed()
	if err := found.checkEntries(); err != nil {
		return err
	}
	if len(found.optimizers) > 0 && inStep() {
		return misuse(op, "an optimiser cannot be loaded inside a step")
	}
	file, err := files.Open(path, engine.Poller())
	if err != nil {
		return err
	}
	defer file.Close()
	l := &loading{census: found, path: path, file: file, inFile: map[string]string{}, unread: map[string]bool{}}
	if err := l.nameArrays(rename); err != nil {
		return err
	}
	if err := misuseIn(l.plan); err != nil || l.err != nil {
		return cmp.Or(err, l.err)
	}
	temporarily(func() { err = l.apply() })
	if err != nil {
		return fmt.Errorf("loading weights from %s: %w", path, err)
	}
	for _, name := range l.afresh {
		warn(fmt.Sprintf("%s has no state for the optimiser %q, which starts afresh.", path, name))
	}
	return nil
}

// A loading is a file that is matched to a model before anything changes.
type loading struct {
	*census
	path    string
	file    *files.File
	names   []string          // of the arrays that are not passed over, as the model knows them
	inFile  map[string]string // the file's name for each of those
	unread  map[string]bool
	missing []string
	err     error // the first; names that differ are reported before it

	arrays  []files.Stored // the parameters', and then the averages'
	resumed []resumed
	afresh  []string
}

// resumed is what an optimiser will become.
type resumed struct {
	optimizer *Optimizer
	rate      float64
	recipe    recipe
	states    map[*state]resumedState // the others start from nothing
}

type resumedState struct {
	param     *Param
	steps     int
	rateScale float64
	averages  []int // indices of arrays
}

func (l *loading) nameArrays(rename func(string) string) error {
	names := l.file.Names()
	if slices.Equal(names, []string{""}) {
		return misuse(l.op, "%s does not fit the model: it holds one array without a name", l.path)
	}
	for _, stored := range names {
		name := rename(stored)
		other, taken := l.inFile[name]
		if taken && other != stored {
			return misuse(l.op, "%q and %q in %s would both be named %q", other, stored, l.path, name)
		}
		if name != "" && !taken {
			l.names, l.inFile[name], l.unread[name] = append(l.names, name), stored, true
		}
	}
	return nil
}

func (l *loading) plan() {
	for _, p := range l.params {
		l.wantArray(p.name, p.Param)
	}
	for _, o := range l.optimizers {
		if l.unread[join(o.name, algorithmName)] {
			l.resumed = append(l.resumed, l.resume(o))
		} else {
			l.resumed = append(l.resumed, resumed{optimizer: o.Optimizer, rate: o.LR, recipe: o.recipe})
			l.afresh = append(l.afresh, o.name)
		}
	}
	if mismatch := l.mismatch(); mismatch != "" {
		panic(misuse(l.op, "%s does not fit the model: %s", l.path, mismatch))
	}
}

func (l *loading) resume(o namedOptimizer) resumed {
	op := o.settings.op
	if saved := l.text(join(o.name, algorithmName)); saved != op && l.err == nil {
		panic(misuse(l.op, "the optimiser %q is %q in %s, and %q here", o.name, saved, l.path, op))
	}
	var options []Option
	for _, usual := range algorithms[op].defaults {
		numbers := slices.Clone(usual.numbers)
		l.readNumbers(join(o.name, snakeCase(usual.name)), dtype.Float64, numbers)
		if !slices.Equal(numbers, usual.numbers) {
			options = append(options, Option{name: usual.name, numbers: numbers})
		}
	}
	for _, name := range algorithms[op].optional {
		if array := join(o.name, snakeCase(name)); l.unread[array] {
			option := Option{name: name, numbers: []float64{1}}
			l.readNumbers(array, dtype.Float64, option.numbers)
			options = append(options, option)
		}
	}
	r := resumed{optimizer: o.Optimizer, states: map[*state]resumedState{}}
	if err := misuseIn(func() { r.recipe = newRecipe(op, options) }); err != nil {
		panic(misuse(l.op, "the settings of %q in %s are not valid: %v", o.name, l.path, err))
	}
	l.readNumbers(join(o.name, rateName), dtype.Float64, &r.rate)
	for _, s := range l.lockedStatesOf(o) {
		r.states[s.state] = l.resumeState(s, r.recipe)
	}
	return r
}

func (l *loading) resumeState(s namedState, r recipe) resumedState {
	var steps int64
	l.readNumbers(join(s.name, stepName), dtype.Int64, &steps)
	if !r.allows(int(steps)) {
		l.fail(misuse(l.op, "%s is %d in %s", join(s.name, stepName), steps, l.path))
		steps = 0
	}
	next := resumedState{param: s.param, steps: int(steps), rateScale: 1}
	if name := join(s.name, scaleName); l.unread[name] {
		l.readNumbers(name, dtype.Float64, &next.rateScale)
		if !isSetting(next.rateScale) {
			l.fail(misuse(l.op, "%s is %v in %s", name, next.rateScale, l.path))
		}
	}
	for _, name := range r.averageNames[:r.averagesAfter(next.steps)] {
		next.averages = append(next.averages, l.wantArray(join(s.name, name), s.param))
	}
	return next
}

func (l *loading) lockedStatesOf(o namedOptimizer) []namedState {
	mu.Lock()
	defer mu.Unlock()
	return l.statesOf(o)
}

func (l *loading) fail(err error) { l.err = cmp.Or(l.err, err) }

func (l *loading) find(name string) (array files.Stored, ok bool) {
	if _, has := l.unread[name]; !has {
		l.missing = append(l.missing, name)
		return array, false
	}
	l.unread[name] = false
	array, err := l.file.Find(l.inFile[name])
	l.fail(err)
	return array, err == nil
}

// wantArray adds an array that must fit a parameter, and gives its index.
func (l *loading) wantArray(name string, p *Param) int {
	a, ok := l.find(name)
	old := p.current(l.op)
	if a.Matrix && standsFor(a.Shape, old.Shape()) {
		a.Shape = old.Shape()
	}
	if ok && !fits(old, a.Shape, tensor.DType(a.DType)) {
		l.fail(misuse(l.op, "%s is %v%v in %s, and %s in the model", l.inFile[name], a.DType, a.Shape, l.path, describe(old)))
	}
	l.arrays = append(l.arrays, a)
	return len(l.arrays) - 1
}

// standsFor reports whether MATLAB could give that shape to an array of the other. It has
// rows and columns for vectors, and it drops last axes of length 1.
func standsFor(matrix, shape []int) bool {
	if len(shape) == 1 && slices.Equal(matrix, []int{1, shape[0]}) {
		return true
	}
	trimmed := func(shape []int) []int {
		for len(shape) > 0 && shape[len(shape)-1] == 1 {
			shape = shape[:len(shape)-1]
		}
		return shape
	}
	return slices.Equal(trimmed(matrix), trimmed(shape))
}

// readNumbers fills a slice or a variable, or else leaves it alone. It makes no tensor, so an estimate reads the real numbers.
func (l *loading) readNumbers(name string, d dtype.DType, into any) {
	a, ok := l.find(name)
	if !ok {
		return
	}
	data := make([]byte, binary.Size(into))
	if shape := shapeOf(len(data) / d.Size()); a.DType != d || !slices.Equal(a.Shape, shape) {
		l.fail(misuse(l.op, "%s is %v%v in %s, and must be %v%v", name, a.DType, a.Shape, l.path, d, shape))
		return
	}
	err := a.Decode(data)
	if err == nil {
		_, err = binary.Decode(data, binary.NativeEndian, into)
	}
	l.fail(err)
}

func (l *loading) text(name string) string {
	const longest = 64
	a, _ := l.find(name)
	text := make([]byte, min(engine.Elements(a.Shape), longest))
	l.readNumbers(name, dtype.Uint8, text)
	return string(text)
}

// apply reads every array, and then changes the model and its optimisers in one transaction.
func (l *loading) apply() error {
	loaded := make([]*tensor.Tensor, len(l.arrays))
	for i, a := range l.arrays {
		v, err := engine.Produce(a.DType, a.Shape, a.Decode)
		if err != nil {
			return err
		}
		loaded[i] = tensorOf(v)
	}
	mu.Lock()
	defer mu.Unlock()
	var c change
	defer c.discard()
	c.assign(l.op, l.params, func(i int, old *tensor.Tensor) *tensor.Tensor { return like(old, loaded[i]) })
	next := map[*state]averages{}
	for _, r := range l.resumed {
		temporarily(func() { r.setAverages(&c, loaded, next) })
	}
	if err := c.commit(); err != nil {
		return err
	}
	for _, r := range l.resumed {
		o := r.optimizer
		journaled(&o.LR, r.rate)
		journaled(&o.recipe, r.recipe)
		for i := range o.states {
			s := &o.states[i]
			saved, isSaved := r.states[s]
			journaled(&s.steps, saved.steps)
			journaled(&s.averages, next[s])
			if isSaved {
				journaled(&s.rateScale, saved.rateScale)
			}
		}
	}
	return nil
}

// setAverages empties each state's list, and fills a next one, since the file's settings may need another length.
// It keeps the averages' types, which differ from the parameters' between To and the next step.
func (r resumed) setAverages(c *change, loaded []*tensor.Tensor, next map[*state]averages) {
	for i := range r.optimizer.states {
		s := &r.optimizer.states[i]
		for k := range s.averages {
			c.set(&s.averages[k], nil, memory.OptimiserState)
		}
		next[s] = make(averages, len(r.recipe.averageNames))
		for k, array := range r.states[s].averages {
			c.set(&next[s][k], beside(r.states[s].param.value, loaded[array]), memory.OptimiserState)
		}
	}
}
