package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A directive is a line such as //gokernel:eager at the end of an exported function's doc comment.
// In a package's doc comment it is a default, which a function overrides with the opposite word.
type directive struct {
	trait    string // the constant of package library that it gives
	opposite string // the word that takes the trait away again
	// isDefault says which of a package's functions get it by default. It is nil if a wrong guess
	// could release a tensor early, or warn for nothing.
	isDefault func(*types.Signature) bool
	// fits says which functions can have it at all, and needs says the same in words.
	fits  func(*types.Signature) bool
	needs string
}

var directives = map[string]directive{
	"borrows": {trait: "Borrows", opposite: "keeps", isDefault: always, fits: always},
	"lazy": {trait: "Lazy", opposite: "eager", isDefault: returnsOneTensor, fits: takesNoFunction,
		needs: "no parameter that is a function, since calling that could compute; say //gokernel:eager"},
	"fresh":     {trait: "Fresh", fits: endsWithTensors, needs: "a last result of type []*Tensor"},
	"mustcheck": {trait: "MustCheck", fits: returnsOnlyError, needs: "an error as its only result"},
}

// standardDirectives stands in for the directives that standard packages cannot carry. Each applies
// to all of the package.
var standardDirectives = map[string]string{
	"fmt": "borrows", "log": "borrows",
	"math": "lazy", "math/big": "lazy", "math/bits": "lazy", "math/cmplx": "lazy", "math/rand": "lazy", "math/rand/v2": "lazy",
}

const tensorType = "*gokernel/tensor.Tensor"

func always(*types.Signature) bool { return true }
func returnsOneTensor(s *types.Signature) bool {
	return slices.Equal(typesOf(s.Results()), []string{tensorType})
}
func returnsOnlyError(s *types.Signature) bool {
	return slices.Equal(typesOf(s.Results()), []string{"error"})
}

func endsWithTensors(s *types.Signature) bool {
	results := typesOf(s.Results())
	return len(results) > 0 && results[len(results)-1] == "[]"+tensorType
}

func takesNoFunction(s *types.Signature) bool {
	for parameter := range s.Params().Variables() {
		if _, ok := parameter.Type().Underlying().(*types.Signature); ok {
			return false
		}
	}
	return true
}

func typesOf(list *types.Tuple) (names []string) {
	for v := range list.Variables() {
		names = append(names, types.Unalias(v.Type()).String())
	}
	return names
}

// directiveLine also matches a line with a stray space, so that it is refused and not ignored.
var directiveLine = regexp.MustCompile(`^//\s*gokernel:`)

// wordsIn gives the words of a comment's directives.
func wordsIn(comment *ast.CommentGroup) (words []string) {
	if comment != nil {
		for _, line := range comment.List {
			if directiveLine.MatchString(line.Text) {
				words = append(words, strings.TrimPrefix(line.Text, "//gokernel:"))
			}
		}
	}
	return words
}

// traitsIn reads a package's directives. It maps the full name of each exported function to its traits, if it has any.
func traitsIn(fset *token.FileSet, files []*ast.File, info *types.Info) (map[string][]string, error) {
	var defaults []string
	var problems []error
	report := func(at ast.Node, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("%v: %w", fset.Position(at.Pos()), err))
		}
	}
	for _, file := range files {
		for _, word := range wordsIn(file.Doc) {
			if directives[word].isDefault == nil {
				report(file.Name, fmt.Errorf("directive %q cannot be a package's default", word))
			}
			defaults = append(defaults, word)
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	traits := map[string][]string{}
	for _, file := range files {
		read := map[*ast.CommentGroup]bool{file.Doc: true}
		for _, declaration := range file.Decls {
			declaration, ok := declaration.(*ast.FuncDecl)
			if !ok || !isExported(info.Defs[declaration.Name].(*types.Func)) {
				continue
			}
			function := info.Defs[declaration.Name].(*types.Func)
			own, err := traitsOf(function.Signature(), wordsIn(declaration.Doc), defaults)
			report(declaration.Name, err)
			if len(own) > 0 {
				traits[function.FullName()] = own
			}
			read[declaration.Doc] = true
		}
		for _, comment := range file.Comments {
			if !read[comment] && len(wordsIn(comment)) > 0 {
				report(comment, errors.New("a directive belongs in the doc comment of a package or an exported function"))
			}
		}
	}
	return traits, errors.Join(problems...)
}

// isExported reports whether a function, and a method's type too, has an exported name.
func isExported(function *types.Func) bool {
	if receiver := function.Signature().Recv(); receiver != nil {
		base := receiver.Type()
		if pointer, ok := base.(*types.Pointer); ok {
			base = pointer.Elem()
		}
		return function.Exported() && types.Unalias(base).(*types.Named).Obj().Exported()
	}
	return function.Exported()
}

// traitsOf combines a function's own directives with its package's.
func traitsOf(signature *types.Signature, own, defaults []string) (traits []string, err error) {
	if slices.Contains(own, "keeps") && slices.Contains(typesOf(signature.Params()), tensorType) && takesNoFunction(signature) {
		return nil, errors.New("a parameter of type *Tensor is always borrowed, so a function that keeps one must count it")
	}
	unknown := slices.Clone(own)
	for word, d := range directives {
		declared, denied := slices.Contains(own, word), d.opposite != "" && slices.Contains(own, d.opposite)
		unknown = slices.DeleteFunc(unknown, func(w string) bool { return w == word || denied && w == d.opposite })
		if declared && denied {
			return nil, fmt.Errorf("directives %q and %q contradict each other", word, d.opposite)
		}
		if declared || !denied && slices.Contains(defaults, word) && d.isDefault(signature) {
			if !d.fits(signature) {
				return nil, fmt.Errorf("a function that is %q must have %s", word, d.needs)
			}
			traits = append(traits, d.trait)
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("unknown directive %q", unknown[0])
	}
	slices.Sort(traits)
	return traits, nil
}
