package magics

import (
	"strings"

	"gokernel/internal/frontend/param"
	"gokernel/internal/frontend/screen"
	"gokernel/interp"
)

func (s *Shell) parameters(c call) (screen.Bundle, error) {
	if len(c.args) > 0 {
		return nil, errUsage
	}
	settings, err := param.ParseLines(c.body.Code)
	if err != nil {
		return nil, err
	}
	return nil, s.notebook.Set(settings)
}

// CheckSettings is [interp.CheckSettings] for cells that may hold magics.
func CheckSettings(before []string, declaring string, settings []param.Setting) (warnings []string, err error) {
	s, err := New()
	if err != nil {
		return nil, err
	}
	earlier, err := s.goCode(before...)
	own, ownErr := s.goCode(declaring)
	if err != nil || ownErr != nil {
		return nil, nil // running the cell reports that best
	}
	return interp.CheckSettings(earlier, own, settings)
}

// goCode gives the pieces of Go in cells, those under a cell magic too.
func (s *Shell) goCode(cells ...string) (pieces []string, err error) {
	for _, code := range cells {
		parts, err := parse(interp.Cell{Code: code})
		if err != nil {
			return nil, err
		}
		for _, p := range parts {
			switch {
			case p.magic == nil:
				pieces = append(pieces, p.code)
			case p.magic.runsGo() && !strings.HasSuffix(p.magic.name, "timeit"): // whose variables are its own
				body, err := s.goCode(p.code)
				if err != nil {
					return nil, err
				}
				pieces = append(pieces, body...)
			}
		}
	}
	return pieces, nil
}
