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
	copiers, byWord := make([]*boxCopier, len(spec.Boxes)), map[int]*boxCopier{}
	for i, box := range spec.Boxes {
		word := widestWord(box)
		if byWord[word] == nil {
			code, err := b.compile(pasteSource(word), false)
			if err != nil {
				return device.Step{}, err
			}
			byWord[word] = &boxCopier{word, code, pasteKernel(code)}
		}
		copiers[i] = byWord[word]
	}
	var one device.Launch
	return device.Step{Source: copiers[len(copiers)-1].code.source, Run: func(_ context.Context, l *device.Launch) error {
		for i, box := range spec.Copies(l) {
			c := copiers[i]
			inWords := func(bytes int) fused.Scalar { return fused.Int(int64(bytes / c.word)) }
			one.Buffers = append(one.Buffers[:0], l.Buffers[i], l.Buffers[len(copiers)]+alloc.Address(box.Start))
			one.Params = append(one.Params[:0], inWords(box.Bytes()), fused.Int(int64(box.Rows)), inWords(box.Run), inWords(box.PlaneStride), inWords(box.RowStride))
			if err := b.enqueueOwn(c.code, device.Cost{Bytes: 2 * float64(box.Bytes())}, &one, c.kernel); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// A boxCopier is the kernel for words of some bytes.
type boxCopier struct {
	word   int
	code   *compiled
	kernel *ownKernel
}

// pasteKernel takes two addresses and five sizes, of which the first counts the words.
func pasteKernel(code *compiled) *ownKernel {
	addresses, sizes := make([]alloc.Address, 2), make([]fused.Scalar, 5)
	args := append(pointersTo(addresses), pointersTo(sizes)...)
	return &ownKernel{cuda.Call{Function: code.main, Threads: blockThreads, Args: args}, func(call *cuda.Call, l *device.Launch) {
		copy(addresses, l.Buffers)
		copy(sizes, l.Params)
		call.Blocks = divideUp(int(sizes[0].Int()), blockThreads)
	}}
}
