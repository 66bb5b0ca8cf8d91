package cuda

import (
	"errors"
	"runtime"
	"unsafe"
)

// Values from cuda.h.
const (
	limitStackSize     = 0
	eventDisableTiming = 2
)

// Context is a device's primary context. All work goes to its default stream.
type Context struct {
	lib            *library
	device, handle uintptr
}

// Open retains the primary context, with no stack: the default one doubles the context's size,
// and the driver grows it again for a kernel that needs it.
func (d *Device) Open() (*Context, error) {
	c := &Context{lib: d.driver.lib, device: d.handle}
	if err := c.lib.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&c.handle)), c.device); err != nil {
		return nil, err
	}
	if err := c.Do(func() error { return c.lib.call("cuCtxSetLimit", limitStackSize, 0) }); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close destroys the context. The reset is needed because the libraries retain it too.
func (c *Context) Close() error {
	return errors.Join(
		c.lib.call("cuDevicePrimaryCtxRelease_v2", c.device),
		c.lib.call("cuDevicePrimaryCtxReset_v2", c.device),
	)
}

// Do runs f with the context current. That is a property of the thread, so the goroutine stays on it.
func (c *Context) Do(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.lib.call("cuCtxSetCurrent", c.handle); err != nil {
		return err
	}
	return f()
}

// Synchronize waits for all queued work.
func (c *Context) Synchronize() error { return c.lib.call("cuCtxSynchronize") }

// FreeMemory is the number of bytes that the device has left.
func (c *Context) FreeMemory() (free int64, err error) {
	var total int64
	err = c.lib.call("cuMemGetInfo_v2", uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, err
}

// Alloc gets device memory.
func (c *Context) Alloc(bytes int64) (address uintptr, err error) {
	err = c.lib.call("cuMemAlloc_v2", uintptr(unsafe.Pointer(&address)), uintptr(bytes))
	return address, err
}

// Free gives back device memory that no queued work uses.
func (c *Context) Free(address uintptr) error { return c.lib.call("cuMemFree_v2", address) }

// Upload copies src to the device, after the queued work.
func (c *Context) Upload(dst uintptr, src []byte) error {
	return c.lib.call("cuMemcpyHtoD_v2", dst, uintptr(unsafe.Pointer(unsafe.SliceData(src))), uintptr(len(src)))
}

// Download waits for the queued work and fills dst from the device.
func (c *Context) Download(dst []byte, src uintptr) error {
	return c.lib.call("cuMemcpyDtoH_v2", uintptr(unsafe.Pointer(unsafe.SliceData(dst))), src, uintptr(len(dst)))
}

// Event marks a place in the queue. It lasts as long as its context.
type Event uintptr

// NewEvent returns an event that counts as reached until it is recorded.
func (c *Context) NewEvent() (e Event, err error) {
	err = c.lib.call("cuEventCreate", uintptr(unsafe.Pointer(&e)), eventDisableTiming)
	return e, err
}

// Record moves e to the end of the queue.
func (c *Context) Record(e Event) error { return c.lib.call("cuEventRecord", uintptr(e), 0) }

// Await returns when the work before e is done.
func (c *Context) Await(e Event) error { return c.lib.call("cuEventSynchronize", uintptr(e)) }

// Module is loaded machine code. It lasts as long as its context.
type Module uintptr

// Function is a kernel in a Module.
type Function uintptr

// LoadModule loads what Compiler.Compile made.
func (c *Context) LoadModule(image []byte) (m Module, err error) {
	err = c.lib.call("cuModuleLoadData", uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(unsafe.SliceData(image))))
	return m, err
}

// Function finds a kernel by name.
func (c *Context) Function(m Module, name string) (f Function, err error) {
	err = c.lib.call("cuModuleGetFunction", uintptr(unsafe.Pointer(&f)), uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return f, err
}

// Launch queues a kernel on a one-dimensional grid. Each of args points to one argument's value.
func (c *Context) Launch(f Function, blocks, threads int, args []unsafe.Pointer) error {
	const sharedBytes, stream, extra = 0, 0, 0
	return c.lib.call("cuLaunchKernel", uintptr(f), uintptr(blocks), 1, 1, uintptr(threads), 1, 1,
		sharedBytes, stream, uintptr(unsafe.Pointer(unsafe.SliceData(args))), extra)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }
