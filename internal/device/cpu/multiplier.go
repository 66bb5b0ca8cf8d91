package cpu

import (
	"context"
	"sync"
	"unsafe"

	"gokernel/internal/device/vector"
)

// A product goes by blocks that stay in the caches, as in Goto and van de Geijn (2008). A block of the right side is
// packed into panels, each of one tile's width, and a few rows of the left side at a time meet them all.
const (
	packedDepth = 256                   // real terms of each sum in a block
	packedBytes = 16 * vector.TileBytes // of a row of a block
	stripRows   = 4 * vector.TileRows   // how many rows of a transposed left side are put in order at once
)

type element interface {
	vector.Float | complex64 | complex128
}

// A matrix has a stride between its rows or, if it is transposed, between its columns.
type matrix[E element] struct {
	data       []E
	stride     int
	transposed bool
}

func dense[E element](data []E, rows, columns int, transposed bool) matrix[E] {
	if transposed {
		return matrix[E]{data, rows, true}
	}
	return matrix[E]{data, columns, false}
}

func (m matrix[E]) transpose() matrix[E] { return matrix[E]{m.data, m.stride, !m.transposed} }

// from is the part that starts at a row and a column.
func (m matrix[E]) from(row, column int) matrix[E] {
	if m.transposed {
		row, column = column, row
	}
	m.data = m.data[row*m.stride+column:]
	return m
}

// copyTo writes the first rows and columns in row-major order.
func (m matrix[E]) copyTo(dst []E, stride, rows, columns int) {
	if m.transposed {
		vector.Transpose(&dst[0], stride, &m.data[0], m.stride, columns, rows)
	} else {
		vector.CopyRows(&dst[0], stride, &m.data[0], m.stride, rows, columns)
	}
}

// A multiplier computes products on one core. Its elements E have parts of type F.
type multiplier[E element, F vector.Float] struct {
	ctx context.Context
	*packing
}

// packing is shared by all products, like a kernel's registers. The first field starts at a cache line.
type packing struct {
	panels [packedDepth * packedBytes]byte
	strip  [stripRows * packedDepth * 8]byte
	tile   [vector.TileRows * vector.TileBytes]byte
}

var idlePackings = sync.Pool{New: func() any { return new(packing) }}

func newMultiplier[E element, F vector.Float](ctx context.Context) multiplier[E, F] {
	return multiplier[E, F]{ctx, idlePackings.Get().(*packing)}
}

func (p multiplier[E, F]) release() { idlePackings.Put(p.packing) }

// parts is 2 for complex elements, and otherwise 1.
func (multiplier[E, F]) parts() int { return sizeOf[E]() / sizeOf[F]() }

// multiply sets c to the product of the m×k matrix a and the k×n matrix b or, with add, adds that to it.
func (p multiplier[E, F]) multiply(c, a, b matrix[E], m, k, n int, add bool) {
	for columns := range (span{0, n}).parts(packedBytes / sizeOf[E]()) {
		for inner := range (span{0, k}).parts(packedDepth / p.parts()) {
			if p.ctx.Err() != nil {
				return
			}
			p.pack(b.from(inner.start, columns.start), inner.length, columns.length)
			for rows := range (span{0, m}).parts(stripRows) {
				left := a.from(rows.start, inner.start)
				if left.transposed {
					strip := view[E](p.strip[:])
					left.copyTo(strip, inner.length, rows.length, inner.length)
					left = matrix[E]{data: strip, stride: inner.length}
				}
				p.timesPanels(c.from(rows.start, columns.start), left, rows.length, inner.length, columns.length, add || inner.start > 0)
			}
		}
	}
}

// pack follows each row of complex numbers by i times that row. A real product of the left side's parts
// with those rows then gives the parts of the complex one.
func (p multiplier[E, F]) pack(b matrix[E], k, n int) {
	width := vector.TileBytes / sizeOf[E]()
	stride := width * p.parts()
	for columns := range (span{0, n}).parts(width) {
		panel := view[E](p.panels[:])[columns.start*k*p.parts():][:k*stride]
		if columns.length < width {
			clear(panel)
		}
		b.from(0, columns.start).copyTo(panel, stride, k, columns.length)
		for rest := view[F](panel); p.parts() == 2 && len(rest) > 0; rest = rest[2*stride:] {
			for j := 0; j < stride; j += 2 {
				rest[stride+j], rest[stride+j+1] = -rest[j+1], rest[j]
			}
		}
	}
}

func (p multiplier[E, F]) timesPanels(c, a matrix[E], m, k, n int, add bool) {
	left, panels, result, spare := view[F](a.data), view[F](p.panels[:]), view[F](c.data), view[F](p.tile[:])
	width, parts := vector.TileBytes/sizeOf[F](), p.parts()
	k, n, aStride, cStride := k*parts, n*parts, a.stride*parts, c.stride*parts
	for i := 0; i < m; i += vector.TileRows {
		rows, j := min(vector.TileRows, m-i), 0
		for ; j+width <= n; j += width {
			vector.Tile(&result[i*cStride+j], cStride, &left[i*aStride], aStride, &panels[j*k], rows, k, add)
		}
		if j < n {
			if add {
				vector.CopyRows(&spare[0], width, &result[i*cStride+j], cStride, rows, n-j)
			}
			vector.Tile(&spare[0], width, &left[i*aStride], aStride, &panels[j*k], rows, k, add)
			vector.CopyRows(&result[i*cStride+j], cStride, &spare[0], width, rows, n-j)
		}
	}
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// view gives the memory of s another element type. Neither type may hold pointers.
func view[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[From]()/sizeOf[To]())
}
