package magics

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gokernel/internal/files"
	"gokernel/internal/files/atomicfile"
	"gokernel/internal/frontend/screen"
	"gokernel/interp"
)

// mostScriptBytes is the most that a front end can send as a cell.
const mostScriptBytes = 16 << 20

var errOpenQuote = errors.New("a quote is not closed")

// ls asks for the columns that it would print on a terminal.
func (s *Shell) ls(c call) (screen.Bundle, error) {
	operands := c.operands()
	if path := files.ExpandHome(operands); exists(path) && path[0] != '-' { // whose spaces need no quotes
		operands = "'" + inSingleQuotes(path) + "'"
	}
	c.text = "ls -CF " + operands
	return s.system(c)
}

func (s *Shell) runFile(c call) (screen.Bundle, error) {
	typed := strings.TrimSpace(strings.TrimPrefix(c.operands(), "-i ")) // which asks IPython for what always holds here
	arguments, open := shellWords(typed)
	if whole := pathIn(typed); isFile(whole) || isFile(whole+".go") {
		arguments = []string{whole}
	} else if open != 0 {
		return nil, errOpenQuote
	}
	if len(arguments) == 0 || arguments[0] == "" || typed[0] == '-' {
		return nil, errUsage
	}
	path := files.ExpandHome(arguments[0])
	if filepath.Ext(path) != ".go" && isFile(path+".go") {
		path += ".go"
	}
	code, err := readScript(path)
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", path, err)
	}
	// As under go run, the file has arguments and flags of its own.
	defer func(arguments []string, flags *flag.FlagSet) { os.Args, flag.CommandLine = arguments, flags }(os.Args, flag.CommandLine)
	os.Args, flag.CommandLine = append([]string{path}, arguments[1:]...), flag.NewFlagSet(path, flag.ExitOnError)
	c.body.Code, c.body.Script = code, strings.Join(strings.Fields(path), " ")
	if interp.Empty(code) {
		return nil, nil
	}
	return s.notebook.Run(c.body)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func readScript(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", atomicfile.WithoutPath(err)
	case info.IsDir():
		return "", errors.New("it is a folder; name one .go file, or import the folder as a package")
	case !info.Mode().IsRegular() || !strings.EqualFold(filepath.Ext(path), ".go"):
		return "", errors.New("it is not a .go file")
	case info.Size() > mostScriptBytes:
		return "", errors.New("it is larger than 16 MiB")
	}
	code, err := os.ReadFile(path)
	return string(code), atomicfile.WithoutPath(err)
}

var appendOption = regexp.MustCompile(`^(-a|--append)(\s|$)|\s(-a|--append)$`)

func (s *Shell) writefile(c call) (screen.Bundle, error) {
	typed := strings.TrimSpace(appendOption.ReplaceAllString(c.operands(), ""))
	appending := typed != c.operands()
	path := pathIn(typed)
	if path == "" || strings.HasPrefix(typed, "-") {
		return nil, errUsage
	}
	if _, open := shellWords(typed); open == rune(typed[0]) && !exists(path) {
		return nil, errOpenQuote
	}
	text := c.body.Code[min(c.line, len(c.body.Code)):] // without the empty lines that keep the cell's numbers
	if text == "" {
		return nil, fmt.Errorf("the cell has no text for %s", path)
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	verb, write := "Writing", replaceText
	if isFile(path) && appending {
		verb, write = "Appending to", appendText
	} else if isFile(path) {
		verb = "Overwriting"
	}
	if err := write(path, text); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, atomicfile.WithoutPath(err))
	}
	fmt.Println(verb, path)
	return nil, nil
}

func replaceText(path, text string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// appendText takes back what it has written if the rest does not fit.
func appendText(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(text); err == nil {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, file.Truncate(size))
	}
	return nil
}
