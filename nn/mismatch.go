package nn

import (
	"fmt"
	"slices"
	"strings"
)

// mostMismatched is how many names of each side a mismatch lists.
const mostMismatched = 40

// mismatch says how the file's names differ from the model's, and what to do. It is empty if they agree.
func (l *loading) mismatch() string {
	extra := l.extra()
	var problems []string
	if len(l.missing) > 0 {
		problems = append(problems, "the file lacks "+atMost(mostMismatched, l.missing))
	}
	if len(extra) > 0 {
		problems = append(problems, "the model lacks "+atMost(mostMismatched, extra))
	}
	if len(problems) == 0 {
		return ""
	}
	text := strings.Join(problems, ", and ")
	read := slices.DeleteFunc(slices.Clone(l.names), func(name string) bool { return l.unread[name] })
	if len(read) > 0 {
		text += "; both have " + some(read)
	} else if len(extra) == 0 {
		text += "; it holds " + atMost(mostMismatched, l.file.Names())
	}
	switch prefixes := l.prefixes(); {
	case len(prefixes) == 1:
		text += fmt.Sprintf("; use nn.LoadPrefix(path, model, %q)", prefixes[0])
	case len(prefixes) > 1:
		text += "; use nn.LoadPrefix with one of " + some(prefixes)
	case len(extra) > 0 && l.op != "LoadRenamed":
		text += "; nn.LoadRenamed can rename arrays, or pass them over"
	}
	return text
}

// extra lists the arrays that the model has no use for. PyTorch also writes a count of batches, and a shared parameter
// under each of its names. An optimiser that is not asked for is passed over, as when a model is only to predict.
func (l *loading) extra() []string {
	passedOver := slices.Clone(l.repeats)
	for _, name := range l.names {
		if optimizer, is := strings.CutSuffix(name, "."+algorithmName); is && l.unread[name] {
			passedOver = append(passedOver, optimizer)
		}
	}
	return slices.DeleteFunc(slices.Clone(l.names), func(name string) bool {
		return !l.unread[name] || strings.HasSuffix(name, "num_batches_tracked") ||
			slices.ContainsFunc(passedOver, func(prefix string) bool { return strings.HasPrefix(name+".", prefix+".") })
	})
}

// prefixes lists those under which the file has every parameter's name, if some are missing as it is.
func (l *loading) prefixes() (prefixes []string) {
	if len(l.missing) == 0 || len(l.params) == 0 {
		return nil
	}
	names, has := l.file.Names(), map[string]bool{}
	for _, name := range names {
		has[name] = true
	}
	for _, name := range names {
		prefix, ends := strings.CutSuffix(name, l.params[0].name)
		if ends && strings.HasSuffix(prefix, ".") && !slices.ContainsFunc(l.params, func(p named) bool { return !has[prefix+p.name] }) {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}
