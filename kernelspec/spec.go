package kernelspec

import (
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const (
	name     = "gokernel" // of the kernel, its folder and its binary
	specFile = "kernel.json"
)

//go:embed files
var files embed.FS

func logoFiles() []string {
	return []string{"logo-32x32.png", "logo-64x64.png", "logo-svg.svg"}
}

// A spec is the content of kernel.json.
type spec struct {
	Argv            []string          `json:"argv"`
	DisplayName     string            `json:"display_name"`
	Language        string            `json:"language"`
	InterruptMode   string            `json:"interrupt_mode"`
	ProtocolVersion string            `json:"kernel_protocol_version"`
	Env             map[string]string `json:"env,omitempty"`
	Metadata        map[string]any    `json:"metadata"`
}

// newSpec returns the kernel.json that starts binary with the variables in env.
func newSpec(binary string, env map[string]string) ([]byte, error) {
	template, err := files.ReadFile("files/" + specFile)
	if err != nil {
		return nil, err
	}
	var s spec
	if err := json.Unmarshal(template, &s); err != nil {
		return nil, err
	}
	s.Argv[0], s.Env = binary, env
	data, err := json.MarshalIndent(s, "", "  ")
	return append(data, '\n'), err
}

// readOwnSpec returns the spec in folder, and fails unless Install wrote it.
func readOwnSpec(folder string) (spec, error) {
	path := filepath.Join(folder, specFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return spec{}, err
	}
	var s spec
	if err := json.Unmarshal(data, &s); err != nil {
		return spec{}, fmt.Errorf("%s is damaged, so repair or remove it: %w", path, err)
	}
	if s.Metadata["installer"] != name {
		return spec{}, fmt.Errorf("%s holds a kernel that %s did not install, so it is left alone", folder, name)
	}
	return s, nil
}
