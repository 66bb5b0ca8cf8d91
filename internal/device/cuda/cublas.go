package cuda

import (
	"fmt"
	"unsafe"

	"gokernel/internal/dtype"
)

var cublas = &component{
	name: "cuBLAS", purpose: "matrix products",
	files: map[int]string{13: "libcublas.so.13", 12: "libcublas.so.12"},
	conda: "libcublas", wheel: "nvidia-cublas",
	versionGetter: "cublasGetProperty", blackwellFrom: version{12, 8, 0},
	dependencies: []string{"libcublasLt.so.%d"},
}

// BLASLibrary is cuBLAS.
type BLASLibrary struct{ lib *library }

// LoadBLAS finds a cuBLAS that suits the target.
func LoadBLAS(t Target) (*BLASLibrary, error) {
	const allocFailed = 3
	lib, err := cublas.load(t, func(status int32) error {
		if status == allocFailed {
			return ErrOutOfMemory
		}
		return fmt.Errorf("cuBLAS error %d", status)
	})
	if err != nil {
		return nil, err
	}
	return &BLASLibrary{lib}, nil
}

// BLAS is a cuBLAS handle. It holds tens of MiB until it is destroyed.
type BLAS struct {
	lib    *library
	handle uintptr
	info   int32 // see hostInfo
}

// NewHandle makes a handle in the current context.
func (l *BLASLibrary) NewHandle() (*BLAS, error) {
	b := &BLAS{lib: l.lib}
	if err := l.lib.call("cublasCreate_v2", uintptr(unsafe.Pointer(&b.handle))); err != nil {
		return nil, err
	}
	return b, nil
}

// Destroy waits for the queued work and frees the handle.
func (b *BLAS) Destroy() error { return b.lib.call("cublasDestroy_v2", b.handle) }

// SetStream says where the next work is queued. It forgets the work area.
func (b *BLAS) SetStream(s Stream) error {
	return b.lib.call("cublasSetStream_v2", b.handle, uintptr(s))
}

// SetWorkspace lends the next products a work area, aligned to 256 bytes.
func (b *BLAS) SetWorkspace(address uintptr, bytes int64) error {
	return b.lib.call("cublasSetWorkspace_v2", b.handle, address, uintptr(bytes))
}

var gemms = map[dtype.DType]string{
	dtype.Float32:    "cublasSgemmStridedBatched_64",
	dtype.Float64:    "cublasDgemmStridedBatched_64",
	dtype.Complex64:  "cublasCgemmStridedBatched_64",
	dtype.Complex128: "cublasZgemmStridedBatched_64",
}

// Matrices is one side of a product.
type Matrices struct {
	Address    uintptr
	Transposed bool // in memory
}

func (m Matrices) layout(rows, columns int) (operation, stride uintptr) {
	const asIs, transpose = 0, 1
	if m.Transposed {
		return transpose, uintptr(rows)
	}
	return asIs, uintptr(columns)
}

// Multiply queues dst = left × right for a batch of contiguous row-major matrices, m×k by k×n.
func (b *BLAS) Multiply(d dtype.DType, dst uintptr, left, right Matrices, batch, m, k, n int) error {
	one, zero := unsafe.Pointer(new(complex128(1))), unsafe.Pointer(new(complex128))
	if d.Real() == dtype.Float32 {
		one = unsafe.Pointer(new(complex64(1)))
	}
	// cuBLAS is column-major, so it sees every matrix transposed, and dstᵀ = rightᵀ × leftᵀ.
	leftOperation, leftStride := left.layout(m, k)
	rightOperation, rightStride := right.layout(k, n)
	return b.lib.call(gemms[d], b.handle, rightOperation, leftOperation, uintptr(n), uintptr(m), uintptr(k), uintptr(one),
		right.Address, rightStride, uintptr(k*n), left.Address, leftStride, uintptr(m*k), uintptr(zero),
		dst, uintptr(n), uintptr(m*n), uintptr(batch))
}
