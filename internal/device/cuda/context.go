package cuda

import (
	"errors"
	"runtime"
	"sync"
	"time"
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

	setCurrent, launch quickCall
}

// users counts the open Contexts of each device, which all share its one primary context.
var users = struct {
	sync.Mutex
	byDevice map[uintptr]int
}{byDevice: map[uintptr]int{}}

// Open retains the primary context, with no stack: the default one doubles the context's size,
// and the driver grows it again for a kernel that needs it.
func (d *Device) Open() (*Context, error) {
	c := &Context{lib: d.driver.lib, device: d.handle}
	c.setCurrent, c.launch = c.lib.quick("cuCtxSetCurrent"), c.lib.quick("cuLaunchKernel")
	first, err := c.retain()
	if err != nil {
		return nil, err
	}
	if !first {
		return c, nil
	}
	if err := c.Do(func() error { return c.lib.call("cuCtxSetLimit", limitStackSize, 0) }); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Context) retain() (first bool, err error) {
	users.Lock()
	defer users.Unlock()
	if err := c.lib.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&c.handle)), c.device); err != nil {
		return false, err
	}
	users.byDevice[c.device]++
	return users.byDevice[c.device] == 1, nil
}

// Close destroys the context, unless another Context shares it. The reset is needed because the libraries retain it too.
func (c *Context) Close() error {
	users.Lock()
	defer users.Unlock()
	users.byDevice[c.device]--
	err := c.lib.call("cuDevicePrimaryCtxRelease_v2", c.device)
	if users.byDevice[c.device] > 0 {
		return err
	}
	return errors.Join(err, c.lib.call("cuDevicePrimaryCtxReset_v2", c.device))
}

// Do runs f with the context current. That is a property of the thread, so the goroutine stays on it.
func (c *Context) Do(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.setCurrent.call(c.handle); err != nil {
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

// Alloc gets device memory. It asks what is free first, because under WSL the driver would
// quietly give the host's memory instead.
func (c *Context) Alloc(bytes int64) (address uintptr, err error) {
	if free, err := c.FreeMemory(); err == nil && bytes > free {
		return 0, ErrOutOfMemory
	}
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

// Copy queues a copy within the device.
func (c *Context) Copy(dst, src uintptr, bytes int) error {
	const stream = 0
	return c.lib.call("cuMemcpyDtoDAsync_v2", dst, src, uintptr(bytes), stream)
}

// Clear queues the zeroing of device memory.
func (c *Context) Clear(address uintptr, bytes int) error {
	const zero, stream = 0, 0
	return c.lib.call("cuMemsetD8Async", address, zero, uintptr(bytes), stream)
}

// Event marks a place in the queue. It lasts as long as its context.
type Event uintptr

// NewEvent returns an event that counts as reached until it is recorded.
// One that is not timed is quicker.
func (c *Context) NewEvent(timed bool) (e Event, err error) {
	flags := uintptr(eventDisableTiming)
	if timed {
		flags = 0
	}
	err = c.lib.call("cuEventCreate", uintptr(unsafe.Pointer(&e)), flags)
	return e, err
}

// Elapsed is the device's time between two timed events that have been reached.
func (c *Context) Elapsed(from, to Event) (time.Duration, error) {
	var milliseconds float32
	err := c.lib.call("cuEventElapsedTime", uintptr(unsafe.Pointer(&milliseconds)), uintptr(from), uintptr(to))
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

// DestroyEvent ends an event before its context does.
func (c *Context) DestroyEvent(e Event) error { return c.lib.call("cuEventDestroy_v2", uintptr(e)) }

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

// Global finds the address of a variable by name.
func (c *Context) Global(m Module, name string) (address uintptr, err error) {
	const noSize = 0
	err = c.lib.call("cuModuleGetGlobal_v2", uintptr(unsafe.Pointer(&address)), noSize, uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return address, err
}

// A Call is one launch of a kernel, on a one-dimensional grid.
type Call struct {
	Function        Function
	Blocks, Threads int
	// Args point to the arguments' values, which are copied by whatever is given the Call.
	Args []unsafe.Pointer
}

// Launch queues a kernel.
func (c *Context) Launch(call Call) error {
	return c.launchWith(call.Function, call.Blocks, call.Threads, uintptr(unsafe.Pointer(unsafe.SliceData(call.Args))))
}

// launchWith has the directive that keeps what args points to in place. On a variadic function that would allocate.
//
//go:uintptrescapes
func (c *Context) launchWith(f Function, blocks, threads int, args uintptr) error {
	const sharedBytes, stream, extra = 0, 0, 0
	return c.launch.call(uintptr(f), uintptr(blocks), 1, 1, uintptr(threads), 1, 1, sharedBytes, stream, args, extra)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }
