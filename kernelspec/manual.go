package kernelspec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"gokernel/internal/files/atomicfile"
)

// The manual is installed beside the logos, where Jupyter's server serves it to whoever is logged in.
// scripts/build.sh writes it, so a binary from a plain go build may have none.
const manualFile = "manual.html"

// ManualURL gives the manual's address on the server that started this kernel, or "" if it is not installed.
func ManualURL(connectionFile string) string {
	binary, err := os.Executable()
	if err != nil {
		return ""
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(binary), manualFile)); err != nil {
		return ""
	}
	// A server describes itself beside its kernels' connection files. Under a hub or a portal, its address has a prefix.
	var server struct {
		BaseURL string `json:"base_url"`
	}
	if data, err := os.ReadFile(filepath.Join(filepath.Dir(connectionFile), fmt.Sprintf("jpserver-%s.json", os.Getenv("JPY_PARENT_PID")))); err == nil {
		_ = json.Unmarshal(data, &server) // a damaged file gives no prefix
	}
	return path.Join("/", cmp.Or(server.BaseURL, os.Getenv("JUPYTERHUB_SERVICE_PREFIX")), "kernelspecs", name, manualFile)
}

// putManual leaves no other version's manual, if this binary has none.
func putManual(folder string) error {
	target := filepath.Join(folder, manualFile)
	if page, err := files.ReadFile("files/" + manualFile); err == nil {
		return atomicfile.Put(target, page, 0o644)
	}
	if err := os.Remove(target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
