package cuda

import (
	"os"
	"os/exec"
	"path/filepath"
)

// pathVariable lists the only folders, or installation prefixes, to search for toolkit libraries.
const pathVariable = "GOKERNEL_CUDA_PATH"

// systemFolders stands for wherever the dynamic loader looks.
const systemFolders = ""

// layouts are where a toolkit, a conda environment and NVIDIA's wheels keep libraries under a prefix.
var layouts = []string{".", "lib64", "lib", "lib/python3*/site-packages/nvidia/*/lib"}

// searchPath lists the folders that may hold toolkit libraries, in order of preference.
func searchPath() []string {
	if chosen := os.Getenv(pathVariable); chosen != "" {
		return foldersUnder(filepath.SplitList(chosen))
	}
	prefixes := []string{os.Getenv("CONDA_PREFIX"), os.Getenv("VIRTUAL_ENV")}
	for _, program := range []string{"jupyter", "python3"} {
		if path, err := exec.LookPath(program); err == nil {
			prefixes = append(prefixes, filepath.Dir(filepath.Dir(path)))
		}
	}
	prefixes = append(prefixes, os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda")
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	return append([]string{systemFolders}, foldersUnder(prefixes)...)
}

func foldersUnder(prefixes []string) []string {
	var folders []string
	for _, prefix := range prefixes {
		if prefix == "" {
			continue
		}
		for _, layout := range layouts {
			matches, _ := filepath.Glob(filepath.Join(prefix, layout)) // a malformed pattern matches nothing
			for _, match := range matches {
				if folder, err := filepath.Abs(match); err == nil {
					folders = append(folders, folder)
				}
			}
		}
	}
	return folders
}
