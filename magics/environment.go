package magics

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"gokernel/internal/frontend/screen"
)

var (
	assignment = regexp.MustCompile(`^([^\s=]+)(\s*=\s*|\s+|$)(.*)$`)

	// A listing is saved with the notebook, and notebooks are shared.
	secretName  = regexp.MustCompile(`(?i)key|token|secret|passw|credential`)
	urlPassword = regexp.MustCompile(`(://[^\s:/@]*:)[^\s/]+@`)

	// readAtStart has the variables that the kernel reads only once, and the magics that do their work.
	readAtStart = map[string]string{
		"CUDA_VISIBLE_DEVICES": "%device", "GOKERNEL_DEVICE": "%device",
		"GOKERNEL_MEMLIMIT": "%memlimit", "GOKERNEL_AUTOPARK": "%autopark", "GOKERNEL_SPILL": "%spill",
	}
)

func (s *Shell) env(c call) (screen.Bundle, error) {
	if len(c.args) == 0 {
		listEnvironment()
		return nil, nil
	}
	match := assignment.FindStringSubmatch(strings.TrimSpace(withoutComment(c.text)))
	if match == nil {
		return nil, errUsage
	}
	name, separator, value := match[1], match[2], unquoted(match[3])
	if separator == "" {
		value, isSet := os.LookupEnv(name)
		if !isSet {
			return nil, fmt.Errorf("the environment has no variable %s", name)
		}
		fmt.Println(value)
		return nil, nil
	}
	if err := os.Setenv(name, value); err != nil {
		return nil, err
	}
	fmt.Println("env:", shownVariable(name, value))
	if instead := readAtStart[name]; instead != "" {
		fmt.Fprintf(os.Stderr, "The kernel read %s when it started, so this affects only commands. For cells, use %s.\n", name, instead)
	}
	return nil, nil
}

func listEnvironment() {
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Println(shownVariable(name, value))
	}
}

func shownVariable(name, value string) string {
	if secretName.MatchString(name) {
		value = "<hidden>"
	}
	return name + "=" + urlPassword.ReplaceAllString(value, "$1<hidden>@")
}
