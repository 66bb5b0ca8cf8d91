package magics

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gokernel/internal/files"
	"gokernel/internal/frontend/screen"
	"gokernel/interp"
)

func (s *Shell) cd(c call) (screen.Bundle, error) {
	target := files.ExpandHome(unquoted(cmp.Or(strings.TrimSpace(withoutComment(" "+c.text)), "~")))
	if target == "-" {
		if target = s.previousDirectory; target == "" {
			return nil, errors.New("there is no previous directory")
		}
	}
	from, _ := os.Getwd() // which may have been removed
	if err := os.Chdir(target); err != nil {
		return nil, err
	}
	s.previousDirectory = from
	to, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	fmt.Println(to)
	return nil, os.Setenv("PWD", to)
}

func (s *Shell) pwd(args []string) error {
	if len(args) > 0 {
		return errUsage
	}
	directory, err := os.Getwd()
	if err == nil {
		fmt.Println(directory)
	}
	return err
}

// directoriesBeside lists the directories in the folder that a half-typed path is in.
func directoriesBeside(typed string) (completions []interp.Completion) {
	folder, name := filepath.Split(typed)
	entries, _ := os.ReadDir(files.ExpandHome(folder) + ".") // a folder that cannot be read offers nothing
	for _, entry := range entries {
		path := folder + entry.Name()
		if info, err := os.Stat(files.ExpandHome(path)); err == nil && info.IsDir() && (name != "" || entry.Name()[0] != '.') {
			completions = append(completions, interp.Completion{Text: path + "/", Kind: "path"})
		}
	}
	return completions
}
