package vector

import "unsafe"

// Fill sets every element to x. The size of T must divide 16.
func Fill[T any](dst []T, x T) {
	lanes := Lanes[T]()
	if !Enabled || len(dst) < lanes || sizeOf[T]() < 4 {
		for i := range dst {
			dst[i] = x
		}
		return
	}
	fill(raw(&dst[0]), len(dst)*sizeOf[T](), raw(&x), sizeOf[T]())
}

// CopyRows copies a matrix.
func CopyRows[T any](dst *T, dstStride int, src *T, srcStride, rows, columns int) {
	if size := sizeOf[T](); Enabled && rows > 0 && columns*size >= Bytes {
		copyRows(raw(dst), dstStride*size, raw(src), srcStride*size, rows, columns*size)
		return
	}
	for i := range rows {
		to := unsafe.Slice(at(dst, i*dstStride), columns)
		for j, x := range unsafe.Slice(at(src, i*srcStride), columns) {
			to[j] = x
		}
	}
}

// Transpose copies each of the rows of src to a column of dst.
func Transpose[T any](dst *T, dstStride int, src *T, srcStride, rows, columns int) {
	size, side := sizeOf[T](), Lanes[T]()
	var wholeRows, wholeColumns int
	if Enabled && size >= 4 && rows >= side && columns >= side {
		wholeRows, wholeColumns = rows&-side, columns&-side
		to, from := dstStride*size, srcStride*size
		// A strip of squares runs along the longer side.
		for i := 0; i < wholeRows && rows <= columns; i += side {
			transposeSquares(size, raw(at(dst, i)), to, side*to, raw(at(src, i*srcStride)), from, Bytes, columns/side)
		}
		for j := 0; j < wholeColumns && rows > columns; j += side {
			transposeSquares(size, raw(at(dst, j*dstStride)), to, Bytes, raw(at(src, j)), from, side*from, rows/side)
		}
	}
	for j := wholeColumns; j < columns; j++ {
		for i := range wholeRows {
			*at(dst, j*dstStride+i) = *at(src, i*srcStride+j)
		}
	}
	for i := wholeRows; i < rows; i++ {
		for j := range columns {
			*at(dst, j*dstStride+i) = *at(src, i*srcStride+j)
		}
	}
}

// Strided fills dst with elements of src that are a step apart.
func Strided[T any](dst []T, src *T, step int) {
	offset, bytes := 0, step*sizeOf[T]()
	for ; len(dst) >= 4; dst, offset = dst[4:], offset+4*bytes {
		from := unsafe.Add(unsafe.Pointer(src), offset)
		dst[0], dst[1] = *(*T)(from), *(*T)(unsafe.Add(from, bytes))
		dst[2], dst[3] = *(*T)(unsafe.Add(from, 2*bytes)), *(*T)(unsafe.Add(from, 3*bytes))
	}
	for i := range dst {
		dst[i] = *(*T)(unsafe.Add(unsafe.Pointer(src), offset+i*bytes))
	}
}
