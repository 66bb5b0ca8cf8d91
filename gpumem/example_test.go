package gpumem_test

import (
	"errors"
	"fmt"
	"log"

	"gokernel/gpumem"
	"gokernel/tensor"
)

func Example() {
	before := gpumem.Allocated()
	tensor.Scope(func() *tensor.Tensor {
		x := tensor.FromSlice(make([]float32, 512*512), 512, 512)
		fmt.Println(x.Shape(), gpumem.Allocated()-before)
		return nil
	})
	fmt.Println(gpumem.Allocated() - before)
	// Output:
	// [512 512] 1048576
	// 0
}

func ExampleSetLimit() {
	if err := gpumem.SetLimit(8 << 20); err != nil {
		log.Panic(err)
	}
	defer func() {
		err, _ := recover().(error)
		fmt.Println("out of memory:", errors.Is(err, gpumem.ErrOutOfMemory))
		_ = gpumem.SetLimit(0) // lifting a limit cannot fail
	}()
	tensor.Rand(4096, 4096).Float32s()
	// Output: out of memory: true
}
