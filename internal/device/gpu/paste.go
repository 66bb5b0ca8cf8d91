package gpu

import (
	"context"
	_ "embed" // for the kernel
	"fmt"

	"gokernel/internal/device"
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
	codes := map[int]*compiled{}
	words := make([]int, len(spec.Boxes))
	for i, box := range spec.Boxes {
		words[i] = widestWord(box)
		if word := words[i]; codes[word] == nil {
			code, err := b.compile(pasteSource(word), false)
			if err != nil {
				return device.Step{}, err
			}
			codes[word] = code
		}
	}
	values := make([]uintptr, 7)
	args := pointersTo(values)
	return device.Step{Source: codes[words[len(words)-1]].source, Run: func(_ context.Context, l *device.Launch) error {
		for i, box := range spec.Copies(l) {
			word := words[i]
			code, count := codes[word], box.Bytes()/word
			values[0], values[1] = l.Buffers[i], l.Buffers[len(words)]+alloc.Address(box.Start)
			for j, size := range []int{count, box.Rows, box.Run / word, box.PlaneStride / word, box.RowStride / word} {
				values[2+j] = uintptr(size)
			}
			err := b.enqueue(&code.warm, device.Cost{Bytes: 2 * float64(box.Bytes())}, func() error {
				return b.context.Launch(code.main, divideUp(count, blockThreads), blockThreads, args)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}}, nil
}
