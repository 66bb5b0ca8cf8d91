package cuda

import (
	"os"
	"path/filepath"

	"gokernel/internal/libpath"
)

// pathVariable lists the only folders, or installation prefixes, to search for toolkit libraries.
const pathVariable = "GOKERNEL_CUDA_PATH"

// searchPath lists the folders that may hold toolkit libraries, in order of preference.
func searchPath() []string {
	const wheels = "nvidia/*/lib"
	if chosen := os.Getenv(pathVariable); chosen != "" {
		return libpath.Under(wheels, filepath.SplitList(chosen)...)
	}
	return libpath.Search(wheels, os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda")
}
