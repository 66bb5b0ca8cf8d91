package gpu

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"gokernel/internal/device/cuda"
	"gokernel/internal/device/op"
)

// An imageCache compiles CUDA source, and keeps the machine code on disk for later contexts and processes.
// The cache is only ever a short cut: a file that is missing, damaged or unwritable costs one compilation.
type imageCache struct {
	target  cuda.Target
	folder  string                            // empty if the user has no cache folder
	started map[string]func() ([]byte, error) // by source, until get is asked for it
	turns   chan struct{}                     // of the compilations that have been started

	mu       sync.Mutex
	compiler *cuda.Compiler
}

// mostCompilations bounds the host's memory, of which each takes some tens of MiB.
const mostCompilations = 8

func newImageCache(target cuda.Target) *imageCache {
	c := &imageCache{target: target, started: map[string]func() ([]byte, error){}, turns: make(chan struct{}, min(runtime.GOMAXPROCS(0), mostCompilations))}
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

// mostStarted bounds the images that are kept, after an interrupt has ended the need for them.
const mostStarted = 64

// start makes an image in the background, for a later get.
func (c *imageCache) start(source string) {
	if len(c.started) >= mostStarted {
		clear(c.started) // they are on disk by now, or soon will be
	}
	if c.started[source] != nil {
		return
	}
	result := sync.OnceValues(func() ([]byte, error) { return c.make(source) })
	c.started[source] = result
	go func() {
		c.turns <- struct{}{}
		defer func() { <-c.turns }()
		_, _ = result() // get reports any failure
	}()
}

func (c *imageCache) get(source string) ([]byte, error) {
	if result := c.started[source]; result != nil {
		delete(c.started, source)
		return result()
	}
	return c.make(source)
}

func (c *imageCache) loadCompiler() (compiler *cuda.Compiler, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.compiler == nil {
		c.compiler, err = cuda.LoadCompiler(c.target)
	}
	return c.compiler, err
}

func (c *imageCache) make(source string) (image []byte, err error) {
	source = op.Prelude + source
	// A home folder may be shared by machines with other GPUs and older drivers.
	name := fmt.Sprintf("%x.%s", sha256.Sum256([]byte(source)), c.target)
	if image, ok := c.read(name); ok {
		return image, nil
	}
	compiler, err := c.loadCompiler()
	if err != nil {
		return nil, err
	}
	if image, err = compiler.Compile(source); err != nil {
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
