package gpu

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"gokernel/internal/device/cuda"
	"gokernel/internal/device/op"
)

// An imageCache compiles CUDA source, and keeps the machine code on disk for later contexts and processes.
// The cache is only ever a short cut: a file that is missing, damaged or unwritable costs one compilation.
type imageCache struct {
	target   cuda.Target
	folder   string // empty if the user has no cache folder
	compiler *cuda.Compiler
}

func newImageCache(target cuda.Target) *imageCache {
	c := &imageCache{target: target}
	if folder, err := os.UserCacheDir(); err == nil {
		c.folder = filepath.Join(folder, "gokernel", "kernels")
	}
	return c
}

// warmUp pays for NVRTC's slow first use in the background, if nothing has ever been compiled here.
// Starting before the driver gains nothing: while NVRTC is read from disk, the dynamic loader holds the driver up.
func (c *imageCache) warmUp() {
	if _, err := os.Stat(c.folder); err == nil {
		return
	}
	go func() {
		const kernel = `extern "C" __global__ void f(float* x) { x[threadIdx.x] += 1; }`
		if compiler, err := cuda.LoadCompiler(c.target); err == nil {
			_, _ = compiler.Compile(op.Prelude + kernel) // the first real kernel reports any failure
		}
	}()
}

// image gives the machine code for CUDA source. Both that and opening the context are slow, so they overlap.
func (b *Backend) image(source string) (image []byte, err error) {
	if b.session != nil {
		return b.images.get(source)
	}
	var compilation sync.WaitGroup
	compilation.Go(func() { image, err = b.images.get(source) })
	opening := b.do(func() error { return nil })
	compilation.Wait()
	return image, cmp.Or(err, opening)
}

func (c *imageCache) get(source string) (image []byte, err error) {
	source = op.Prelude + source
	// A home folder may be shared by machines with other GPUs and older drivers.
	name := fmt.Sprintf("%x.%s", sha256.Sum256([]byte(source)), c.target)
	if image, ok := c.read(name); ok {
		return image, nil
	}
	if c.compiler == nil {
		if c.compiler, err = cuda.LoadCompiler(c.target); err != nil {
			return nil, err
		}
	}
	if image, err = c.compiler.Compile(source); err != nil {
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
