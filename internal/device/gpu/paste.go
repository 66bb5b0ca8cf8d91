package gpu

import (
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
func (b *Backend) Paste(boxes device.Paste) (device.Step, error) {
	codes := map[int]*compiled{}
	for _, box := range boxes {
		if word := widestWord(box); codes[word] == nil {
			code, err := b.compile(pasteSource(word), false)
			if err != nil {
				return device.Step{}, err
			}
			codes[word] = code
		}
	}
	words := make([]uintptr, 7)
	args := pointersTo(words)
	return device.Step{Run: func(buffers []alloc.Address, _ alloc.Address) error {
		out := buffers[len(boxes)]
		for i, box := range boxes {
			if buffers[i] == out {
				continue
			}
			word := widestWord(box)
			code, count := codes[word], box.Bytes()/word
			words[0], words[1] = buffers[i], out+alloc.Address(box.Start)
			for j, size := range []int{count, box.Rows, box.Run / word, box.PlaneStride / word, box.RowStride / word} {
				words[2+j] = uintptr(size)
			}
			err := b.enqueue(&code.warm, 2*box.Bytes(), 0, func() error {
				return b.context.Launch(code.main, divideUp(count, blockThreads), blockThreads, args)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}}, nil
}
