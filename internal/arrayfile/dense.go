package arrayfile

import "io"

// dense describes an array that is stored as its bare elements, one after another.
type dense struct {
	element     element
	shape       []int
	bigEndian   bool
	columnMajor bool
}

// chunkElements are converted at a time, so that reading needs little memory beyond the result.
const chunkElements = 1 << 15

// read takes the array from r, which the caller has found to be long enough.
func (d dense) read(r io.Reader) (Array, error) {
	convert := conversions[d.element]
	a, err := newArray(convert.to, d.shape)
	if err != nil {
		return Array{}, err
	}
	size := a.DType.Size()
	count := len(a.Data) / size
	chunk := min(count, chunkElements)
	stored, converted := make([]byte, chunk*d.element.size), make([]byte, chunk*size)
	columns := newColumnWriter(a)

	for done := 0; done < count; done += chunk {
		n := min(chunk, count-done)
		src := stored[:n*d.element.size]
		if _, err := io.ReadFull(r, src); err != nil {
			return Array{}, err
		}
		if d.bigEndian {
			d.element.swapBytes(src)
		}
		if d.columnMajor {
			err = convert.apply(converted, src)
			columns.write(converted[:n*size])
		} else {
			err = convert.apply(a.Data[done*size:], src)
		}
		if err != nil {
			return Array{}, err
		}
	}
	return a, nil
}

// A columnWriter fills a row-major array from elements that arrive in column-major order.
type columnWriter struct {
	Array
	strides, index []int
	offset         int // of index in Data
}

func newColumnWriter(a Array) *columnWriter {
	w := &columnWriter{Array: a, strides: make([]int, len(a.Shape)), index: make([]int, len(a.Shape))}
	stride := a.DType.Size()
	for axis := len(a.Shape) - 1; axis >= 0; axis-- {
		w.strides[axis] = stride
		stride *= a.Shape[axis]
	}
	return w
}

func (w *columnWriter) write(elements []byte) {
	for size := w.DType.Size(); len(elements) > 0; elements = elements[size:] {
		copy(w.Data[w.offset:], elements[:size])
		for axis, n := range w.Shape {
			w.index[axis]++
			w.offset += w.strides[axis]
			if w.index[axis] < n {
				break
			}
			w.index[axis] = 0
			w.offset -= n * w.strides[axis]
		}
	}
}
