package cuda

import (
	"errors"
	"unsafe"
)

// streamNonBlocking is from cuda.h. Such a stream and the default one do not wait for each other.
const streamNonBlocking = 1

// Stream is a queue beside the default one. The zero Stream is the default one.
type Stream uintptr

// NewStream returns an empty stream.
func (c *Context) NewStream() (s Stream, err error) {
	if err := c.lib.call("cuStreamCreate", uintptr(unsafe.Pointer(&s)), streamNonBlocking); err != nil {
		return 0, err
	}
	return s, nil
}

// DestroyStream ignores the default stream.
func (c *Context) DestroyStream(s Stream) error {
	if s == 0 {
		return nil
	}
	return c.lib.call("cuStreamDestroy_v2", uintptr(s))
}

// AllocPinned gets host memory that the device can reach.
func (c *Context) AllocPinned(bytes int) ([]byte, error) {
	var address uintptr
	if err := c.lib.call("cuMemHostAlloc", uintptr(unsafe.Pointer(&address)), uintptr(bytes), 0); err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), bytes), nil
}

// FreePinned gives back what AllocPinned returned.
func (c *Context) FreePinned(host []byte) error {
	return c.lib.call("cuMemFreeHost", uintptr(unsafe.Pointer(unsafe.SliceData(host))))
}

// Pin lets the device reach host memory where it is, until Unpin or the end of the context.
func (c *Context) Pin(host []byte) error {
	return c.lib.call("cuMemHostRegister_v2", uintptr(unsafe.Pointer(unsafe.SliceData(host))), uintptr(len(host)), 0)
}

// Unpin takes the first address of what was pinned.
func (c *Context) Unpin(address uintptr) error { return c.lib.call("cuMemHostUnregister", address) }

// UploadOn copies pinned memory to the device, and waits for that.
func (c *Context) UploadOn(s Stream, dst uintptr, pinned []byte) error {
	err := c.lib.call("cuMemcpyHtoDAsync_v2", dst, uintptr(unsafe.Pointer(unsafe.SliceData(pinned))), uintptr(len(pinned)), uintptr(s))
	return errors.Join(err, c.lib.call("cuStreamSynchronize", uintptr(s)))
}

// DownloadOn fills pinned memory from the device, and waits for that.
func (c *Context) DownloadOn(s Stream, pinned []byte, src uintptr) error {
	err := c.lib.call("cuMemcpyDtoHAsync_v2", uintptr(unsafe.Pointer(unsafe.SliceData(pinned))), src, uintptr(len(pinned)), uintptr(s))
	return errors.Join(err, c.lib.call("cuStreamSynchronize", uintptr(s)))
}
