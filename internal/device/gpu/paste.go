package gpu

import (
	"context"
	_ "embed" // for the kernel
	"fmt"

	"gokernel/internal/device"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/fused"
	"gokernel/internal/memory/alloc"
)

//go:embed paste.cu
var pasteText string

var wordTypes = map[int]string{1: "Uint8", 2: "Uint16", 4: "Int32", 8: "Int64", 16: "uint4"}

func pasteSource(wordBytes int) string {
	return fmt.Sprintf("typedef %s Word;\n%s", wordTypes[wordBytes], pasteText)
}

// widestWord is the most bytes, up to 16, that all the pieces of a box are aligned to.
func widestWord(box device.Box) int {
	all := box.Start | box.Run | box.RowStride | box.PlaneStride | 16
	return all & -all
}

// Paste prepares copies into boxes, with a launch for each.
func (b *Backend) Paste(spec device.Paste) (device.Step, error) {
	words, codes := make([]int, len(spec.Boxes)), map[int]*compiled{}
	kernels := map[int]*ownKernel{}
	for i, box := range spec.Boxes {
		words[i] = widestWord(box)
		if word := words[i]; codes[word] == nil {
			code, err := b.compile(pasteSource(word), false)
			if err != nil {
				return device.Step{}, err
			}
			codes[word], kernels[word] = code, pasteKernel(code)
		}
	}
	var one device.Launch
	return device.Step{Source: codes[words[len(words)-1]].source, Run: func(_ context.Context, l *device.Launch) error {
		for i, box := range spec.Copies(l) {
			word := words[i]
			one.Buffers, one.Params = append(one.Buffers[:0], l.Buffers[i], l.Buffers[len(words)]+alloc.Address(box.Start)), one.Params[:0]
			for _, size := range []int{box.Bytes() / word, box.Rows, box.Run / word, box.PlaneStride / word, box.RowStride / word} {
				one.Params = append(one.Params, fused.Int(int64(size)))
			}
			if err := b.enqueueOwn(codes[word], device.Cost{Bytes: 2 * float64(box.Bytes())}, &one, kernels[word]); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// pasteKernel copies one box. Its Launch has two addresses and five sizes, of which the first counts the words.
func pasteKernel(code *compiled) *ownKernel {
	values := make([]uintptr, 7)
	return &ownKernel{cuda.Call{Function: code.main, Threads: blockThreads, Args: pointersTo(values)}, func(call *cuda.Call, l *device.Launch) {
		sizes := values[copy(values, l.Buffers):]
		for i := range sizes {
			sizes[i] = uintptr(l.Params[i].Int())
		}
		call.Blocks = divideUp(int(sizes[0]), blockThreads)
	}}
}
