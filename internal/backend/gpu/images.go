package gpu

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"gokernel/internal/cuda"
	"gokernel/internal/op"
)

// An imageCache compiles CUDA source, and keeps the machine code on disk for later contexts and processes.
// The cache is only ever a short cut: a file that is missing, damaged or unwritable costs one compilation.
type imageCache struct {
	major        int
	architecture string
	folder       string // empty if the user has no cache folder
	compiler     *cuda.Compiler
}

func newImageCache(major int, architecture string) *imageCache {
	c := &imageCache{major: major, architecture: architecture}
	if folder, err := os.UserCacheDir(); err == nil {
		c.folder = filepath.Join(folder, "gokernel", "kernels")
	}
	return c
}

// warmUp pays for NVRTC's slow first use in the background, if nothing has ever been compiled here.
func (c *imageCache) warmUp() {
	if _, err := os.Stat(c.folder); err == nil {
		return
	}
	go func() {
		if compiler, err := cuda.LoadCompiler(c.major); err == nil {
			_, _ = compiler.Compile(op.Prelude, c.architecture) // the first real kernel reports any failure
		}
	}()
}

func (c *imageCache) get(source string) (image []byte, err error) {
	source = op.Prelude + source
	// A home folder may be shared by machines with other GPUs and older drivers.
	name := fmt.Sprintf("%x.cuda%d.%s", sha256.Sum256([]byte(source)), c.major, c.architecture)
	if image, ok := c.read(name); ok {
		return image, nil
	}
	if c.compiler == nil {
		if c.compiler, err = cuda.LoadCompiler(c.major); err != nil {
			return nil, err
		}
	}
	if image, err = c.compiler.Compile(source, c.architecture); err != nil {
		return nil, err
	}
	c.write(name, image)
	return image, nil
}

// A file is the image's checksum and then the image, since the driver trusts what it is given to load.
// That also covers a file that another process is still writing.
func (c *imageCache) read(name string) ([]byte, bool) {
	if c.folder == "" {
		return nil, false
	}
	data, err := os.ReadFile(filepath.Join(c.folder, name))
	if err != nil || len(data) < sha256.Size {
		return nil, false
	}
	image := data[sha256.Size:]
	checksum := sha256.Sum256(image)
	return image, bytes.Equal(checksum[:], data[:sha256.Size])
}

func (c *imageCache) write(name string, image []byte) {
	if c.folder != "" && os.MkdirAll(c.folder, 0o700) == nil {
		checksum := sha256.Sum256(image)
		_ = os.WriteFile(filepath.Join(c.folder, name), append(checksum[:], image...), 0o600)
	}
}
