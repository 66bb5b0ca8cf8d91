package magics

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"gokernel/internal/frontend/screen"
)

func (s *Shell) cd(c call) (screen.Bundle, error) {
	target := pathIn(cmp.Or(c.operands(), "~"))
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
