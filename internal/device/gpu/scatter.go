package gpu

import (
	"context"
	_ "embed" // for the kernels
	"fmt"
	"unsafe"

	"gokernel/internal/device"
	"gokernel/internal/dtype"
)

//go:embed scatter.cu
var scatterText string

// summing completes the source of kernels that add elements of type d.
func summing(d dtype.DType, text string) string {
	return fmt.Sprintf("typedef %v Element;\ntypedef %v Sum;\n%s", d, d.Wide(), text)
}

// Scatter prepares a sum by offset. Its additions are atomic, so their order varies.
func (b *Backend) Scatter(spec device.Scatter) (device.Step, error) {
	code, err := b.compile(summing(spec.Type, scatterText), true)
	if err != nil {
		return device.Step{}, err
	}
	words := []uintptr{uintptr(spec.Count), uintptr(spec.Length), 0, 0, 0}
	args := pointersTo(words)
	return device.Step{Source: code.source, Run: func(_ context.Context, l *device.Launch) error {
		copy(words[2:], l.Buffers)
		return b.enqueue(&code.warm, spec.Cost(), func() error {
			if err := b.context.Launch(code.main, divideUp(spec.Length, blockThreads), blockThreads, args); err != nil {
				return err
			}
			return b.context.Launch(code.finish, divideUp(spec.Count, blockThreads), blockThreads, args)
		})
	}}, nil
}

func pointersTo(words []uintptr) (args []unsafe.Pointer) {
	for i := range words {
		args = append(args, unsafe.Pointer(&words[i]))
	}
	return args
}
