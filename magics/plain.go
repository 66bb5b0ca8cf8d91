package magics

import (
	"fmt"

	"gokernel/internal/frontend/screen"
)

func (s *Shell) plainBody(c call) (screen.Bundle, error) {
	if len(c.args) > 0 {
		return nil, errUsage
	}
	if err := s.onlyGo(c.body, "only Go has a plain form; put this line before %%plain, or in a cell of its own"); err != nil {
		return nil, err
	}
	text, err := s.notebook.Plain(c.body)
	if text != "" {
		fmt.Println(text)
	}
	return nil, err
}
